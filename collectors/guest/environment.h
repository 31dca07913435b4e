/*
 * Adds to the environment of a program that has threads. Before glibc 2.41, setenv with a new name
 * frees the array that another thread's getenv may be reading. Changing or removing a variable
 * frees nothing, and so needs no help.
 */
#ifndef GPUGAP_GUEST_ENVIRONMENT_H
#define GPUGAP_GUEST_ENVIRONMENT_H

/* Does nothing if the name is there already. No other thread may be changing the environment. */
void environment_add(const char *name, const char *value);

#endif
