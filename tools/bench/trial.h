/* One problem of any shape and type, which can be run again and again. Every run is checked. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "tegula/dry_run.h"
#include "tools/bench/bench.h"

/* gemm, herk, potrf or getrf. Only gemm has another type than double, and only products have a k. */
typedef struct {
    placement placement;
    routine_id routine;
    tg_type type;
    int m, n, k;
} shape;

typedef struct {
    shape shape;
    const peer *peer;
    double *A, *B, *C, *expected, *pivots;
    double *typed_A, *typed_B, *typed_C; /* what Tegula gets; in double they are A, B and C */
    double length_of_A;
    double difference; /* the largest so far */
} trial;

/* Ends the program with a message if it is none. */
shape parse_shape(const char *text);
const char *type_prefix(tg_type type);
bool is_product(shape s);
/* Between packed arrays. */
void convert(int rows, int cols, tg_type from_type, void *from, tg_type to_type, void *to);

trial open_trial(shape what);
void close_trial(trial *t);
double time_tegula(trial *t, tg_context *ctx);
/* Of a product in double. */
double time_peer(const trial *t);
tg_plan dry_run(const trial *t, tg_context *ctx);
bool went_wrong(const trial *t);

#endif
