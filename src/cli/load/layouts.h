/* How other tools lay their files out in folders. */
#ifndef GPUGAP_CLI_LAYOUTS_H
#define GPUGAP_CLI_LAYOUTS_H

#include "src/base/files.h"

/* Adds the folders of the profiles in a log folder of JAX or TensorFlow, the oldest first. */
MUST_CHECK struct error *list_profiles(const char *folder, struct path_list *profiles);

#endif
