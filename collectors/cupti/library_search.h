/* The places where a libcupti may lie, the program's own first. */
#ifndef GPUGAP_CUPTI_LIBRARY_SEARCH_H
#define GPUGAP_CUPTI_LIBRARY_SEARCH_H

#include <stdbool.h>

/* Offers `take` each path or bare name, of version `newest_major` or older, until it takes one. */
bool library_search(int newest_major, bool (*take)(const char *path));

#endif
