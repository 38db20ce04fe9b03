/* Holds what tegula solve finds by QR against LAPACK. */
#ifndef TESTS_COMMAND_LEAST_SQUARES_H
#define TESTS_COMMAND_LEAST_SQUARES_H

#include "tests/support/dense.h"
#include "tests/support/json.h"

/* The solution in the file, and the figures of the report. */
void assert_solved_as_by_lapack(const json *report, tg_type type, dense A, dense B, const char *x_path);

#endif
