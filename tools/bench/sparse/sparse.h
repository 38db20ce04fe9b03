/* Sparse products and solves, beside cuSPARSE on a GPU and beside OpenMP on the host. */
#ifndef BENCH_SPARSE_SPARSE_H
#define BENCH_SPARSE_SPARSE_H

#include "tools/bench/bench.h"
#include "tools/bench/sparse/problem.h"

typedef enum { STENCIL_5, STENCIL_7, STENCIL_27, RMAT, UNIFORM, BANDED, BLOCKS, FAMILIES } family_id;

/* All three are on the host. A scale divides the number of rows, roughly. */
structure generate_family(family_id family, int scale);
structure generate_bsr(int block, int scale);
structure generate_square_stencil(int side);

/* One of a peer's algorithms and layouts. */
typedef struct {
    char name[48];
    bool by_columns;
    bool is_yardstick; /* only moves as many bytes, and leaves no result */
    double analysis;   /* seconds */
} variant;

/* Holds one problem at a time. Variant 0 is the default, on Tegula's layout. */
typedef struct {
    int (*variants)(const problem *p);
    /* Both give false for what the peer does not support. It is to be closed either way. */
    bool (*open)(const problem *p, int index, variant *opened);
    bool (*run)(int calls);
    void (*close)(void);
} sparse_peer;

/* The vectors and scalars of conjugate gradients. RR and NEXT_RR swap after an iteration; each scalar has room for
 * two. */
enum { CG_X, CG_R, CG_P, CG_Q, CG_RR, CG_NEXT_RR, CG_PQ, CG_ALPHA, CG_BETA, CG_ARRAYS, CG_VECTORS = CG_RR };

/* Where the data is. All but the peer's work is done on return. */
typedef struct {
    bool is_gpu;
    void *(*allocate)(size_t bytes);
    void (*release)(void *data);
    /* Also to and from the host. */
    void (*copy)(void *to, const void *from, size_t bytes);
    void (*randomize)(tg_type type, void *data, int64_t count, uint64_t seed);
    void (*condition)(const problem *p);
    /* Both take the same sample of the results. */
    void (*spoil)(const problem *p);
    double (*error)(const problem *p);
    void (*finish)(void);
    const sparse_peer *peer;
    /* Conjugate gradients with the peer's open product from CG_P to CG_Q. May be NULL. */
    void (*iterate)(int order, double *const arrays[CG_ARRAYS], int iterations);
} place;

extern const place on_host, on_gpu;
extern const sparse_peer openmp_peer, cusparse_peer;

/* Leaves the cores to the side that runs next. */
void hand_cores_over(const place *at, bool to_peer);

typedef enum { BEST_PEER, DEFAULT_PEER, NO_PEER } peer_choice;

typedef struct {
    const place *at;
    peer_choice peer;
    int calls, rounds;
    double budget; /* seconds for a sample, which cap its calls */
} rules;

typedef struct {
    double ours, theirs; /* medians, in seconds a call; theirs is 0 without a peer */
    double wrap, analysis, first, tasks, error;
    int calls;
    variant peer;
    bool has_failed; /* which was reported */
    bool is_wrong;
} sparse_score;

/* Moves it from the host. */
structure placed_structure(const place *at, structure S);
void release_structure(const place *at, structure *S);
/* Gives p its values and operands, which last until the next call. */
void furnish(const place *at, problem *p);
void release_operands(const place *at);
tg_status wrap_structure(const problem *p, tg_matrix *S);

/* *analyzed, unless zeroed, has the pattern of p and its analysis for that use; otherwise it is made so. */
sparse_score run_sparse_contest(const rules *by, problem p, tg_matrix *analyzed);
/* Opens the peer's fastest variant, and returns its seconds a call, or 0 if it has none. */
double open_best_variant(const rules *by, const problem *p, variant *best);
/* On the Laplacian of a square. A call is an iteration. */
sparse_score run_gradients_contest(const rules *by, int side);

#endif
