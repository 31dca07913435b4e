/* The tightest CPU quota among a process's control groups. */
#ifndef GPUGAP_SAMPLER_CPU_QUOTA_H
#define GPUGAP_SAMPLER_CPU_QUOTA_H

struct cpu_quota {
    unsigned long hundredths; /* of a CPU; 0 if there is none */
    char folder[1024];        /* of the group that has it */
};

/* `process` is its folder in /proc. */
struct cpu_quota cpu_quota_of(const char *process);

#endif
