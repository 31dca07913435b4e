/* The collector's search for a CPU quota, among made-up files. */
#include <stdio.h>
#include <string.h>

#include "collectors/guest/sampler/cpu_limits.h"
#include "collectors/guest/sampler/proc_file.h"
#include "collectors/guest/sampler/sample_log.h"
#include "collectors/guest/settings.h"
#include "unit.h"

struct settings settings;

/* Paths and contents in turn, and then NULL. */
static const char *const *files;
static char reason[64];
static bool is_open;
static int throttles;

const char *proc_file_read_once(const char *path, char *text, size_t size)
{
    const char *const *file = files;
    while (*file && strcmp(*file, path) != 0)
        file += 2;
    snprintf(text, size, "%s", *file ? file[1] : "");
    return text;
}

bool proc_file_open(struct proc_file *file, const char *format, ...)
{
    (void)file, (void)format;
    return is_open = true;
}

void proc_file_close(struct proc_file *file)
{
    (void)file;
    is_open = false;
}

bool proc_file_read(const struct proc_file *file, char *text, size_t size)
{
    (void)file;
    return snprintf(text, size, "nr_throttled %d\n", is_open ? ++throttles : 0) > 0;
}

uint64_t sample_log_string(const char *text)
{
    return (uint64_t)snprintf(reason, sizeof reason, "%s", text);
}

static bool finds_quota(const char *groups)
{
    const char *const all[] = {"/proc/self/cgroup",
                               groups,
                               "/sys/fs/cgroup/cpuacct,cpu/job/cpu.cfs_quota_us",
                               "150000\n",
                               "/sys/fs/cgroup/cpuacct,cpu/job/cpu.cfs_period_us",
                               "100000\n",
                               "/sys/fs/cgroup/cpu/pod/cpu.cfs_quota_us",
                               "150000\n",
                               "/sys/fs/cgroup/cpu/pod/cpu.cfs_period_us",
                               "100000\n",
                               "/sys/fs/cgroup//slice/cpu.max",
                               "150000 100000\n",
                               NULL};
    files = all;
    reason[0] = '\0';
    cpu_limits_init();
    cpu_limits_explain(0);
    cpu_limits_deinit();
    files = NULL;
    return strcmp(reason, "a cgroup quota of 1.50 CPUs") == 0;
}

TEST(a_quota_is_found_whatever_the_order_of_the_controllers)
{
    assert_true(finds_quota("5:memory:/other\n4:cpuacct,cpu:/job/step\n"));
    assert_true(finds_quota("4:cpu,cpuacct:/pod\n"));
    assert_true(finds_quota("4:cpu:/pod/container\n"));
    assert_true(finds_quota("0::/slice/job\n"));
    assert_false(finds_quota("4:cpuset:/pod\n3:cpuacct:/job\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quota_is_found_whatever_the_order_of_the_controllers)};
    return RUN_TESTS(tests);
}
