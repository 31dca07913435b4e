/* The text of the lines that findings name, from source files that are still what ran. */
#ifndef GPUGAP_CLI_QUOTES_H
#define GPUGAP_CLI_QUOTES_H

#include "src/result/result.h"

/* A file is looked for where it was, and then by ever shorter ends of its path, from this folder.
 */
void quotes_load(struct result *result);

#endif
