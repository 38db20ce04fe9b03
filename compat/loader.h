/* libtegula is loaded only when it is needed, and out of the program's sight. Preloaded, its MPI, NCCL and BLAS would
 * take the place of those that Python's modules bring, and would slow the start of every child process. */
#ifndef COMPAT_LOADER_H
#define COMPAT_LOADER_H

#include <tegula/dry_run.h>

/* clang-format off */
#ifdef HAVE_MPI
#include <tegula/mpi.h>
#define GRID_FUNCTIONS(X)                                                                                              \
    X(grid_create) X(grid_describe) X(grid_free) X(wrap_distributed) X(wrap_replicated)                                \
    X(cyclic_local_index) X(cyclic_local_size) X(cyclic_owner)
#else
#define GRID_FUNCTIONS(X)
#endif

#define FUNCTIONS(X)                                                                                                   \
    X(context_create) X(count) X(device) X(get) X(host_memory_left) X(is_callable) X(last_error) X(log_is_on)          \
    X(log_message) X(check) X(create_like) X(element) X(free) X(sync) X(wrap)                                          \
    X(adjoint) X(block) X(diagonal) X(lower) X(transpose) X(unit) X(upper)                                             \
    X(copy) X(divide) X(laset) X(norm)                                                                                 \
    X(gemm) X(hemm) X(her2k) X(herk) X(symm) X(syr2k) X(syrk) X(trmm) X(trsm)                                          \
    X(getrf) X(getri) X(getrs) X(potrf) X(potri) X(potrs) X(gels) X(geqrf) X(orgqr) X(ormqr)                           \
    X(gesvd) X(syevd) X(sygst) X(sygvd) GRID_FUNCTIONS(X)
/* clang-format on */

#define MEMBER(name) __typeof__(tg_##name) *(name);

/* Valid once load_tegula has given true. */
extern struct tegula {
    FUNCTIONS(MEMBER)
    const tg_matrix *none;
} tegula;

bool load_tegula(void);
bool program_has_tegula(void);

#endif
