cli_sources = files(
  'installation.c', 'interrupts.c', 'main.c', 'options.c', 'resources.c', 'sampling_probe.c',
  'terminal.c',
  'load/captures.c', 'load/content.c', 'load/file_names.c', 'load/folder.c', 'load/jobs.c',
  'load/layouts.c', 'load/load.c', 'load/older_budgets.c', 'load/quotes.c', 'load/repeats.c',
  'load/sources.c',
  'load/twins.c',
  'record/capturing.c', 'record/child.c', 'record/conversion.c', 'record/foreground.c',
  'record/gathering.c', 'record/job_folder.c', 'record/job_search.c', 'record/neighbours.c', 'record/parent.c',
  'record/pausing.c', 'record/processes.c',
  'record/recalling.c', 'record/recorder.c', 'record/recording.c', 'record/relay.c', 'record/signal_watch.c',
  'record/stretch.c', 'record/trace_path.c', 'record/witness.c',
  'watch/alarms.c', 'watch/company.c', 'watch/sentinel.c', 'watch/watch_memory.c', 'watch/watching.c',
  'verbs/block.c', 'verbs/capture.c', 'verbs/check.c', 'verbs/comparing.c', 'verbs/crosscheck.c', 'verbs/demo.c',
  'verbs/demo_lessons.c', 'verbs/diff.c', 'verbs/doctor.c', 'verbs/export.c', 'verbs/gaps.c',
  'verbs/measuring.c', 'verbs/output.c', 'verbs/pending_report.c', 'verbs/record.c', 'verbs/report.c',
  'verbs/reporting.c', 'verbs/run.c', 'verbs/watch.c')
up_from_bin = ''
foreach part : get_option('bindir').split('/')
  up_from_bin += '../'
endforeach
gpugap = executable('gpugap', cli_sources, install: true,
                    c_args: '-DGPUGAP_PRIVATE_FROM_BIN="@0@"'.format(up_from_bin + private_name),
                    dependencies: [import_dep, workers_dep, analyzers_dep, reports_dep, dl, threads])
