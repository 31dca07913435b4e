page = custom_target('page', output: 'page.c', capture: true,
                     input: files('page/page.css', 'page/page.html', 'page/format.js',
                                  'page/timeline.js', 'page/flame.js', 'page/job.js',
                                  'page/steps.js', 'page/page.js'),
                     command: [shell, files('../scripts/embed.sh'), '@INPUT@'])
reports_sources = files(
  'answer_words.c', 'check_words.c', 'csv.c', 'document.c', 'document_markdown.c',
  'document_text.c', 'escape.c', 'extent_words.c', 'finding_words.c', 'folded.c', 'gaps_words.c', 'github.c',
  'host_words.c', 'html.c', 'html_ranks.c', 'html_tracks.c', 'job_words.c', 'json.c', 'junit.c',
  'lanes.c', 'perfetto.c', 'ranks_words.c', 'report_words.c', 'slow_words.c')
reports_needs = [trace_dep, result_dep]
reports_dep = declare_dependency(
  link_with: static_library('reports', reports_sources, page, include_directories: root,
                            dependencies: reports_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: reports_needs)
