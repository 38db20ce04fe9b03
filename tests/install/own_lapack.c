/* A user's own LAPACK, which says when it is called and leaves the work to the next one. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>

void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b, const int *ldb, int *info)
{
    __typeof__(dgesv_) *next = (__typeof__(next))dlsym(RTLD_NEXT, "dgesv_");
    puts("own LAPACK");
    next(n, nrhs, a, lda, pivots, b, ldb, info);
}
