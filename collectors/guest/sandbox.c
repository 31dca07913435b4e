#include "sandbox.h"

#include "collectors/seccomp.h"
#include "collectors/spool_format.h"
#include "sampler/proc_file.h"
#include "settings.h"

bool sandbox_status_is_known(const char *status)
{
    long count = seccomp_filter_count(status);
    return count == 0 || count == settings.tried_filters;
}

bool sandbox_is_known(void)
{
    char status[SECCOMP_STATUS_BYTES];
    return sandbox_status_is_known(proc_file_read_once(SECCOMP_STATUS_FILE, status, sizeof status));
}

bool sandbox_allows_extras(void)
{
    return !(settings.avoided_sources & SPOOL_SOURCE_EXTRAS) && sandbox_is_known();
}
