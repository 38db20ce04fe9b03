/* The suites that test the manual's promises. */
#ifndef TESTS_PROMISES_PROMISES_H
#define TESTS_PROMISES_PROMISES_H

#include <check.h>

Suite *determinism_suite(void);
Suite *extremes_suite(void);
Suite *hostile_files_suite(void);
Suite *odd_names_suite(void);
Suite *schedulers_suite(void);

#endif
