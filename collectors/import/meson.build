import_args = (libdw.found() ? ['-DHAVE_LIBDW'] : []) + (libiberty.found() ? ['-DHAVE_LIBIBERTY'] : [])
import_sources = files(
  'cupti_codes.c', 'debug_lines.c', 'demangle.c', 'elf_symbols.c', 'import.c', 'internals.c',
  'kineto.c', 'kineto_event.c', 'kineto_sites.c', 'nsys.c', 'nsys_devices.c', 'nsys_facts.c',
  'nsys_tool.c', 'nvprof.c', 'spool_folder.c', 'spool_ranges.c', 'spool_reader.c',
  'spool_sites.c', 'symbolizer.c')
import_needs = [trace_dep, libdw, libiberty, dl]
import_dep = declare_dependency(
  link_with: static_library('import', import_sources, include_directories: root, c_args: import_args,
                            dependencies: import_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: import_needs)
