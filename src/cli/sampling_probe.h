/* Which of the sampler's sources this machine allows. Each is tried in a process of its own. */
#ifndef GPUGAP_CLI_SAMPLING_PROBE_H
#define GPUGAP_CLI_SAMPLING_PROBE_H

/* Sets of spool_sources. */
struct sampling_probe {
    unsigned missing;
    unsigned fatal; /* a seccomp filter kills the process that tries */
};

struct sampling_probe probe_sampling(void);

#endif
