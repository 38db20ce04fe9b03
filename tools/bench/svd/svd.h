/* The SVD, the polar decomposition and Newton-Schulz, on the GPU. */
#ifndef BENCH_SVD_SVD_H
#define BENCH_SVD_SVD_H

#include "tools/bench/gpu_peer.h"

typedef struct {
    int m, n, count;
} extents;

typedef enum { OURS, THEIRS, SIDES } side_id;

/* Its functions share one problem, which `open` makes. */
typedef struct {
    const char *name;
    int element_bytes;
    /* Returns the peer's name. */
    const char *(*open)(extents size);
    /* Before a run, and not timed. */
    void (*reset)(side_id side);
    void (*run)(side_id side);
    /* Of that side's last run. The peer's comes first. */
    double (*error)(side_id side);
    bool (*is_right)(const double errors[SIDES]);
    void (*close)(void);
} svd_contest;

extern const svd_contest gesvd_contest, gesvd_values_contest, polar_contest, newton_schulz_contest;

/* Uniform on (-1/2, 1/2). */
void randomize_about_zero(double *A, int m, int n);
/* For a random x: |A x - L diag(d) R x| / (norm |x|), where d may be NULL and R is a square or its transpose. */
double error_of_product(extents size, const double *A, double norm, const double *L, const double *d, const double *R,
                        bool transposes_r);
/* Likewise, |Q^T Q x - x| / |x|. */
double loss_of_orthogonality(int m, int n, const double *Q);
bool is_within_rounding(extents size, double error);

#endif
