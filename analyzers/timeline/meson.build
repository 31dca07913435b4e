analyzers_sources += files(
  'clock_offset.c', 'device_index.c', 'dispatch.c', 'doubts.c', 'fill.c', 'host_index.c', 'intervals.c',
  'language.c', 'message_guards.c', 'missing_work.c', 'rank_calls.c', 'process_facts.c', 'range_index.c', 'sample_index.c', 'schedule.c',
  'slow_calls.c', 'stack_index.c', 'stream_holds.c', 'timeline.c', 'vendor.c', 'window.c')
