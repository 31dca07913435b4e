analyzers_sources += files('arrivals.c', 'crews.c', 'holds.c', 'pools.c', 'requests.c', 'supply.c')
