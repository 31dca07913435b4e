/* Wide strings, from NVTX and from Python, as UTF-8 whatever the program's locale. */
#ifndef GPUGAP_GUEST_UTF8_H
#define GPUGAP_GUEST_UTF8_H

#include <stddef.h>

/* `wide` holds code points of `width` bytes (1, 2 or 4) and ends in 0. Cuts what does not fit. */
void utf8_encode(const void *wide, unsigned width, char *text, size_t size);

#endif
