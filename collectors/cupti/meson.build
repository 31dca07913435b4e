# The guest in other programs: libc and the compiler's unwinder only, and never unloaded.
collector_sources = files(
  'activity.c', 'buffers.c', 'callbacks.c', 'collector.c', 'doorbell.c', 'exit_hook.c', 'graphs.c',
  'journal.c', 'library.c', 'library_search.c', 'native_stack.c', 'nvtx.c', 'nvtx_payload.c',
  'python_stack.c', 'settings.c', 'spool_file.c', 'utf8.c', 'writer.c')
collector = shared_module('gpugap-cupti', collector_sources, include_directories: root,
                          dependencies: [threads, dl], gnu_symbol_visibility: 'hidden',
                          link_args: ['-Wl,-z,nodelete', '-Wl,-z,now'],
                          install: true, install_dir: private_dir)
