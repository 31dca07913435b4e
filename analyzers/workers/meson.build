analyzers_sources += files('crews.c', 'holds.c', 'pools.c', 'requests.c', 'supply.c')
