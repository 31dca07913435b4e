analyzers_sources = files(
  'analyze.c', 'warnings.c',
  'attribution/attribution.c', 'attribution/gap_list.c', 'attribution/host_profile.c',
  'attribution/host_report.c', 'attribution/host_sites.c', 'attribution/places.c',
  'attribution/tally.c', 'attribution/tally_report.c',
  'compare/budget.c', 'compare/crosscheck.c', 'compare/culprits.c', 'compare/diff.c',
  'compare/gate.c', 'compare/ranks.c', 'compare/runs.c', 'compare/site_match.c',
  'fixes/add_cpu.c', 'fixes/batch_copies.c', 'fixes/brief.c', 'fixes/cache_query.c',
  'fixes/choice.c', 'fixes/feed_faster.c', 'fixes/finding_sites.c', 'fixes/free_gil.c',
  'fixes/holdup.c', 'fixes/ledger.c', 'fixes/move_callback.c', 'fixes/overlap_copies.c',
  'fixes/overlap_host_work.c', 'fixes/pin_memory.c', 'fixes/proposal.c', 'fixes/remove_block.c',
  'fixes/remove_sync.c', 'fixes/reuse_allocation.c', 'fixes/reuse_graph.c', 'fixes/table.c',
  'fixes/tame_gc.c', 'fixes/trial.c', 'fixes/use_graph.c', 'fixes/use_own_streams.c',
  'fixes/warm_up.c', 'fixes/write_behind.c',
  'replay/device.c', 'replay/engines.c', 'replay/host.c', 'replay/model.c', 'replay/order.c',
  'replay/pace.c', 'replay/pass.c', 'replay/plan.c', 'replay/queue.c', 'replay/replay.c',
  'replay/room.c', 'replay/streams.c', 'replay/waits.c',
  'timeline/clock_offset.c', 'timeline/dispatch.c', 'timeline/host_index.c', 'timeline/intervals.c',
  'timeline/process_facts.c',
  'timeline/range_index.c', 'timeline/sample_index.c', 'timeline/schedule.c',
  'timeline/stack_index.c', 'timeline/stream_holds.c', 'timeline/timeline.c', 'timeline/vendor.c',
  'timeline/window.c', 'timeline/work.c',
  'timeline/steps/cut.c', 'timeline/steps/iterations.c', 'timeline/steps/loop_ranges.c',
  'timeline/steps/loop_work.c', 'timeline/steps/period.c', 'timeline/steps/step_option.c')
analyzers_needs = [trace_dep, result_dep]
analyzers_dep = declare_dependency(
  link_with: static_library('analyzers', analyzers_sources, include_directories: root,
                            dependencies: analyzers_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: analyzers_needs)
