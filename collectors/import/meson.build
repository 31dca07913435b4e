import_args = (libdw.found() ? ['-DHAVE_LIBDW'] : []) + (libiberty.found() ? ['-DHAVE_LIBIBERTY'] : [])
import_sources = files(
  'cupti_codes.c', 'event_pairs.c', 'host_spans.c', 'import.c', 'packing.c', 'refusals.c',
  'trace_events.c', 'kineto/kineto.c', 'kineto/kineto_event.c', 'kineto/kineto_exchanges.c', 'kineto/kineto_pairs.c',
  'nsys/nsys.c', 'nsys/nsys_chains.c', 'nsys/nsys_devices.c', 'nsys/nsys_exchanges.c', 'nsys/nsys_facts.c',
  'nsys/nsys_host.c', 'nsys/nsys_libc.c', 'nsys/nsys_sharing.c', 'nsys/nsys_switches.c',
  'nsys/nsys_tool.c', 'nvprof/nvprof.c', 'spool/kernel_time.c', 'spool/spool_exit.c',
  'spool/spool_extents.c', 'spool/spool_folder.c', 'spool/spool_list.c',
  'spool/spool_progress.c', 'spool/spool_ranges.c', 'spool/spool_reader.c',
  'spool/spool_records.c',
  'spool/spool_samples.c', 'spool/spool_sites.c', 'spool/spool_unwinder.c', 'spool/spool_workers.c',
  'symbols/binary.c',
  'symbols/call_site.c', 'symbols/demangle.c', 'symbols/frame_rule.c', 'symbols/sampled_stack.c',
  'symbols/source_blocks.c', 'symbols/symbolizer.c',
  'xla/xla_host.c', 'xla/xla_json.c', 'xla/xla_profile.c',
  'xla/xla_stats.c', 'xla/xplane.c')
if protobuf.found()
  import_args += '-DHAVE_PROTOBUF'
  import_sources += custom_target(input: 'xla/xplane.proto', output: ['xplane.pb-c.c', 'xplane.pb-c.h'],
                                  command: [protoc, '--c_out=@OUTDIR@',
                                            '-I' + meson.current_source_dir() / 'xla', '@PLAINNAME@'])
endif
import_needs = [trace_dep, libdw, libiberty, protobuf, dl]
import_dep = declare_dependency(
  link_with: static_library('import', import_sources, include_directories: root, c_args: import_args,
                            dependencies: import_needs, gnu_symbol_visibility: 'hidden'),
  include_directories: root, dependencies: import_needs)
