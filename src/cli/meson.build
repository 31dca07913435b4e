cli_sources = files(
  'check.c', 'child.c', 'comparing.c', 'conversion.c', 'crosscheck.c', 'demo.c',
  'demo_lessons.c', 'diff.c', 'doctor.c', 'export.c', 'gaps.c', 'installation.c', 'load.c',
  'main.c', 'options.c', 'output.c', 'record.c', 'recording.c', 'report.c', 'reporting.c',
  'run.c', 'sources.c', 'terminal.c', 'trace_path.c')
up_from_bin = ''
foreach part : get_option('bindir').split('/')
  up_from_bin += '../'
endforeach
gpugap = executable('gpugap', cli_sources, install: true,
                    c_args: '-DGPUGAP_PRIVATE_FROM_BIN="@0@"'.format(up_from_bin + private_name),
                    dependencies: [import_dep, analyzers_dep, reports_dep, dl])
