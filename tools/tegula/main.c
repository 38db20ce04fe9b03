/* The tegula command: finds the subcommand and runs it. */
#include "tools/tegula/commands.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/profile.h"
#include "tools/tegula/ranks.h"
#include "tools/tegula/report.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const subcommand *const commands[] = {&solve_command, &eig_command,      &svd_command,
                                             &polar_command, &multiply_command, &plan_command,
                                             &tune_command,  &info_command,     NULL};

static const char *command_name(int index)
{
    return commands[index] ? commands[index]->name : NULL;
}

static void print_overview(void)
{
    puts("Dense and sparse linear algebra on CPU cores, GPUs and, under mpirun, a grid of ranks.\n\nUsage:");
    for (int i = 0; commands[i]; i++) {
        fputs("  ", stdout);
        print_usage(commands[i]);
        printf("      %s\n", commands[i]->purpose);
    }
    puts("  tegula [COMMAND] --help\n"
         "  tegula --version\n\n"
         "Exit status: 0 for success, 1 for a numerical failure, 2 for bad usage or input.");
}

static void print_version(void)
{
    int version = tg_version();
    printf("tegula %d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
}

static void run_command(const subcommand *command, char *const *words)
{
    arguments given;
    if (!parse_arguments(command, words, &given))
        return;
    set_json(given.json && !given.wants_help);
    if (given.wants_help) {
        print_help(command);
        return;
    }
    if (command != &tune_command)
        warn_of_damaged_profile();
    bool complete = (command->needs_no_grid || open_grid(given.grid)) && command->run(&given);
    complete &= close_grid();
    tg_status status = tg_finalize();
    if (complete)
        succeeded(status);
}

static void dispatch(char *const *words)
{
    if (!*words) {
        refuse("no command given; see 'tegula --help'");
    } else if (is_help_flag(*words) || strcmp(*words, "help") == 0) {
        set_json(false);
        print_overview();
    } else if (strcmp(*words, "--version") == 0) {
        set_json(false);
        print_version();
    } else if (**words == '-') {
        refuse("unknown flag '%s'; valid before a command: --help, --version", *words);
    } else {
        int index = choose(*words, command_name, "command");
        if (index >= 0)
            run_command(commands[index], words + 1);
    }
}

int main(int argc, char **argv)
{
    /* A write then fails with a message, instead of killing the process and leaving a temporary file. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Otherwise the next file to be opened would take its place, and receive the report. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
        refuse("cannot write to standard output: it is closed");
    } else {
        join_ranks();
        char *const *words = argv + (argc > 0);
        set_json(mentions_json(words));
        dispatch(words);
        if (!json_print((int)exit_status(), first_failure_message()))
            refuse("out of memory for the report");
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        refuse("cannot write to standard output: %s", strerror(errno));
    return leave_ranks((int)exit_status());
}
