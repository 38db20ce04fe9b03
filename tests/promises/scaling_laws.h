/* Every routine that computes, with what its operands must be and how its results follow their scales. */
#ifndef TESTS_PROMISES_SCALING_LAWS_H
#define TESTS_PROMISES_SCALING_LAWS_H

#include "tests/support/dense.h"

enum { MOST_LAW_OPERANDS = 7, LAW_COUNT = 3 };

/* M is larger than N, and K counts right-hand sides. */
typedef enum { ONE, M, N, K, N_LESS_ONE, EXTENT_COUNT } extent;

enum {
    IS_READ = 1 << 0,
    IS_WRITTEN = 1 << 1,
    IS_DESTROYED = 1 << 2,

    /* How it is passed. */
    AS_SCALAR = 1 << 3,
    AS_SPARSE = 1 << 4,
    AS_LOWER = 1 << 5,
    AS_REAL = 1 << 6,
    AS_PIVOTS = 1 << 7,

    /* What it is given. Otherwise its magnitudes are near 1. */
    DOMINANT = 1 << 8,      /* a diagonal of distinct magnitudes, and little beside it */
    POSITIVE = 1 << 9,      /* on the diagonal */
    NEEDS_PIVOTS = 1 << 10, /* the rows are rotated */
    ONLY_BELOW = 1 << 11,   /* the diagonal and above do not count */
    ASCENDING = 1 << 12,    /* a column like that diagonal */
    SLIGHT = 1 << 13,       /* like what is beside it */

    /* How it follows a law. */
    GIVEN_PACKED = 1 << 14, /* nothing scales below the diagonal */
    ENDS_PACKED = 1 << 15,
    IS_LOGARITHM = 1 << 16, /* of a product of N elements */
    HAS_FREE_PHASES = 1 << 17
};

typedef struct {
    const char *name;
    extent rows, cols;
    unsigned traits;
    /* Under each law, inputs times s^given make outputs times s^result. */
    int given[LAW_COUNT], result[LAW_COUNT];
    /* What all outputs carry if this input is not finite. */
    tg_status verdict;
} lawful_operand;

/* An operand is in the array for its kind, at its own place. */
typedef struct {
    tg_type type;
    int variant;
    tg_matrix matrices[MOST_LAW_OPERANDS];
    tg_scalar scalars[MOST_LAW_OPERANDS];
    dense first_values;
} lawful_arguments;

enum {
    REAL_TYPES = 1 << TG_FLOAT | 1 << TG_DOUBLE,
    BLAS_TYPES = REAL_TYPES | 1 << TG_COMPLEX_FLOAT | 1 << TG_COMPLEX_DOUBLE,
    NARROW_TYPES = 1 << TG_HALF | 1 << TG_BFLOAT16
};

typedef struct {
    const char *name;
    /* On `context`. Gives the first refusal. */
    tg_status (*submit)(const lawful_arguments *x);
    int variant;
    unsigned types;
    lawful_operand operands[MOST_LAW_OPERANDS];
} lawful_routine;

extern const lawful_routine lawful_routines[];
extern const int lawful_routine_count;

#endif
