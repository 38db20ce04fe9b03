/* Float under each math, half and bfloat16, against cuBLAS and cuSOLVER. The data is on the GPU and uniform on (0, 1),
 * which is the hardest for sums that are cut off. Errors are relative, in the Frobenius norm, to the result in double;
 * for getrf they are lu_residual. */
#include "tools/bench/gpu_peer.h"
#include "tools/bench/trial.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ORDER = 16384, LEAST_ROUNDS = 5, MOST_ROUNDS = 21 };

static const double ENOUGH_SECONDS = 0.1;
/* Over the peer's, an error that no other order of the sums explains; and what TF32's 13 fewer bits add to that. */
static const double WRONG_FACTOR = 10, TF32_FACTOR = 0x1p13;

typedef struct {
    routine_id routine;
    tg_type type;
    const char *math;
    int m, n, k;
    bool peer_uses_tf32;
    double least_ratio;
} row;

#define SQUARE(order) .m = (order), .n = (order), .k = (order)

static const row table[] = {
    {GEMM, TG_FLOAT, "emulated", SQUARE(ORDER), .least_ratio = 1.4},
    {GEMM, TG_FLOAT, "emulated", SQUARE(8192)},
    {GEMM, TG_FLOAT, "emulated", SQUARE(4096)},
    {GEMM, TG_FLOAT, "emulated", SQUARE(2048)},
    {GEMM, TG_FLOAT, "emulated_eager", SQUARE(2048)},
    {GEMM, TG_FLOAT, "emulated", SQUARE(1024)},
    {GEMM, TG_FLOAT, "emulated_eager", SQUARE(1024)},
    {GEMM, TG_FLOAT, "emulated", .m = ORDER, .n = ORDER, .k = 512},
    {GEMM, TG_FLOAT, "emulated", .m = ORDER, .n = ORDER, .k = 128},
    {GEMM, TG_FLOAT, "emulated_eager", .m = ORDER, .n = ORDER, .k = 128},
    {GEMM, TG_FLOAT, "emulated", .m = ORDER, .n = 1024, .k = ORDER},
    {GEMM, TG_FLOAT, "emulated", .m = ORDER, .n = 128, .k = ORDER},
    {GEMM, TG_FLOAT, "emulated_eager", .m = ORDER, .n = 128, .k = ORDER},
    {GEMM, TG_FLOAT, "default", SQUARE(8192)},
    {GEMM, TG_FLOAT, "tf32", SQUARE(8192)},
    {GEMM, TG_FLOAT, "tf32", SQUARE(ORDER), .peer_uses_tf32 = true},
    {GEMM, TG_HALF, "default", SQUARE(ORDER)},
    {GEMM, TG_BFLOAT16, "default", SQUARE(ORDER)},
    {POTRF, TG_FLOAT, "default", SQUARE(ORDER)},
    {POTRF, TG_FLOAT, "tf32", SQUARE(ORDER)},
    {POTRF, TG_FLOAT, "emulated", SQUARE(ORDER)},
    {POTRF, TG_FLOAT, "emulated_eager", SQUARE(ORDER)},
    {GETRF, TG_FLOAT, "default", SQUARE(ORDER)},
    {GETRF, TG_FLOAT, "tf32", SQUARE(ORDER)},
    {GETRF, TG_FLOAT, "emulated", SQUARE(ORDER)},
    {GETRF, TG_FLOAT, "emulated_eager", SQUARE(ORDER)},
};

/* Each array has room for a square of ORDER in double. */
typedef struct {
    double *A, *B, *C;         /* in the row's type; a factorization works on C, a copy of A */
    double *exact_A, *exact_B; /* the same in double */
    double *expected, *spare;
    int *pivots;
} arena;

typedef struct {
    double times[MOST_ROUNDS], error;
} side;

static void make_input(tg_type type, int rows, int cols, double shift, double *input, double *exact)
{
    const int order = (int)ceil(sqrt((double)rows * cols));
    gpu_peer.randomize(exact, order, order, false);
    tg_matrix A = wrapped_array(TG_DOUBLE, rows, cols, exact);
    if (shift != 0)
        must(tg_shift(NULL, shift, A));
    must(tg_free(&A));
    convert(rows, cols, TG_DOUBLE, exact, type, input);
    convert(rows, cols, type, input, TG_DOUBLE, exact);
}

