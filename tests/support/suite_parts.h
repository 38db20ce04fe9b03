/* Tests that have a file of their own, and run in another's suite. */
#ifndef TESTS_SUPPORT_SUITE_PARTS_H
#define TESTS_SUPPORT_SUITE_PARTS_H

#include "tests/support/support.h"

void add_profile_tests(Suite *hardware);
void add_tridiagonal_tests(Suite *eigen);
void add_pencil_tests(Suite *eigen);
void add_eigen_factor_tests(Suite *eigen);
void add_polar_tests(Suite *svd);
void add_svd_factor_tests(Suite *svd);
void add_eig_command_tests(Suite *command);
void add_svd_command_tests(Suite *command);
void add_multiply_command_tests(Suite *command);
void add_plan_tests(Suite *command);
void add_tune_tests(Suite *command);
void add_backend_tests(Suite *matmul);
void add_engine_tests(Suite *matmul);
void add_figure_tests(Suite *dry_run);
void add_isolation_tests(Suite *dry_run);
void add_factor_number_tests(Suite *factors);
void add_factor_lifetime_tests(Suite *factors);
void add_stats_tests(Suite *trace);
void add_trace_file_tests(Suite *trace);
void add_nvtx_tests(Suite *trace);

#endif
