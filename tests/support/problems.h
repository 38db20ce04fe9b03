/* Whole problems, for the tests whose subject is the runtime around them. All are in double. */
#ifndef TESTS_SUPPORT_PROBLEMS_H
#define TESTS_SUPPORT_PROBLEMS_H

#include "tests/support/model.h"

enum { SMALL_ORDER = 12, SMALL_TILE = 4 };

/* A X = B, by LAPACK's measure. */
void assert_solution(tg_type type, dense A, dense X, dense B);

typedef struct {
    view A, B;
    dense a, b;
} linear_system;

linear_system new_system(memory_kind memory, int64_t n);
/* Factors and solves on `context`, and judges the solution. */
void assert_solved(linear_system system);
/* A small system of several tiles, in host memory. */
void assert_solver_works(void);

/* Whatever it is set to is freed at the next clean_up. */
tg_factor **scratch_factor(void);
/* Such a factor, made on `context`. */
tg_factor *factor_by(tg_method method, unsigned flags, tg_matrix A);
/* The part must have that type. */
dense part_as(tg_type type, const tg_factor *F, tg_part which);

/* A small matrix whose lower triangle a pending tg_potrf fails to factor at that column, counted from 1. */
view failing_at(tg_context *ctx, int64_t column);
/* Fills A with the value, by tasks that wait on CPU cores for the gate, which this closes. */
void fill_behind_gate(tg_context *ctx, tg_matrix A, double value);

/* Stops the workers with calls and a callback pending, and carries on with the same matrices. */
void assert_everything_outlives_a_restart(const char *next_scheduler);
/* They use no CPU time, and wake for the next call. */
void assert_idle_workers_rest(void);

#endif
