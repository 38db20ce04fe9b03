/* Thin factors, against the faster of cuSOLVER's gesvdp and gesvd. */
#include "tools/bench/svd/svd.h"

/* Beyond this order gesvd takes minutes, and is not tried. */
enum { LARGEST_FOR_GESVD = 8192 };

static extents size;
static bool has_vectors, peer_is_polar;
static double *given, *A, *U, *V, *values[SIDES];
static solver_workspace workspace;

#define FACTORS \
    CUDA_R_64F, A, size.m, CUDA_R_64F, values[THEIRS], CUDA_R_64F, U, size.m, CUDA_R_64F, V, size.n, CUDA_R_64F
#define BY_POLAR \
    solver, defaults, has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, 1, size.m, size.n, FACTORS
#define BY_QR solver, defaults, has_vectors ? 'S' : 'N', has_vectors ? 'S' : 'N', size.m, size.n, FACTORS

static void reset(side_id side)
{
    gpu_peer.copy(A, given, (int64_t)size.m * size.n);
    gpu_peer.copy(values[side], given, size.n);
    gpu_peer.copy(U, given, (int64_t)size.m * size.n);
}

static void run_tegula(void)
{
    tg_matrix all[] = {wrapped_array(TG_DOUBLE, size.m, size.n, A), wrapped_array(TG_DOUBLE, size.n, 1, values[OURS]),
                       wrapped_array(TG_DOUBLE, size.m, size.n, U), wrapped_array(TG_DOUBLE, size.n, size.n, V)};
    must(tg_gesvd(NULL, all[0], all[1], has_vectors ? all[2] : TG_NONE, has_vectors ? all[3] : TG_NONE, TG_NONE));
    for (int i = 0; i < 4; i++)
        must(tg_free(&all[i]));
}

static void run(side_id side)
{
    const solver_workspace w = workspace;
    if (side == OURS)
        run_tegula();
    else if (peer_is_polar)
        CHECK(cusolverDnXgesvdp(BY_POLAR, w.device, w.device_bytes, w.host, w.host_bytes, info, &(double){0}));
    else
        CHECK(cusolverDnXgesvd(BY_QR, w.device, w.device_bytes, w.host, w.host_bytes, info));
}

static void choose_peer(bool is_polar)
{
    size_t device_bytes = 0, host_bytes = 0;
    peer_is_polar = is_polar;
    CHECK(is_polar ? cusolverDnXgesvdp_bufferSize(BY_POLAR, &device_bytes, &host_bytes)
                   : cusolverDnXgesvd_bufferSize(BY_QR, &device_bytes, &host_bytes));
    workspace = workspace_of(device_bytes, host_bytes);
}

/* The second of two runs, unless the first is long. */
static double time_of_peer(bool is_polar)
{
    double taken = 0;
    choose_peer(is_polar);
    for (int turn = 0; turn < 2 && taken < 3; turn++) {
        reset(THEIRS);
        const double start = seconds();
        run(THEIRS);
        gpu_peer.finish();
        taken = seconds() - start;
    }
    return taken;
}

static const char *open_problem(extents wanted, bool with_vectors)
{
    const int64_t elements = (int64_t)wanted.m * wanted.n;
    size = wanted;
    has_vectors = with_vectors;
    given = gpu_peer.allocate(3 * elements + (int64_t)size.n * (size.n + SIDES));
    A = given + elements;
    U = A + elements;
    V = U + elements;
    values[OURS] = V + (int64_t)size.n * size.n;
    values[THEIRS] = values[OURS] + size.n;
    gpu_peer.randomize(given, size.m, size.n, false);
    const double by_polar = time_of_peer(true);
    choose_peer(size.n > LARGEST_FOR_GESVD || by_polar < time_of_peer(false));
    return peer_is_polar ? "gesvdp" : "gesvd";
}

static const char *open_with_vectors(extents wanted)
{
    return open_problem(wanted, true);
}

static const char *open_for_values(extents wanted)
{
    return open_problem(wanted, false);
}

static double error(side_id side)
{
    double largest = 0, worst = 0;
    gpu_peer.copy(&largest, values[THEIRS], 1);
    if (has_vectors) {
        worst = error_of_product(size, given, largest, U, values[side], V, side == THEIRS && peer_is_polar);
        worst = worse(worst, worse(loss_of_orthogonality(size.m, size.n, U), loss_of_orthogonality(size.n, size.n, V)));
    }
    return side == OURS ? worse(worst, gpu_peer.difference(values[OURS], values[THEIRS], size.n)) : worst;
}

static bool is_right(const double errors[SIDES])
{
    return is_within_rounding(size, errors[OURS]);
}

static void close_problem(void)
{
    gpu_peer.release(given);
}

const svd_contest gesvd_contest = {"gesvd", sizeof(double), open_with_vectors, reset,
                                   run,     error,          is_right,          close_problem};
const svd_contest gesvd_values_contest = {"gesvd-values", sizeof(double), open_for_values, reset, run,
                                          error,          is_right,       close_problem};
