analyzers_sources += files(
  'attribution.c', 'behind.c',
  'gap_list.c', 'hint_lines.c', 'host_profile.c', 'host_report.c', 'host_sites.c',
  'kernel_counts.c', 'loop_calls.c', 'places.c', 'site_report.c', 'tally.c', 'tally_report.c',
  'transfers.c', 'work.c')
