trace_sources = files(
  'call_names.c', 'clock_skew.c', 'database.c', 'finish.c', 'join.c', 'merge.c', 'overheads.c',
  'packages.c', 'part.c', 'scan.c', 'schema.c', 'store_index.c', 'snapshot.c', 'stacks.c', 'store_read.c', 'store_write.c', 'trace.c')
trace_needs = [base_dep, sqlite, threads]
trace_dep = declare_dependency(
  link_with: static_library('trace', trace_sources, include_directories: root,
                            dependencies: trace_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: trace_needs)
