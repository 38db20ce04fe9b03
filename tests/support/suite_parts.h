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

#endif
