analyzers_sources += files('ledger.c', 'slow_steps.c', 'step_times.c')
