#include "family.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>

#include "boards.h"
#include "collectors/guest/sampler/cpu_quota.h"
#include "collectors/guest/sampler/peek.h"
#include "collectors/guest/sampler/sample_log.h"

/* Each thread keeps one descriptor, and 1,024 is the usual limit. Pids end at 2 to the 22nd. */
enum { MOST_THREADS = 960, MOST_PROCESSES = 512, PID_LIMIT = 1 << 22 };
/* A thread that has not run for this long is looked at in only one round of so many. */
#define LONG_REST SECOND
enum { RESTING_ROUNDS = 8 };
/* The time between searches is so many times what one takes, and at least this. */
enum { SEARCH_FACTOR = 60 };
#define LEAST_SEARCH_PERIOD (5 * MILLISECOND)
/* A program that was met as it started may load an interpreter yet. It is asked ever less often. */
#define FIRST_RETRY (10 * MILLISECOND)

struct member {
    struct worker_process process; /* its pid is 0 if the place is free */
    size_t thread_count;
    uint64_t retry_period, next_retry;
};

static struct {
    uint32_t program;
    unsigned avoided;
    uint64_t next_id, next_search, round;
    struct proc_file load;
    unsigned long last_pid; /* that the machine had given out by the last search */
    /* Bits by id: the processes and threads that the last search met, and that this one has. */
    uint8_t met[2][PID_LIMIT / 8];
    uint32_t highest; /* of those ids */
    struct member members[MOST_PROCESSES];
    struct worker_thread threads[MOST_THREADS];
    size_t thread_count;
    bool is_resting;
} family;

void family_init(uint32_t program, unsigned avoided)
{
    family.program = program;
    family.avoided = avoided;
    proc_file_open(&family.load, "/proc/loadavg");
}

static struct member *member_with(uint32_t pid)
{
    for (struct member *member = family.members; member < family.members + MOST_PROCESSES; member++)
        if (member->process.record.pid == pid)
            return member;
    return NULL;
}

uint32_t cpus_allowed(uint32_t pid)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%u", pid);
    cpu_set_t allowed;
    unsigned long quota = cpu_quota_of(folder).hundredths, cpus = 0;
    if (sched_getaffinity((pid_t)pid, sizeof allowed, &allowed) == 0)
        cpus = 100 * (unsigned long)CPU_COUNT(&allowed);
    return (uint32_t)(quota && (quota < cpus || !cpus) ? quota : cpus);
}

/* To the spool it is a new process from now on. */
static void identify(struct member *member, uint32_t pid, uint32_t parent)
{
    struct worker_process *process = &member->process;
    for (size_t i = 0; i < family.thread_count; i++)
        if (family.threads[i].process == process)
            worker_rest(&family.threads[i]);
    free(process->modules);
    peek_turn_to(pid);
    *process =
        (struct worker_process){.program = foreign_program_read(pid), .avoided = family.avoided};
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%u/exe", pid);
    const char *name = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    process->record = (struct spool_worker){SPOOL_HEAD(worker, SPOOL_WORKER),
                                            ++family.next_id,
                                            sample_log_string(name ? name + 1 : ""),
                                            pid,
                                            parent,
                                            cpus_allowed(pid),
                                            board_of(pid) != NULL};
    member->retry_period = FIRST_RETRY;
    member->next_retry = 0;
}

static void bring_up_to_date(struct member *member, uint64_t now)
{
    struct worker_process *process = &member->process;
    uint32_t pid = process->record.pid;
    peek_turn_to(pid);
    /* Once its main thread has ended, nothing can be read by its pid. */
    if ((board_of(pid) && !process->record.has_spool) ||
        (!foreign_program_is_there(&process->program) && foreign_program_read(pid).mark)) {
        identify(member, pid, process->record.parent);
    } else if (!process->program.python.is_loaded && now >= member->next_retry) {
        struct foreign_program program = foreign_program_read(pid);
        if (program.mark)
            process->program = program;
        member->next_retry = now + member->retry_period;
        member->retry_period *= 2;
    }
}

/* Returns whether the last search met it too, and notes it for the next. */
static bool meet(uint32_t id)
{
    family.highest = id > family.highest ? id : family.highest;
    family.met[1][id / 8] |= (uint8_t)(1 << id % 8);
    return family.met[0][id / 8] >> id % 8 & 1;
}

/* The next entry that is a number, or 0. */
static uint32_t next_id(DIR *folder)
{
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        unsigned long id = strtoul(entry->d_name, NULL, 10);
        if (id > 0 && id < PID_LIMIT)
            return (uint32_t)id;
    }
    return 0;
}

/* The name before it is in brackets, and may hold any character. */
static uint32_t parent_of(uint32_t pid)
{
    char path[64], text[256];
    snprintf(path, sizeof path, "/proc/%u/stat", pid);
    const char *end = strrchr(proc_file_read_once(path, text, sizeof text), ')');
    return end && strlen(end) > strlen(") S ") ? (uint32_t)strtoul(end + strlen(") S "), NULL, 10)
                                               : 0;
}

