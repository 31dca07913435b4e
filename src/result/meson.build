result_sources = files(
  'comparison.c', 'fields.c', 'health.c', 'older_reports.c', 'order.c', 'place.c', 'rank_log.c',
  'result.c', 'saved.c', 'told_times.c', 'verdict.c', 'vocabulary.c')
result_needs = [base_dep]
result_dep = declare_dependency(
  link_with: static_library('result', result_sources, include_directories: root,
                            dependencies: result_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: result_needs)
