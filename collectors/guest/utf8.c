#include "utf8.h"

#include <stdint.h>

void utf8_encode(const void *wide, unsigned width, char *text, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; used + 4 < size; i++) {
        uint32_t point = width == 1   ? ((const uint8_t *)wide)[i]
                         : width == 2 ? ((const uint16_t *)wide)[i]
                                      : ((const uint32_t *)wide)[i];
        if (point == 0)
            break;
        int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
        static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
        text[used++] = (char)(lead[more] | point >> 6 * more);
        while (more-- > 0)
            text[used++] = (char)(0x80 | (point >> 6 * more & 0x3f));
    }
    text[used] = '\0';
}
