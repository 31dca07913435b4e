/* Why a thread had no CPU, where a limit on the process is the reason. */
#ifndef GPUGAP_SAMPLER_CPU_LIMITS_H
#define GPUGAP_SAMPLER_CPU_LIMITS_H

#include <stdint.h>

void cpu_limits_init(void);
void cpu_limits_deinit(void);

/* Just after a wait: "a cgroup quota of 1.5 CPUs" or the like, defined in the sample log; or 0. */
uint64_t cpu_limits_explain(uint32_t tid);

#endif
