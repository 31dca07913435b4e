# What `make wheel` builds with. Nothing is taken from the machine's own system but nvcc.
channels: [conda-forge, nodefaults]
dependencies:
  # The oldest glibc that the wheel runs on, and a compiler that CUDA 12.4 and later accept.
  - sysroot_linux-64=2.28
  - gcc_impl_linux-64=13
  - gxx_impl_linux-64=13
  # What goes inside. This build of SQLite does without ICU.
  - elfutils=0.194
  - libsqlite=3.54.1=*_100
  - protobuf-c=1.5.2
  - zlib=1.3
  - liblzma-devel # pkg-config asks for it, on behalf of libdw
  # Tools.
  - auditwheel=6.6
  - meson-python=0.20
  - patchelf=0.17.2
  - pip
  - pkg-config
  - python=3.13
  - wheel
