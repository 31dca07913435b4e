analyzers_sources += files(
  'add_cpu.c', 'batch_copies.c', 'bottleneck.c', 'cache_query.c', 'compile_once.c', 'decision.c',
  'draft.c', 'estimates.c', 'feed_faster.c', 'fix_costs.c', 'fill_gpu.c', 'free_gil.c', 'capture.c', 'keep_on_device.c', 'ranges.c',
  'read_less_often.c', 'wait_kinds.c', 'measured.c', 'move_callback.c',
  'overlap_communication.c', 'overlap_copies.c', 'overlap_host_work.c', 'pin_memory.c',
  'proposal.c', 'remove_block.c', 'remove_sync.c', 'replays.c', 'reuse_allocation.c',
  'reuse_graph.c', 'stop_sharing_gpu.c', 'table.c', 'tame_gc.c', 'total.c', 'trial.c', 'untraced.c', 'use_graph.c',
  'use_own_streams.c', 'variants.c', 'verdicts.c', 'warm_up.c', 'workers.c', 'write_behind.c')
