/* A library of one function, which -Dused=NAME renames. */
#include "spin.h"

void used(void);

void used(void)
{
    spin(0.004);
}
