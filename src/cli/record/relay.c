#include "relay.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "foreground.h"
#include "signal_watch.h"
#include "src/base/clock.h"

/* Slurm and others signal a job's processes one by one, and may come to the witness last. */
#define SENDERS_TIME (100 * MILLISECOND)
/* A program that has not stopped by then has handled the signal. */
#define TIME_TO_STOP (5 * SECOND)
#define FOLLOW_PERIOD (250 * MILLISECOND)
/* Sent to one thread, it wakes only that one. Whatever gpugap sends itself is passed over. */
#define WAKE SIGRTMAX

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_for_program(const struct relay *relay, const siginfo_t *info)
{
    bool is_from_kernel = info->si_code > 0;
    if (is_from_kernel)
        return info->si_signo != SIGCHLD && info->si_signo != SIGXCPU;
    return info->si_pid != getpid() && info->si_pid != relay->program;
}

/* As under nohup. */
static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* timeout signals its child and at once its group, which the kernel would have merged. */
static bool is_twin(const struct held_signal *held, const struct held_signal *earlier)
{
    return held->info.si_signo == earlier->info.si_signo && held->info.si_signo < SIGRTMIN &&
           held->info.si_pid == earlier->info.si_pid && held->due - earlier->due < SENDERS_TIME;
}

static void ask_for_stop(struct relay *relay, int number)
{
    relay->stop_signal = number;
    relay->stop_by = monotonic_time() + TIME_TO_STOP;
}

static void receive(struct relay *relay, const siginfo_t *info)
{
    int number = info->si_signo;
    /* An editor answers Ctrl-Z by stopping its own group. */
    if ((is_stop(number) || number == SIGCONT) && info->si_pid != getpid())
        ask_for_stop(relay, number == SIGCONT ? 0 : number);
    if (!is_for_program(relay, info))
        return;
    if (signal_asks_for_end(number) && !is_ignored(number))
        *(relay->has_ended ? &relay->is_interrupted : &relay->was_told_to_end) = true;
    relay->is_hung_up |= number == SIGHUP && info->si_code > 0 && getsid(0) == getpid();
    bool missed_program = sigismember(&relay->before_start, number) ||
                          (!relay->witness.is_apart && getpgid(relay->program) != getpgrp());
    sigdelset(&relay->before_start, number);
    if (!relay->has_ended)
        *ARRAY_PUSH(&relay->held) =
            (struct held_signal){*info, monotonic_time() + SENDERS_TIME, missed_program};
}

/*
 * A SIGCONT takes back a stop that is still pending, so the witness may have lost that. To pass it
 * on after the SIGCONT would leave the program stopped for good.
 */
static bool is_taken_back(const struct relay *relay, const struct held_signal *held)
{
    sigset_t later;
    sigpending(&later);
    for (size_t i = (size_t)(held - relay->held.items) + 1; i < relay->held.count; i++)
        sigaddset(&later, relay->held.items[i].info.si_signo);
    return is_stop(held->info.si_signo) && sigismember(&later, SIGCONT);
}

static void pass_on(struct relay *relay, const struct held_signal *held)
{
    const siginfo_t *info = &held->info;
    bool has_come =
        witness_saw(&relay->witness, info->si_signo, info->si_code > 0 ? 0 : info->si_pid);
    bool is_repeated = is_twin(held, &relay->last);
    relay->last = *held;
    if ((has_come && !held->missed_program) || is_repeated || is_taken_back(relay, held))
        return;
    bool is_for_job = info->si_code > 0 || is_stop(info->si_signo) || info->si_signo == SIGCONT;
    if (info->si_code == SI_QUEUE)
        sigqueue(relay->program, info->si_signo, info->si_value);
    else if (is_for_job && foreground_has_moved_to(relay->program))
        killpg(relay->program, info->si_signo);
    else
        kill(relay->program, info->si_signo);
}

/* Returns the time until the next one is due. */
static int64_t pass_on_due(struct relay *relay)
{
    size_t done = 0;
    for (; done < relay->held.count && relay->held.items[done].due <= monotonic_time(); done++)
        if (!relay->has_ended)
            pass_on(relay, &relay->held.items[done]);
    if (done)
        memmove(relay->held.items, relay->held.items + done,
                (relay->held.count -= done) * sizeof *relay->held.items);
    return relay->held.count ? max64(0, relay->held.items[0].due - monotonic_time())
                             : FOLLOW_PERIOD;
}