static void add_thread(struct member *member, uint32_t tid)
{
    if (family.thread_count == MOST_THREADS)
        return;
    family.threads[family.thread_count++] = (struct worker_thread){tid, &member->process};
    member->thread_count++;
}

/* Pids wrap round, so a child may be listed before its parent. */
static bool admit(uint32_t pid, int depth)
{
    enum { DEEPEST = 64 };
    if (pid <= 1 || pid == (uint32_t)getpid() || depth > DEEPEST)
        return false;
    if (member_with(pid))
        return true;
    uint32_t parent = parent_of(pid);
    if (pid != family.program && !board_of(pid) && !admit(parent, depth + 1))
        return false;
    struct member *member = family.thread_count < MOST_THREADS ? member_with(0) : NULL;
    if (member) {
        identify(member, pid, parent);
        add_thread(member, pid);
    }
    return true;
}

/* The tracer's threads and the driver's feed no GPU. */
static bool is_of_program(uint32_t tid)
{
    char path[64], name[32];
    snprintf(path, sizeof path, "/proc/%u/comm", tid);
    proc_file_read_once(path, name, sizeof name);
    return strncmp(name, "gpugap", strlen("gpugap")) != 0 &&
           strncmp(name, "cuda-", strlen("cuda-")) != 0 &&
           strncmp(name, "cuda0", strlen("cuda0")) != 0;
}

static void find_threads(struct member *member)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task", member->process.record.pid);
    DIR *folder = opendir(path);
    for (uint32_t tid; (tid = next_id(folder));)
        if (tid != member->process.record.pid && !meet(tid) && is_of_program(tid))
            add_thread(member, tid);
    if (folder)
        closedir(folder);
}

static void end_search(void)
{
    memcpy(family.met[0], family.met[1], family.highest / 8 + 1);
    memset(family.met[1], 0, family.highest / 8 + 1);
}

static void search(void)
{
    DIR *folder = opendir("/proc");
    for (uint32_t pid; (pid = next_id(folder));)
        if (!meet(pid))
            admit(pid, 0);
    if (folder)
        closedir(folder);
    for (struct member *member = family.members; member < family.members + MOST_PROCESSES; member++)
        if (member->process.record.pid)
            find_threads(member);
    end_search();
}

/* The file's last number is the last pid that the machine gave out. */
static void search_if_due(uint64_t now)
{
    char text[128];
    if (now < family.next_search)
        return;
    const char *last = proc_file_read(&family.load, text, sizeof text) ? strrchr(text, ' ') : NULL;
    unsigned long last_pid = last ? strtoul(last, NULL, 10) : 0;
    if (last_pid && last_pid == family.last_pid && now < family.next_search + SECOND)
        return;
    family.last_pid = last_pid;
    uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    search();
    uint64_t period = SEARCH_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before);
    family.next_search = now + (period > LEAST_SEARCH_PERIOD ? period : LEAST_SEARCH_PERIOD);
}

static void remove_thread(size_t place)
{
    struct worker_thread *thread = &family.threads[place];
    struct member *member = (struct member *)thread->process;
    worker_rest(thread);
    proc_file_close(&thread->schedstat);
    memmove(thread, thread + 1, (--family.thread_count - place) * sizeof *thread);
    if (--member->thread_count == 0) {
        free(member->process.modules);
        *member = (struct member){0};
    }
}

static bool is_sampled_inside(const struct worker_thread *thread)
{
    const struct board *board = board_of(thread->process->record.pid);
    for (size_t i = 0; board && i < SPOOL_IMAGES; i++)
        if (board->threads[i] == thread->tid)
            return true;
    return false;
}

void family_look(void)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    family.is_resting = false;
    family.round++;
    search_if_due(now);
    for (struct member *member = family.members; member < family.members + MOST_PROCESSES; member++)
        if (member->process.record.pid)
            bring_up_to_date(member, now);
    for (size_t place = family.thread_count; place-- > 0;) {
        struct worker_thread *thread = &family.threads[place];
        if (thread->stretch.thread && thread->time - thread->last_run > LONG_REST &&
            !(thread->stretch.signs & SPOOL_SERVES) && (family.round + place) % RESTING_ROUNDS)
            continue;
        if (!worker_look(thread, is_sampled_inside(thread)))
            remove_thread(place);
    }
}

void family_rest(void)
{
    for (size_t i = 0; !family.is_resting && i < family.thread_count; i++)
        worker_rest(&family.threads[i]);
    family.is_resting = true;
}

void family_define_anew(void)
{
    family_rest();
    for (struct member *member = family.members; member < family.members + MOST_PROCESSES; member++)
        if (member->process.modules)
            member->process.modules->count = member->process.next_refresh = 0;
}

void family_forget(void)
{
    while (family.thread_count)
        remove_thread(family.thread_count - 1);
    end_search();
    family.last_pid = family.next_search = 0;
}
