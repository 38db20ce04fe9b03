/* Sets the kernels that the heuristics pick against a search of cuBLASLt's, and against cuBLAS's own choice. */
#ifndef BENCH_KERNELS_KERNELS_H
#define BENCH_KERNELS_KERNELS_H

#include "codelets/blas/lt/choice.h"

/* ---- shapes.c ---- */

typedef enum { SQUARE, UPDATE, THIN, LONG_K, RAGGED, SHAPE_CLASSES } shape_class;

extern const char *const class_names[SHAPE_CLASSES];

/* The classes take turns. */
lt_shape draw_shape(tg_type type, unsigned seed, int index);

/* ---- timer.c ---- */

typedef struct {
    lt_shape shape;
    lt_problem described;
} trial;

void timer_open(void);
cublasLtHandle_t timer_library(void);
void timer_fill(tg_type type);
/* The seconds of one of several launches in a row on operands that are not in the cache, or HUGE_VAL if cuBLASLt
 * refuses. NULL is cuBLAS's default. One that takes longer than `hopeless` is launched only once. */
double time_launches(trial *t, const lt_kernel *k, double hopeless);
/* A kernel's first launch loads it. */
void load_kernel(trial *t, const lt_kernel *k);
/* From the result of cuBLAS's default, relatively and in the Frobenius norm. */
double difference_from_default(trial *t, const lt_kernel *k);

/* ---- exhaust.c ---- */

typedef struct {
    lt_settings settings;
    lt_kernel prepared;
    double seconds;
} timed_kernel;

typedef struct {
    timed_kernel *kernels; /* the fastest first */
    int count, room;
} timed_kernels;

/* All that ran. It lasts until the next search. */
const timed_kernels *search_exhaustively(trial *t, const tg_hardware *gpu);

/* ---- contest.c ---- */

enum { PICKS = 8 };

typedef struct {
    const tg_hardware *gpu;
    tg_heuristics *engine;
    bool searches, has_nvidia;
    FILE *samples; /* gets every timing, unless it is NULL */
} kernel_rules;

typedef struct {
    double first, best; /* HUGE_VAL without a pick that runs */
} pick_times;

typedef struct {
    double by_default, best, codelet;
    pick_times ours, nvidia;
    double predicted;  /* for our first pick */
    double difference; /* the largest from the default's result */
    int searched;
    bool is_picked; /* the codelet's kernel is not the one that cuBLASLt suggests */
} kernel_outcome;

kernel_outcome run_kernel_contest(const kernel_rules *rules, lt_shape shape);

/* ---- nvidia.c ---- */

/* Whether the dynamic loader finds nvMatmulHeuristics. */
bool nvidia_open(void);
/* A number that orders configurations as that engine would, or HUGE_VAL. */
double nvidia_estimate(const tg_matmul_problem *matmul, const tg_matmul_config *config);

#endif
