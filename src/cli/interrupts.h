/* How gpugap ends on a signal: with a message, and with nothing left over. */
#ifndef GPUGAP_CLI_INTERRUPTS_H
#define GPUGAP_CLI_INTERRUPTS_H

/*
 * A write past the size limit then fails as on a full disk. A program that gpugap starts gets the
 * dispositions that gpugap was given.
 */
void interrupts_catch(void);

#endif
