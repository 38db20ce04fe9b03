/* The mappings, each for all four types and for both libraries. */
#ifndef COMPAT_ROUTINES_H
#define COMPAT_ROUTINES_H

struct request;

/* Routines that gain from the same size on. */
typedef enum {
    PRODUCTS,
    SOLVES,
    CHOLESKY,
    LU,
    INVERSES,
    QR,
    REFLECTIONS,
    PENCILS,
    EIGENPROBLEMS,
    SVD,
    FAMILY_COUNT
} family;

typedef struct routine {
    void (*map)(struct request *r);
    family family;
    /* The arguments that tell the size of the problem are neighbours. */
    int first_size, size_count;
} routine;

extern const routine gemm_routine, symm_routine, hemm_routine, syrk_routine, herk_routine, syr2k_routine, her2k_routine,
    trmm_routine, trsm_routine;
extern const routine potrf_routine, potrs_routine, posv_routine, potri_routine, getrf_routine, getrs_routine,
    gesv_routine, getri_routine;
extern const routine geqrf_routine, ormqr_routine, orgqr_routine, gels_routine;
extern const routine syevd_routine, sygst_routine, sygvd_routine, gesvd_routine, gesdd_routine;

#endif
