analyzers_sources += files(
  'crosscheck.c', 'diff.c', 'outcome.c')
