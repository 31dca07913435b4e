analyzers_sources += files(
  'curves.c', 'gradients.c', 'meetings.c', 'reduction.c', 'sampled_waits.c', 'ties.c', 'ways.c')
