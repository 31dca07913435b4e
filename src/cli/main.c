#include <errno.h>
#include <stdio.h>

#include "interrupts.h"
#include "resources.h"
#include "src/base/files.h"
#include "terminal.h"
#include "verb.h"

static const struct verb *const verbs[] = {
    &run_verb,  &record_verb, &watch_verb,      &capture_verb, &report_verb, &gaps_verb, &demo_verb,
    &diff_verb, &check_verb,  &crosscheck_verb, &export_verb,  &doctor_verb, &block_verb};

static void print_overview(FILE *out)
{
    fputs("Usage:\n"
          "  gpugap COMMAND [OPTIONS]\n\n"
          "gpugap tells you why the GPU sat idle, at which line, and what a fix would save.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (verbs[i]->summary)
            fprintf(out, "  %-24s %s\n", verbs[i]->name, verbs[i]->summary);
    fputs("\n"
          "Options:\n"
          "  --help                   this; after a command, its options and examples\n"
          "  --version                the version\n\n"
          "Examples:\n"
          "  gpugap run -- ./app\n"
          "  gpugap report profile.nsys-rep\n"
          "  gpugap demo\n\n"
          "Exit status:\n"
          "  0 done or passed; 1 a check failed; 2 bad usage or input; 3 cannot decide.\n"
          "  run, record and watch return the program's status, or 125 to 127 of their own.\n",
          out);
}

static struct error *dispatch(char **arguments, int *status)
{
    static char *help[] = {"--help", NULL};
    const char *name = arguments[0];
    bool wants_help =
        strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;
    if (wants_help && !arguments[1]) {
        print_overview(stdout);
        return NULL;
    }
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
        puts("gpugap " GPUGAP_VERSION);
        return NULL;
    }
    struct nearest_word nearest = {.word = arguments[wants_help]};
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (verbs[i]->summary)
            nearest_word_offer(&nearest, verbs[i]->name);
        if (strcmp(nearest.word, verbs[i]->name) != 0)
            continue;
        struct command_line line = {.verb = verbs[i],
                                    .arguments = wants_help ? help : arguments + 1};
        struct error *error = resources_choose();
        error = error ? error : verbs[i]->run(&line, status);
        words_deinit(&line.operands);
        if (error && *status == 0)
            *status = verbs[i]->error_status;
        return error;
    }
    *status = STATUS_USAGE;
    if (nearest.distance <= 3)
        return error_create("no command '%s'; did you mean '%s'?", nearest.word, nearest.best);
    return error_create(
        "no command '%s'; to record a program use 'gpugap run -- PROGRAM', and see 'gpugap --help'",
        nearest.word);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    interrupts_catch();
    int status = 0;
    struct error *error = dispatch(argv + 1, &status);
    if (!error && (fflush(stdout) != 0 || ferror(stdout))) {
        error =
            error_create("cannot write the output: %s; %s", strerror(errno), write_remedy(errno));
        status = STATUS_USAGE;
    }
    terminal_progress(NULL);
    if (error)
        terminal_say("%s", error->message);
    error_destroy(error);
    return status;
}
