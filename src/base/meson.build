base_sources = files(
  'command.c', 'cpp_name.c', 'error.c', 'files.c', 'input.c', 'json_lexer.c', 'json_writer.c',
  'max_tree.c', 'memory.c', 'names.c', 'pages.c', 'parallel.c', 'progress.c', 'sort.c',
  'source_text.c', 'table.c', 'temporary.c', 'text.c', 'units.c')
base_needs = [zlib, libm, threads]
base_dep = declare_dependency(
  link_with: static_library('base', base_sources, include_directories: root,
                            dependencies: base_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: base_needs)
