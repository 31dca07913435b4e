analyzers_sources = files('analyze.c', 'doubt_warnings.c', 'page_marks.c', 'summary.c',
                          'warnings.c')
foreach folder : ['advice', 'attribution', 'compare', 'diff', 'fixes', 'gate', 'job', 'rank',
                  'replay', 'slow', 'steps', 'timeline', 'workers']
  subdir(folder)
endforeach
analyzers_needs = [trace_dep, result_dep]
analyzers_dep = declare_dependency(
  link_with: static_library('analyzers', analyzers_sources, include_directories: root,
                            dependencies: analyzers_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: analyzers_needs)
