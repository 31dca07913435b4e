/* What a finding says of the workers that its thread waits for. */
#ifndef GPUGAP_ANALYZERS_WORKERS_H
#define GPUGAP_ANALYZERS_WORKERS_H

#include "draft.h"

/* Each is false where no workers were seen. */

bool has_workers(const struct draft *draft);

/* Most of the fix's time goes to ending them and starting new ones. */
bool workers_restart(const struct draft *draft);

/* Most of their time is in one line of the user's. */
bool workers_have_slow_line(const struct draft *draft);

bool workers_wait_for_files(const struct draft *draft);

/* They compute, and more of them would find no CPU. */
bool workers_lack_cpus(const struct draft *draft);

/* They are threads that compute under Python. */
bool workers_share_gil(const struct draft *draft);

/*
 * What the advice gains, of the `whole` that input at once would: mending a slow line or keeping
 * the workers leaves the rest of their work.
 */
int64_t workers_saving(const struct draft *draft, int64_t whole);

/* As `fix.write_evidence`, where there are workers or they restart. */
void workers_add_evidence(struct text *out, const struct draft *draft);

#endif
