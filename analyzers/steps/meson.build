analyzers_sources += files(
  'batches.c', 'code_choice.c',
  'code_loops.c', 'cut.c', 'explain.c', 'iterations.c', 'launches.c',
  'loop_ranges.c', 'loop_search.c', 'loop_tuning.c', 'passes.c', 'period.c', 'stack_tree.c',
  'stall.c', 'step_option.c', 'whole_steps.c')
