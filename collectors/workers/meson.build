workers_dep = declare_dependency(
  link_with: static_library(
    'workers', looking_sources, 'boards.c', 'family.c', 'foreign_program.c', 'sockets.c',
    'waits.c', 'worker_look.c', 'worker_spool.c', 'workers.c',
    include_directories: root, dependencies: [threads, dl], gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: [threads, dl])
