analyzers_sources = files(
  'advice.c', 'analyze.c', 'attribution.c', 'budget.c', 'clock_offset.c', 'crosscheck.c',
  'culprits.c', 'diff.c', 'dispatch.c', 'finding_sites.c', 'findings.c', 'gap_list.c', 'gate.c',
  'host_index.c', 'intervals.c', 'iterations.c', 'period.c', 'plan.c', 'range_index.c', 'ranks.c',
  'replay.c', 'replay_device.c', 'runs.c', 'schedule.c', 'stream_holds.c', 'tally.c',
  'tally_report.c', 'timeline.c', 'warnings.c', 'window.c', 'work.c')
analyzers_needs = [trace_dep, result_dep]
analyzers_dep = declare_dependency(
  link_with: static_library('analyzers', analyzers_sources, include_directories: root,
                            dependencies: analyzers_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: analyzers_needs)
