analyzers_sources += files(
  'allow.c', 'baseline.c', 'budget.c', 'call_checks.c', 'culprits.c', 'excess.c', 'first_budget.c',
  'gate.c', 'job_checks.c', 'launch_checks.c', 'loop_pairs.c', 'rules.c', 'times.c',
  'wait_checks.c')
