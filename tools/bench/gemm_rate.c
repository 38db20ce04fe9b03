/* What a routine's rate is held against. */
#include "tools/bench/staged.h"

#include <math.h>

enum { ORDER_ON_GPU = 8192, ORDER_ON_HOST = 4096, ROUNDS = 9 };

static double rates[2][ARITHMETIC_COUNT]; /* of the GPU, and of the host */

static double measured_rate(placement where, arithmetic in)
{
    const peer *by = peer_for(where);
    const int n = where == HOST ? ORDER_ON_HOST : ORDER_ON_GPU, rounds = where == HOST ? rounds_within_cap(3) : ROUNDS;
    const int64_t count = (int64_t)parts_of(in) * n * n;
    const staging how = staging_of((contest){.arithmetic = in});
    const staged A = new_staged(by, how, count), C = new_staged(by, how, count);
    by->randomize(A.checked, parts_of(in) * n, n, false);
    if (how != AS_IT_IS)
        stage(A, A.checked, count);
    stage(C, A.checked, count);
    double times[ROUNDS];
    for (int round = 0; round < rounds; round++) {
        by->finish();
        const double start = seconds();
        by->start((raw_call){GEMM, n, A.timed, C.timed, .arithmetic = in});
        by->finish();
        times[round] = seconds() - start;
    }
    release_staged(A);
    release_staged(C);
    return 2 * pow(parts_of(in), 2) * pow(n, 3) / median(times, rounds);
}

double gemm_rate(placement where, arithmetic in)
{
    double *rate = &rates[where == HOST][in];
    if (*rate == 0)
        *rate = measured_rate(where, in);
    return *rate;
}

void print_gemm_rates(void)
{
    static const char *const types[] = {[IN_DOUBLE] = "double", [IN_FLOAT] = "float", [IN_COMPLEX] = "complex double"};
    for (int on_host = 0; on_host < 2; on_host++)
        for (arithmetic in = IN_DOUBLE; in < ARITHMETIC_COUNT; in++)
            if (rates[on_host][in] > 0)
                printf("The GEMM of %s runs at %.3g TFLOP/s in %s.\n", on_host ? "BLAS" : "cuBLAS",
                       rates[on_host][in] / 1e12, types[in]);
}
