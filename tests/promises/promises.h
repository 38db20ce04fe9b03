/* The suites that test the manual's promises. */
#ifndef TESTS_PROMISES_PROMISES_H
#define TESTS_PROMISES_PROMISES_H

#include <check.h>

Suite *determinism_suite(void);
Suite *extremes_suite(void);
Suite *allocations_suite(void);
Suite *hostile_files_suite(void);
Suite *memory_limits_suite(void);
Suite *odd_names_suite(void);
Suite *schedulers_suite(void);
Suite *exit_suite(void);
Suite *fork_suite(void);
Suite *starts_suite(void);
Suite *restarts_suite(void);
Suite *gpu_errors_suite(void);
/* With MPI. */
Suite *job_endings_suite(void);
Suite *mpi_errors_suite(void);
Suite *nccl_errors_suite(void);

/* What runs the current test alone, as a fresh process. It ends with NULL. */
const char *const *command_for_this_test(void);
Suite *streaming_suite(void);
Suite *sparse_streaming_suite(void);
Suite *crowded_suite(void);
Suite *huge_suite(void);

#endif
