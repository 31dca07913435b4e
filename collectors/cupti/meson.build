# The guest in other programs: libc and the compiler's unwinder only, and never unloaded.
collector_sources = files(
  'activity.c', 'buffers.c', 'callbacks.c', 'calls.c', 'collector.c', 'doorbell.c', 'graphs.c',
  'imports.c', 'job.c', 'journal.c', 'kept.c', 'kinds.c',
  'launch_stacks.c', 'nccl.c', 'library.c', 'library_search.c',
  'native_stack.c', 'nvtx.c', 'nvtx_payload.c', 'python_layout.c', 'python_stack.c', 'sandbox.c',
  'schedule.c', 'settings.c', 'speech.c', 'spool_file.c', 'sudden_end.c', 'thread.c', 'tracing.c',
  'utf8.c', 'writer.c',
  'sampler/cpu_limits.c', 'sampler/cpu_timer.c', 'sampler/modules.c', 'sampler/peek.c',
  'sampler/perf_ring.c', 'sampler/proc_file.c', 'sampler/python_frames.c', 'sampler/python_lines.c',
  'sampler/python_threads.c', 'sampler/sample_log.c', 'sampler/sampler.c',
  'sampler/signal_stack.c', 'sampler/stack_copy.c', 'sampler/system_calls.c', 'sampler/watch.c')
# imports.h says why it calls through its own linkage table, whatever the build's flags.
collector = shared_module('gpugap-cupti', collector_sources, include_directories: root,
                          dependencies: [threads, dl], gnu_symbol_visibility: 'hidden',
                          c_args: '-fplt', link_args: ['-Wl,-z,nodelete', '-Wl,-z,now'],
                          install: true, install_dir: private_dir)
