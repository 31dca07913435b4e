# What lives in a traced process and needs no CUDA: libc and the compiler's unwinder only.
# The first part looks at threads, and the command shares it to look at other processes.
looking_sources = files(
  'doorbell.c', 'python_layout.c', 'thread.c', 'utf8.c',
  'sampler/cpu_quota.c', 'sampler/modules.c', 'sampler/peek.c', 'sampler/perf_ring.c',
  'sampler/proc_file.c', 'sampler/python_frames.c', 'sampler/python_lines.c',
  'sampler/python_threads.c', 'sampler/sample_log.c', 'sampler/stack_copy.c',
  'sampler/system_calls.c')
guest_sources = looking_sources + files(
  'block.c', 'environment.c', 'imports.c', 'job.c', 'journal.c', 'kept.c', 'native_stack.c',
  'python_stack.c', 'sandbox.c', 'settings.c', 'speech.c', 'spool_file.c', 'sudden_end.c',
  'sampler/cpu_limits.c', 'sampler/cpu_timer.c', 'sampler/sampler.c', 'sampler/signal_stack.c',
  'sampler/watch.c')