static void prepare(const arena *a, const row *r)
{
    /* The least eigenvalue of such a triangle is about -0.58 sqrt(n). */
    make_input(r->type, r->m, r->k, r->routine == POTRF ? sqrt(r->n) : 0, a->A, a->exact_A);
    if (r->routine == GEMM) {
        make_input(r->type, r->k, r->n, 0, a->B, a->exact_B);
        CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, r->m, r->n, r->k, &(double){1}, a->exact_A, r->m, a->exact_B,
                          r->k, &(double){0}, a->expected, r->m));
    } else if (r->routine == POTRF) {
        gpu_peer.copy(a->expected, a->exact_A, (int64_t)r->n * r->n);
        gpu_peer.start((raw_call){POTRF, r->n, .C = a->expected});
    }
}

static void run_ours(const arena *a, const row *r)
{
    tg_matrix A = {0}, B = {0}, C = wrapped_array(r->type, r->m, r->n, a->C);
    if (r->routine == GEMM) {
        A = wrapped_array(r->type, r->m, r->k, a->A);
        B = wrapped_array(r->type, r->k, r->n, a->B);
        must(tg_gemm(NULL, 1, A, B, 0, C));
    } else if (r->routine == POTRF) {
        must(tg_potrf(NULL, tg_lower(C)));
    } else {
        B = wrapped_array(TG_INT32, r->n, 1, a->pivots);
        must(tg_getrf(NULL, C, B));
    }
    must(tg_free(&C));
    must(tg_free(&B));
    must(tg_free(&A));
}

static void run_theirs(const arena *a, const row *r)
{
    const float one = 1, zero = 0;
    const int n = r->n;
    float *C = (float *)a->C;
    const cudaDataType type = r->type == TG_FLOAT ? CUDA_R_32F : r->type == TG_HALF ? CUDA_R_16F : CUDA_R_16BF;
    if (r->routine != GEMM)
        gpu_peer.start((raw_call){r->routine, n, .C = a->C, .pivots = a->pivots, .arithmetic = IN_FLOAT});
    else if (r->type == TG_FLOAT && !r->peer_uses_tf32)
        CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, r->m, n, r->k, &one, (float *)a->A, r->m, (float *)a->B, r->k,
                          &zero, C, r->m));
    else
        CHECK(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, r->m, n, r->k, &one, a->A, type, r->m, a->B, type, r->k,
                           &zero, C, type, r->m, r->peer_uses_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                           CUBLAS_GEMM_DEFAULT));
    gpu_peer.finish();
}

static double error_of_result(const arena *a, const row *r)
{
    const int64_t count = (int64_t)r->m * r->n;
    convert(r->m, r->n, r->type, a->C, TG_DOUBLE, a->spare);
    if (r->routine != GETRF)
        return gpu_peer.difference(a->spare, a->expected, count);
    return lu_residual(&gpu_peer, (raw_call){GETRF, r->n, a->exact_A, a->spare, .pivots = a->pivots},
                       gpu_peer.length(a->exact_A, count));
}

static void take_turn(const arena *a, const row *r, void (*run)(const arena *a, const row *r), side *s, int round)
{
    gpu_peer.copy(a->C, a->A, ((int64_t)r->m * r->n + 1) / 2);
    gpu_peer.finish();
    const double start = seconds();
    run(a, r);
    s->times[round] = seconds() - start;
    s->error = worse(s->error, error_of_result(a, r));
}

static const char *peer_of(const row *r)
{
    if (r->routine != GEMM)
        return "cuSOLVER";
    return r->peer_uses_tf32 ? "GemmEx, TF32" : r->type == TG_FLOAT ? "cublasSgemm" : "GemmEx";
}