static void look_at_program(struct relay *relay)
{
    for (int status; !relay->has_ended &&
                     waitpid(relay->program, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0;) {
        relay->stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        if (relay->stopped_by && foreground_is_held(relay->terminal, relay->program))
            ask_for_stop(relay, is_stop(relay->stopped_by) ? relay->stopped_by : SIGTSTP);
        if (WIFSTOPPED(status) || WIFCONTINUED(status))
            continue;
        foreground_take_back(relay->terminal, relay->program);
        /* The kernel would do this now if the program led the session, as gpugap does. */
        if (relay->is_hung_up)
            killpg(0, SIGHUP);
        relay->ending = status;
        relay->end = real_time();
        relay->has_ended = true;
        relay->stop_signal = 0;
        eventfd_write(relay->bell, 1);
    }
}

/*
 * A shell sees only gpugap, so that stops with the program. The signal is raised first and let in
 * last: a SIGCONT in between takes it back.
 */
static void stop_with_program(struct relay *relay)
{
    sigset_t own, pending;
    sigpending(&pending);
    if (!relay->stop_signal || monotonic_time() > relay->stop_by ||
        sigismember(&pending, SIGCONT) || !(relay->stopped_by || relay->has_ended))
        return;
    sigemptyset(&own);
    sigaddset(&own, relay->stop_signal);
    raise(relay->stop_signal);
    look_at_program(relay);
    if (!relay->stopped_by && !relay->has_ended) {
        sigtimedwait(&own, NULL, &(struct timespec){0});
        return;
    }
    relay->stop_signal = 0;
    witness_await_question(&relay->witness);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    pthread_sigmask(SIG_BLOCK, &own, NULL);
    /* A group with no shell above it is not stopped by these, and the program would have led it. */
    sigpending(&pending);
    if (!sigismember(&pending, SIGCONT) && is_stop(relay->stopped_by) &&
        foreground_has_moved_to(relay->program))
        killpg(relay->program, SIGCONT);
}

/* Signals come before the program's end: one that ended it is no request to stop waiting. */
static void take_turn(struct relay *relay, int64_t timeout)
{
    siginfo_t info;
    for (timeout = min64(timeout, pass_on_due(relay)); signal_watch_wait(timeout, &info);
         timeout = 0)
        receive(relay, &info);
    if (!relay->has_ended)
        foreground_lend(relay->terminal, relay->program);
    look_at_program(relay);
    stop_with_program(relay);
    if (!relay->has_ended && !relay->held.count)
        witness_follow(&relay->witness, relay->program);
}

static void *run(void *context)
{
    struct relay *relay = context;
    while (!relay->is_closing)
        take_turn(relay, FOLLOW_PERIOD);
    return NULL;
}

void relay_open(struct relay *relay, char *const *command, sigset_t *saved_mask)
{
    *relay = (struct relay){.bell = eventfd(0, EFD_CLOEXEC), .terminal = foreground_open()};
    witness_start(&relay->witness, command);
    signal_watch_begin(saved_mask);
}

void relay_start(struct relay *relay, pid_t program)
{
    relay->program = program;
    sigpending(&relay->before_start);
    relay->has_thread = pthread_create(&relay->thread, NULL, run, relay) == 0;
}

void relay_wait(struct relay *relay, int64_t timeout)
{
    if (!relay->has_thread)
        take_turn(relay, timeout);
    else if (poll(&(struct pollfd){relay->bell, POLLIN}, 1, (int)(timeout / MILLISECOND)) > 0)
        eventfd_read(relay->bell, &(eventfd_t){0});
}

void relay_close(struct relay *relay, const sigset_t *saved_mask)
{
    if (atomic_exchange(&relay->is_closing, true))
        return;
    if (relay->has_thread) {
        pthread_kill(relay->thread, WAKE);
        pthread_join(relay->thread, NULL);
    }
    close(relay->bell);
    if (relay->terminal >= 0)
        close(relay->terminal);
    witness_stop(&relay->witness);
    array_deinit(&relay->held);
    signal_watch_end(saved_mask);
}
