/*
 * A stand-in for libcupti and the driver, to test the collector's own logic with no GPU. It says
 * nothing about how the real ones behave: tests/gpu does that.
 *
 * FAKE_VERSION sets the version it claims, FAKE_TAKEN makes it refuse a subscriber, FAKE_STUCK
 * makes it refuse to switch a kind of record off, FAKE_SLOW_START makes it say "starting" and take
 * two seconds over a late start, and FAKE_SECOND_GPU gives the machine another GPU. With
 * FAKE_SWITCH_MS, a switch of copies' records takes that long, and says whether it met a slow copy.
 */
#ifndef GPUGAP_TESTS_FAKE_CUPTI_H
#define GPUGAP_TESTS_FAKE_CUPTI_H

/* Loads the injection library, as cuInit does. */
void fake_init(void);

/* Prints what is switched on: "untouched" if nothing ever was, else of "calls", "work", "hooks".
 * The hook on cudaMallocManaged does not count.
 */
void fake_print_state(void);

/* Makes a call. With `kernel`, it launches one of that name. */
void fake_call(const char *api, const char *kernel);

/* Queues a kernel of that length behind the others; and spins until they would all be done. */
void fake_launch(int microseconds);
void fake_sync(void);

/* Each makes its call, and the record that the kinds in force give for it. */
void fake_launch_graph(void);
void fake_peer_copy(void);

void fake_managed_memory(void);

/* Makes records of 500,000 graph nodes in over two seconds, and prints how often it was flushed. */
void fake_flood(void);

/* A kernel faults: from now on every call fails, with the status in FAKE_FAULT if that is set. */
void fake_fault(void);

/* Enters a sync, and never returns from it. */
void fake_hang(void);

/* Waits in a copy, as for the work before it. The copy leaves no record. */
void fake_slow_copy(int milliseconds);

/* Launches a kernel that never ends, so that its record has no times. */
void fake_launch_endless(void);

/* Reports a full command buffer, with details that the collector must free. */
void fake_full_queue(void);

/* Stops, or resumes, handing buffers back. */
void fake_withhold(int withhold);

/* From now on, a flush never returns. */
void fake_stick(void);

/* Reports a fatal error, or lets another tool take the records from now on. */
void fake_fail(void);
void fake_take_over(void);

#endif
