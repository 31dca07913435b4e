/* The collector's only line of output: every other problem reaches the user through the spool. */
#ifndef GPUGAP_GUEST_SPEECH_H
#define GPUGAP_GUEST_SPEECH_H

/* For the writer thread, on which a closed pipe raises no signal. Only the first call prints. */
__attribute__((format(printf, 1, 2))) void say_once(const char *format, ...);

#endif
