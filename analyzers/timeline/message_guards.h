/*
 * Waits for the GPU that a message to other ranks follows at once. The message needs what they wait
 * for, so no fix may drop them.
 */
#ifndef GPUGAP_ANALYZERS_MESSAGE_GUARDS_H
#define GPUGAP_ANALYZERS_MESSAGE_GUARDS_H

#include "sample_index.h"

/* By site, or NULL if no sample waits for a rank. The caller frees it. */
bool *message_guards_find(const struct sample_index *samples);

bool call_guards_message(const struct sample_index *samples, const bool *guards, uint32_t call);

#endif
