everything = [import_dep, analyzers_dep, reports_dep]
scripts = ['property/gate_runs.c', 'property/script.c', 'property/script_run.c']

foreach name, sources : {
  'test_alarms': ['unit/test_alarms.c', '../src/cli/watch/alarms.c',
                  '../src/cli/watch/watch_memory.c'],
  'test_base': ['unit/test_base.c'],
  'test_call_sites': ['unit/test_call_sites.c'],
  'test_cpu_limits': ['unit/test_cpu_limits.c', '../collectors/guest/sampler/cpu_limits.c',
                      '../collectors/guest/sampler/cpu_quota.c'],
  'test_gate': ['property/test_gate.c', scripts],
  'test_jobs': ['property/test_jobs.c', 'property/job_program.c', 'property/job_recorder.c',
                'property/job_simulator.c'],
  'test_promises': ['property/test_promises.c', scripts],
  'test_properties': ['property/test_properties.c', 'property/scenario.c', 'property/judge.c'],
  'test_savings': ['property/test_savings.c', 'property/program.c', 'property/recorder.c',
                   'property/rewrites.c', 'property/simulator.c'],
}
  test(name, executable(name, sources, dependencies: [everything, cmocka]), timeout: 300)
endforeach

fake_cupti = shared_library('cupti', 'collector/fake_cupti.c', soversion: '13',
                            include_directories: root, dependencies: [threads, dl])
shared_library('cupti-old', 'collector/fake_cupti.c', c_args: '-DFAKE_BEFORE_12_5',
               include_directories: root, dependencies: [threads, dl])
# By its name, reports take it for the part of libc that it stands in for.
shared_library('c-own-clock', 'collector/own_clock.c', dependencies: dl,
               link_args: '-Wl,-Bsymbolic', override_options: ['b_sanitize=none'])
executable('puppet', 'collector/puppet.c', include_directories: root, link_with: fake_cupti,
           dependencies: [threads, dl], override_options: ['debug=true'])

if get_option('fuzz')
  foreach name : ['lexer', 'pytorch', 'spool', 'xla']
    executable('fuzz_' + name, 'fuzz/fuzz_@0@.c'.format(name), dependencies: everything,
               link_args: '-fsanitize=fuzzer')
  endforeach
endif
