# The library that CUDA loads into other programs. It is never unloaded.
collector_sources = guest_sources + files(
  'activity.c', 'buffers.c', 'callbacks.c', 'calls.c', 'collector.c', 'counting.c', 'graphs.c',
  'interlock.c', 'kinds.c', 'launch_stacks.c', 'nccl.c', 'library.c', 'library_search.c', 'nvtx.c',
  'nvtx_payload.c', 'schedule.c', 'tracing.c', 'writer.c')
# imports.h says why it calls through its own linkage table, whatever the build's flags.
collector = shared_module('gpugap-cupti', collector_sources, include_directories: root,
                          dependencies: [threads, dl], gnu_symbol_visibility: 'hidden',
                          c_args: '-fplt', link_args: ['-Wl,-z,nodelete', '-Wl,-z,now'],
                          install: true, install_dir: private_dir)