static bool is_too_far_off(const row *r, const side *ours, const side *theirs)
{
    const bool has_fewer_bits = strcmp(r->math, "tf32") == 0 && !r->peer_uses_tf32;
    return !(ours->error <= WRONG_FACTOR * (has_fewer_bits ? TF32_FACTOR : 1) * theirs->error);
}

static void print_row(const row *r, side *ours, side *theirs, int rounds, int64_t tasks)
{
    const double our_time = median(ours->times, rounds), their_time = median(theirs->times, rounds);
    const double ratio = their_time / our_time, flops = routines[r->routine].flops_over_n_cubed * r->m * r->n * r->k;
    const char *type = r->type == TG_FLOAT ? "float" : r->type == TG_HALF ? "half" : "bfloat16";
    char work[64], target[32] = "";
    snprintf(work, sizeof work, r->m == r->n && r->n == r->k ? "%s:%d" : "%s:%dx%dx%d", routines[r->routine].name, r->m,
             r->n, r->k);
    if (r->least_ratio > 0)
        snprintf(target, sizeof target, "%.2fx %s", r->least_ratio, ratio >= r->least_ratio ? "met" : "MISSED");
    printf("| %-21s | %-8s | %-14s | %-12s | %8.3f | %8.3f | %5.2fx | %-12s | %7.1f | %5" PRId64 " | %.1e | %.1e%s |\n",
           work, type, r->math, peer_of(r), 1e3 * their_time, 1e3 * our_time, ratio, target, flops / our_time / 1e12,
           tasks, theirs->error, ours->error, is_too_far_off(r, ours, theirs) ? " WRONG" : "");
    fflush(stdout);
}

static int64_t tasks_of_a_run(const arena *a, const row *r)
{
    gpu_peer.copy(a->C, a->A, (int64_t)r->m * r->n / 2);
    const int64_t before = tg_count(NULL, TG_TASKS_ON_GPU);
    run_ours(a, r);
    return tg_count(NULL, TG_TASKS_ON_GPU) - before;
}

/* Returns whether our result was right. */
static bool run_row(const arena *a, const row *r)
{
    prepare(a, r);
    must(tg_set(NULL, "math", r->math));
    side ours = {0}, theirs = {0};
    const int64_t tasks = tasks_of_a_run(a, r);
    take_turn(a, r, run_theirs, &theirs, 0);
    int rounds = 0;
    for (const double start = seconds();
         rounds < rounds_within_cap(LEAST_ROUNDS) ||
         (rounds < rounds_within_cap(MOST_ROUNDS) && (rounds % 2 == 0 || seconds() - start < ENOUGH_SECONDS));
         rounds++) {
        take_turn(a, r, run_theirs, &theirs, rounds);
        take_turn(a, r, run_ours, &ours, rounds);
    }
    print_row(r, &ours, &theirs, rounds, tasks);
    return !is_too_far_off(r, &ours, &theirs);
}

static bool run_table(void)
{
    enum { ARRAYS = 7 };
    const int64_t size = (int64_t)ORDER * ORDER;
    double *memory = gpu_peer.allocate(ARRAYS * size + ORDER);
    arena a = {.pivots = (int *)(memory + ARRAYS * size)};
    double **const arrays[ARRAYS] = {&a.A, &a.B, &a.C, &a.exact_A, &a.exact_B, &a.expected, &a.spare};
    for (int i = 0; i < ARRAYS; i++)
        *arrays[i] = memory + i * size;
    bool are_right = true;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        are_right &= run_row(&a, &table[i]);
    gpu_peer.release(memory);
    return are_right;
}

int run_math(char **arguments)
{
    for (; *arguments; arguments++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*arguments, name);
        if (!value)
            give_up("math takes only options, such as rounds=3 or tile=4096");
        set_option(name, value);
    }
    require_gpu();
    puts(
        "| Work | Type | Math | Peer | Peer, ms | Ours, ms | Ratio | Target | TFLOP/s | Tasks | Peer's error | Ours |\n"
        "|---|---|---|---|--:|--:|--:|---|--:|--:|--:|--:|");
    const bool are_right = run_table();
    printf("\n%s\n", device(1)->name);
    return !are_right;
}
