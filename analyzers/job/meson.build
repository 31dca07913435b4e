analyzers_sources += files(
  'balance.c', 'barriers.c', 'blame.c', 'clocks.c', 'communication.c', 'graph.c', 'job.c',
  'job_findings.c', 'job_replay.c', 'job_summary.c', 'line_ups.c', 'matching.c', 'own_fixes.c',
  'pairing.c', 'suspects.c', 'trim.c', 'use_findings.c', 'uses.c')
