#include "tools/bench/bench.h"

#include "tools/launcher.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: tegula-bench [NAME=VALUE...]  the whole table\n"
    "       tegula-bench STEP...          these steps, in order\n"
    "       tegula-bench demo             solve one generated system\n"
    "       tegula-bench tiles [WORD...]  the planner's tiles against a sweep, its predictions, and long products\n"
    "       tegula-bench kernels          the kernels that the heuristics pick, against a search and cuBLAS's default\n"
    "       tegula-bench math             products of floats under the option math\n"
    "       tegula-bench svd [STEP...]    gesvd, gesvd-values, polar and newton-schulz, as tall as wide or taller\n"
    "       tegula-bench sparse [WORD...] sparse products and solves; sparse --help lists the words\n"
    "       tegula-bench scaling [WORD]   memory over a million calls, and submission with ten times the tiles\n"
    "A step is NAME=VALUE, for the rows after it, or a row:\n"
    "[traced-][pinned-|streamed-|pageable-|host-][float-|complex-]ROUTINE:[Mby]N[xCOUNT].\n"
    "Without :N it stands for the table's rows of that name. The option rounds=N times each row at most N times.\n"
    "Rows have their data on the GPU; host- rows use no GPU; pinned- rows set pinned host memory against the GPU's;\n"
    "streamed- rows do so with the option gpu_memory at a quarter of one matrix;\n"
    "pageable- rows set ordinary host memory against a copy, cuSOLVER and a copy back;\n"
    "traced- rows set Tegula with the option trace against Tegula without.\n"
    "Routines: potrf, potrs, getrf, getrs, gemm, hemm, herk, her2k, trmm, trsm, add, copy, laset, norm,\n"
    "copy+potrf, a pipeline of the two, and cholesky-solve and lu-solve, for one right-hand side from a kept factor.\n"
    "Eigenproblems: syevd, syevd-values, syevd-tenth for the lowest tenth with vectors, and sygvd.\n"
    "Rows are in double. One square of potrf, getrf, geqrf or syevd may be float-, complex- or pageable-.\n"
    "Only geqrf, ormqr, orgqr and gels take M rows, and only geqrf fewer than N. M and N are at least 16.\n"
    "Example: tegula-bench rounds=3 getrf:8192 tile=1024 getrf:8192 tile=auto potrf:512x256 gels:65536by64 host-getrf\n"
    "After tiles, the words gpu or host, and sweeps or long, select a part. A row lists a whole sweep: [host-] and\n"
    "then [float-|bfloat16-]gemm:MxNxK, herk:NxK, potrf:N or getrf:N.\n"
    "After scaling, the words calls or tiles select a table, and any other a row. calls=N makes N calls.\n"
    "Under mpirun the peer is ScaLAPACK, no GPU is used, and the routines are potrf, getrf, geqrf, syevd and gemm.\n"
    "There are two more options: grid=PxQ, and block=NB or block=best, the size with which ScaLAPACK is fastest.\n";

_Noreturn void give_up(const char *message)
{
    fprintf(stderr, "tegula-bench: %s\n", message);
    exit(2);
}

_Noreturn void give_up_with_usage(const char *message)
{
    fputs(usage, stderr);
    give_up(message);
}

void must(tg_status status)
{
    if (status)
        give_up(tg_last_error()->message);
}

const tg_device_info *device(int index)
{
    const tg_device_info *found = NULL;
    must(tg_device(index, &found));
    return found;
}

bool uses_gpu(void)
{
    return device(1) != NULL;
}

void require_gpu(void)
{
    if (!uses_gpu())
        give_up("that needs a GPU");
}

void start_workers(void)
{
    (void)device(0);
}

tg_matrix wrapped_array(tg_type type, int64_t rows, int64_t cols, void *data)
{
    tg_matrix A;
    must(tg_wrap(NULL, &A, type, rows, cols, data, rows));
    return A;
}

#ifdef HAVE_CUDA
#define WITH_CUDA(function) function
#else
#define WITH_CUDA(function) NULL
#endif

#ifdef _OPENMP
#define WITH_OPENMP(function) function
#else
#define WITH_OPENMP(function) NULL
#endif

static const struct {
    const char *name;
    int (*run)(char **arguments);
} other_tables[] = {{"tiles", run_tiles},          {"scaling", run_scaling},    {"kernels", WITH_CUDA(run_kernels)},
                    {"math", WITH_CUDA(run_math)}, {"svd", WITH_CUDA(run_svd)}, {"sparse", WITH_OPENMP(run_sparse)}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof other_tables / sizeof *other_tables; i++) {
        if (strcmp(argv[1], other_tables[i].name) != 0)
            continue;
        if (!other_tables[i].run)
            give_up(strcmp(argv[1], "sparse") == 0 ? "that table needs OpenMP, and this build lacks it"
                                                   : "that table needs CUDA, and this build lacks it");
        return other_tables[i].run(argv + 2);
    }
    if (argc == 2 && strcmp(argv[1], "demo") == 0)
        return run_demo();
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return fputs(usage, stdout) < 0;
    if (is_one_of_several())
#ifdef HAVE_SCALAPACK
        return run_on_grid(argv + 1);
#else
        give_up("on several ranks it needs MPI and ScaLAPACK, and this build lacks one of them");
#endif
    return run_steps(argv + 1);
}
