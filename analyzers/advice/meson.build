analyzers_sources += files(
  'advice.c', 'call_advice.c', 'clues.c', 'explain.c', 'finding_sites.c', 'findings.c',
  'host_advice.c', 'launch_advice.c', 'memory_advice.c', 'relations.c', 'site_costs.c',
  'wait_advice.c')
