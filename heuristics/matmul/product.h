/* A problem on some hardware and backend, in the terms of the model. */
#ifndef HEURISTICS_MATMUL_PRODUCT_H
#define HEURISTICS_MATMUL_PRODUCT_H

#include "heuristics/matmul/precision.h"

/* Alignment matters no more from here on. */
enum { CACHE_LINE = 128 };

typedef struct {
    const tg_matmul_problem *asked;
    const tg_hardware *hardware;
    const tg_backend *backend;
    precision precision;
    double m, n, k, batch;
    bool is_row_major, reads_c;
    bool a_runs_along_k, b_runs_along_k;
    int alignment_a, alignment_b, alignment_c;

    double multiprocessors;
    double multiply_adds; /* that a multiprocessor does in a second, at its peak; 0 when it has no such unit */
    double memory_bandwidth;
    double port_bandwidth; /* between a multiprocessor and the L2 cache */
} product;

/* What is wrong with a problem, as a clause, or NULL. Its precision is not looked at. */
const char *problem_fault(const tg_matmul_problem *asked);
/* Whether the bytes of each array can be counted. */
bool has_addressable_arrays(const tg_matmul_problem *asked, precision p);
/* As a profile corrects it, or 0 without such a unit. */
double peak_rate(const tg_hardware *h, unit u);
/* The pointers must outlast it. */
product product_of(const tg_matmul_problem *asked, precision p, const tg_hardware *hardware, const tg_backend *backend);

static inline int capability(const product *p)
{
    return 10 * p->hardware->major + p->hardware->minor;
}

static inline int elements_in(const product *p, int bytes)
{
    return (int)(bytes / p->precision.input_bytes);
}

static inline int input_alignment(const product *p)
{
    return p->alignment_a < p->alignment_b ? p->alignment_a : p->alignment_b;
}

#endif
