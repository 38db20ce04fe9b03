/* Tests whose subject is how a process or a job ends. Such a test starts itself again, once for each of its cases. */
#ifndef TESTS_PROMISES_ENDINGS_H
#define TESTS_PROMISES_ENDINGS_H

#include "tests/support/support.h"

/* With 0 ranks it needs no MPI. `entry` is for the environment, or NULL. */
program_result run_case(int number, int ranks, const char *entry);
/* In the fresh process. */
int case_number(void);
/* Also keeps it from leaving a core file. */
void expect_to_die(void);
/* It has come as far as ANNOUNCEMENT, and has then ended badly: not by the watchdog, and not by an assertion. */
void assert_died(program_result result);

#ifdef HAVE_MPI
/* Starts MPI, and gives `context` a grid of all ranks. */
void join_job(void);
#endif

#endif
