/*
 * _exit runs no handlers, and it is how Python ends its forked workers. So the modules that import
 * it are pointed at a function that saves the recording first. A preloaded library would do the
 * same, but in every process of the job, and sanitized programs refuse to start under one.
 */
#ifndef GPUGAP_CUPTI_EXIT_HOOK_H
#define GPUGAP_CUPTI_EXIT_HOOK_H

/*
 * Has `before_exit` run ahead of _exit and _Exit, in the modules that are loaded now. It may then
 * be called in a signal handler, or in the child of a fork or vfork.
 */
void exit_hook_install(void (*before_exit)(void));

#endif
