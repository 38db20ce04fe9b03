/* Runs the tegula command as a user does: from a shell, in a folder of files. */
#ifndef TESTS_SUPPORT_SHELL_H
#define TESTS_SUPPORT_SHELL_H

#include "tests/support/files.h"

#define REAL ARRAY
#define COMPLEX BANNER "array complex general\n"

/* Most runs keep off the GPU, where starting takes seconds. */
#define CPU_ONLY "export TEGULA_GPUS=0 CUDA_VISIBLE_DEVICES=; "

/* Absolute, or NULL if the variable is not set. */
const char *path_in_variable(const char *name);

#define REQUIRE_VARIABLE(name)        \
    do {                              \
        if (!path_in_variable(name))  \
            SKIP(name " is not set"); \
    } while (0)

/* In a new folder of the files in shell.c. $MATRICES is the folder of collected matrices. */
program_result shell(const char *line);
/* Of a line that must succeed, with nothing on stderr. */
const char *output_of(const char *line);
/* Of `tegula` with those words, which leaves its output alone. */
void assert_fails_and_writes_nothing(const char *words, int status, const char *message);
double number_after(const char *text, const char *label);
/* With MPI: a line of shell in which `tegula` runs on so many ranks. */
const char *on_ranks(int ranks, const char *line);

/* The path of a new file. */
const char *saved(tg_type type, dense values);

/* Cores, a GPU, and a grid. */
enum { PLACES = 3 };
/* What a line of shell starts with to run there, or NULL where this machine lacks the place. */
const char *setting_for(int place);

#endif
