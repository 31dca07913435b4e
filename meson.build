project('gpugap', 'c', version: '0.2.0', meson_version: '>= 1.0',
        default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
# A corrupt trace can hold any number, so sums wrap and never become undefined.
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-fwrapv',
                      '-DGPUGAP_VERSION="@0@"'.format(meson.project_version()),
                      cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes',
                                                 '-Wmissing-prototypes', '-Wvla',
                                                 '-Wno-missing-field-initializers'),
                      language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif
root = include_directories('.')
shell = find_program('sh')

# meson-python knows only the data folder, and installs it at the environment's root.
wheel = get_option('wheel')
share_dir = wheel ? get_option('datadir') / 'share' : get_option('datadir')
man_dir = wheel ? share_dir / 'man' : get_option('mandir')
private_name = (wheel ? 'libexec' : get_option('libexecdir')) / 'gpugap'
private_dir = wheel ? get_option('datadir') / private_name : private_name

threads = dependency('threads')
dl = cc.find_library('dl', required: false)
libm = cc.find_library('m', required: false)
zlib = dependency('zlib')
sqlite = dependency('sqlite3', version: '>= 3.31')
libiberty = cc.find_library('iberty', required: get_option('libiberty'))
# Older packages of the plugin come without protoc, and newer ones without protoc-c.
protoc_plugin = find_program('protoc-gen-c', required: get_option('protobuf'))
protoc = find_program('protoc', 'protoc-c', required: get_option('protobuf'))
protobuf = dependency(protoc_plugin.found() and protoc.found() ? 'libprotobuf-c' : '',
                      static: get_option('static'), required: get_option('protobuf'))
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))

libdw = dependency(wheel and get_option('static') ? 'libdw' : '', static: true, required: false)
static_works = libdw.found() and not get_option('libdw').disabled() and cc.links(
  '#include <elfutils/libdwfl.h>\nint main(void) { return !dwfl_report_elf(0, 0, 0, 0, 0, 0); }',
  dependencies: libdw)
if not static_works
  libdw = dependency('libdw', required: get_option('libdw'))
endif

subdir('src/base')
subdir('src/trace')
subdir('src/result')
subdir('collectors/guest')
subdir('collectors/cupti')
subdir('collectors/workers')
subdir('collectors/import')
subdir('analyzers')
subdir('reports')
subdir('src/cli')
subdir('src/python')
subdir('workloads')
subdir('packaging')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
