/* libtegula-lapack, in what LAPACK's own tests leave out. It reads its settings once, so each test has a process. */
#include "tests/compat/drop_in.h"
#include "tests/promises/shortage.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 40, ROOM = 8 * N * N, RESULTS_LOST = 1010 };

static const char *const *taking_all(bool on_gpu)
{
    static const char *const environments[][5] = {
        {"TEGULA_COMPAT_MIN_SIZE=0", "TEGULA_TILE=12", "TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES="},
        {"TEGULA_COMPAT_MIN_SIZE=0", "TEGULA_TILE=12", "TEGULA_CORES=0"}};
    return environments[on_gpu];
}

/* Where there is a GPU the suite runs twice, and one run keeps to the GPU alone. */
#define CONTINUE_WHERE_PLACED() CONTINUE_IN_FRESH_PROCESS(taking_all(!is_fresh_process && may_use_gpu()))

static struct {
    int count, number;
    char name[8];
} raised;

void xerbla_(const char *name, const int *number, size_t length);
void xerbla_(const char *name, const int *number, size_t length)
{
    raised.count++;
    raised.number = *number;
    (void)snprintf(raised.name, sizeof raised.name, "%.*s", (int)length, name);
}

static void *workspace(void)
{
    return scratch(ROOM * sizeof(tg_scalar));
}

static bool has_nan(dense A)
{
    bool found = false;
    FOR_EACH_ELEMENT (A, i, j)
        found |= isnan(creal(AT(A, i, j)));
    return found;
}

typedef struct {
    dense a, b;
    double *A, *B;
    int *pivots, info;
} linear_system;

static linear_system system_of(dense a)
{
    const dense b = random_dense(TG_DOUBLE, a.rows, 1);
    return (linear_system){a, b, array_of(TG_DOUBLE, a), array_of(TG_DOUBLE, b), scratch(sizeof(int64_t) * a.rows), -1};
}

#define GESV_WORDS(s, n) WORDS(INT(n), INT(1), (s)->A, INT(n), (s)->pivots, (s)->B, INT(n), &(s)->info)

static bool solve(linear_system *s)
{
    return call_fortran(OURS, TG_DOUBLE, "?gesv_", GESV_WORDS(s, (int)s->a.rows));
}

static void assert_solved(const linear_system *s)
{
    ck_assert_int_eq(s->info, 0);
    const dense x = dense_of(TG_DOUBLE, s->B, s->a.rows, 1);
    assert_close(product(s->a, x), s->b, one_norm(s->a) * one_norm(x), s->a.rows, TG_DOUBLE);
}

static void check_failed_factorizations(void)
{
    const dense singular = random_dense(TG_DOUBLE, N, N), indefinite = well_conditioned(TG_DOUBLE, N);
    for (int i = 0; i < N; i++)
        AT(singular, i, 29) = 0;
    linear_system s = system_of(singular);
    ck_assert(solve(&s));
    ck_assert_int_eq(s.info, 30);
    assert_equal(dense_of(TG_DOUBLE, s.B, N, 1), s.b);

    AT(indefinite, 17, 17) = -1;
    s = system_of(indefinite);
    ck_assert(call_fortran(OURS, TG_DOUBLE, "?posv_", WORDS("u", INT(N), INT(1), s.A, INT(N), s.B, INT(N), &s.info)));
    ck_assert_int_eq(s.info, 18);
    assert_equal(dense_of(TG_DOUBLE, s.B, N, 1), s.b);

    s = system_of(random_hermitian(TG_DOUBLE, N, 1));
    ck_assert(call_fortran(OURS, TG_DOUBLE, "?sygvd_",
                           WORDS(INT(1), "V", "L", INT(N), s.A, INT(N), array_of(TG_DOUBLE, indefinite), INT(N), s.B,
                                 workspace(), INT(ROOM), workspace(), INT(ROOM), &s.info)));
    ck_assert_int_eq(s.info, N + 18);
    assert_equal(dense_of(TG_DOUBLE, s.A, N, N), s.a);
}

static void check_singular_inverses(void)
{
    const dense factors = well_conditioned(TG_DOUBLE, N);
    AT(factors, 21, 21) = 0;
    linear_system s = system_of(factors);
    for (int i = 0; i < N; i++)
        s.pivots[i] = i + 1;
    call_fortran(OURS, TG_DOUBLE, "?getri_", WORDS(INT(N), s.A, INT(N), s.pivots, workspace(), INT(ROOM), &s.info));
    ck_assert_int_eq(s.info, 22);
    s.info = -1;
    call_fortran(OURS, TG_DOUBLE, "?potri_", WORDS("L", INT(N), s.A, INT(N), &s.info));
    ck_assert_int_eq(s.info, 22);
    assert_equal(dense_of(TG_DOUBLE, s.A, N, N), factors);
}

static bool fit(linear_system *s)
{
    return call_fortran(
        OURS, TG_DOUBLE, "?gels_",
        WORDS("N", INT(N), INT(N / 2), INT(1), s->A, INT(N), s->B, INT(N), workspace(), INT(ROOM), &s->info));
}

static void check_dependent_columns(void)
{
    const dense a = random_dense(TG_DOUBLE, N, N / 2);
    for (int i = 0; i < N; i++)
        AT(a, i, 15) = AT(a, i, 2) * (1 + 0x1p-50 * (i % 3));
    linear_system s = system_of(a);
    ck_assert(fit(&s));
    ck_assert_int_eq(s.info, 0);
    ck_assert(!has_nan(dense_of(TG_DOUBLE, s.B, N / 2, 1)));

    for (int i = 0; i < N; i++)
        AT(a, i, 17) = 0;
    s = system_of(a);
    ck_assert(fit(&s));
    ck_assert_int_eq(s.info, 18);

    s = system_of(constant(N, N / 2, 0));
    ck_assert(!fit(&s));
    ck_assert_int_eq(s.info, 0);
    assert_equal(dense_of(TG_DOUBLE, s.B, N, 1), constant(N, 1, 0));
}

static void check_nan(void)
{
    const dense a = random_hermitian(TG_DOUBLE, N, 1);
    AT(a, 31, 14) = NAN;
    linear_system s = system_of(a);
    ck_assert(solve(&s));
    ck_assert(s.info == 0 && has_nan(dense_of(TG_DOUBLE, s.B, N, 1)));

    s = system_of(a);
    ck_assert(call_fortran(OURS, TG_DOUBLE, "?geqrf_",
                           WORDS(INT(N), INT(N), s.A, INT(N), s.B, workspace(), INT(ROOM), &s.info)));
    ck_assert(s.info == 0 && isnan(s.A[14 * N + 14]));

    for (int has_vectors = 0; has_vectors < 2; has_vectors++) {
        s = system_of(a);
        ck_assert(!call_fortran(OURS, TG_DOUBLE, "?syevd_",
                                WORDS(has_vectors ? "V" : "N", "L", INT(N), s.A, INT(N), s.B, workspace(), INT(ROOM),
                                      workspace(), INT(ROOM), &s.info)));
        ck_assert(s.info > 0 || has_nan(dense_of(TG_DOUBLE, s.B, N, 1)));
    }
    s = system_of(a);
    ck_assert(!call_fortran(OURS, TG_DOUBLE, "?gesdd_",
                            WORDS("N", INT(N), INT(N), s.A, INT(N), s.B, NULL, INT(1), NULL, INT(1), workspace(),
                                  INT(ROOM), workspace(), &s.info)));
    ck_assert(s.info != 0 || has_nan(dense_of(TG_DOUBLE, s.B, N, 1)));
}

static void check_foreign_pivots(void)
{
    linear_system ours = system_of(well_conditioned(TG_DOUBLE, N)), theirs = system_of(ours.a);
    memcpy(theirs.B, ours.B, N * sizeof(double));
    for (int i = 0; i < N; i++)
        ours.pivots[i] = 1 + (int)random_below(N);
    for (provider from = THEIRS; from <= OURS; from++) {
        linear_system *s = from == OURS ? &ours : &theirs;
        ck_assert(!call_fortran(from, TG_DOUBLE, "?getrs_",
                                WORDS("N", INT(N), INT(1), s->A, INT(N), ours.pivots, s->B, INT(N), &s->info)));
    }
    assert_equal(dense_of(TG_DOUBLE, ours.B, N, 1), dense_of(TG_DOUBLE, theirs.B, N, 1));
}

static void check_workspace(void)
{
    linear_system s = system_of(random_dense(TG_DOUBLE, N, N));
    double *work = workspace(), optimal = 0;
#define GEQRF(from, array, length) \
    call_fortran(from, TG_DOUBLE, "?geqrf_", WORDS(INT(N), INT(N), s.A, INT(N), s.B, array, INT(length), &s.info))
    GEQRF(THEIRS, &optimal, -1);
    ck_assert(!GEQRF(OURS, work, -1) && s.info == 0 && work[0] == optimal);
    raised.count = 0;
    ck_assert(!GEQRF(OURS, work, N - 1) && s.info == -7 && raised.count == 1 && raised.number == 7);
    assert_equal(dense_of(TG_DOUBLE, s.A, N, N), s.a);
    work[0] = 0;
    ck_assert(GEQRF(OURS, work, N) && s.info == 0 && work[0] == optimal && raised.count == 1);
}

static void check_wide_integers(void)
{
    for (const char *const *pattern = STRINGS("?gesv_64_", "scipy_?gesv_64_"); *pattern; pattern++) {
        linear_system wide = system_of(random_dense(TG_DOUBLE, N, N)), narrow = system_of(wide.a);
        const int64_t n = N, one = 1;
        int64_t info = -1;
        ck_assert(call_fortran(OURS, TG_DOUBLE, *pattern, WORDS(&n, &one, wide.A, &n, wide.pivots, wide.B, &n, &info)));
        ck_assert_int_eq(info, 0);
        wide.info = 0;
        assert_solved(&wide);
        call_fortran(THEIRS, TG_DOUBLE, "?gesv_", GESV_WORDS(&narrow, N));
        assert_equal(dense_of(TG_INT64, wide.pivots, N, 1), dense_of(TG_INT32, narrow.pivots, N, 1));
    }
}

START_TEST(the_conventions_of_lapack_hold)
{
    CONTINUE_WHERE_PLACED();
    static void (*const checks[])(void) = {
        check_failed_factorizations, check_singular_inverses, check_dependent_columns, check_nan,
        check_foreign_pivots,        check_workspace,         check_wide_integers};
    for (int c = 0; c < COUNT(checks); c++) {
        describe("check %d", c);
        checks[c]();
    }
}
END_TEST

static void *gesv;

static void *solve_on_thread(void *s)
{
    call_with_words(gesv, GESV_WORDS((linear_system *)s, N));
    return NULL;
}

START_TEST(threads_and_children_of_the_program_get_their_results)
{
    CONTINUE_WHERE_PLACED();
    enum { THREADS = 6 };
    gesv = fortran_symbol(OURS, TG_DOUBLE, "?gesv_");
    pthread_t threads[THREADS];
    linear_system systems[THREADS];
    for (int t = 0; t < THREADS; t++) {
        systems[t] = system_of(random_dense(TG_DOUBLE, N, N));
        ck_assert_int_eq(pthread_create(&threads[t], NULL, solve_on_thread, &systems[t]), 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    for (int t = 0; t < THREADS; t++)
        assert_solved(&systems[t]);

    linear_system in_child = system_of(systems[0].a);
    memcpy(in_child.B, array_of(TG_DOUBLE, systems[0].b), N * sizeof(double));
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        solve_on_thread(&in_child);
        _exit(in_child.info != 0 || !(fabs(in_child.B[0] / systems[0].B[0] - 1) < 1e-8));
    }
    int status = -1;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST

START_TEST(a_program_may_trap_floating_point_exceptions)
{
    CONTINUE_WHERE_PLACED();
    const int trapped = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    linear_system regular = system_of(random_dense(TG_DOUBLE, N, N)), indefinite = system_of(constant(N, N, -1));
    fortran_symbol(OURS, TG_DOUBLE, "?gesv_");
    const bool can_trap = feenableexcept(trapped) != -1;
    ck_assert(solve(&regular));
    ck_assert(call_fortran(OURS, TG_DOUBLE, "?potrf_", WORDS("L", INT(N), indefinite.A, INT(N), &indefinite.info)));
    ck_assert(!can_trap || fedisableexcept(trapped) == trapped);
    assert_solved(&regular);
    ck_assert_int_eq(indefinite.info, 1);
}
END_TEST

START_TEST(a_lack_of_memory_never_gives_a_wrong_result)
{
    CONTINUE_IN_FRESH_PROCESS(taking_all(false));
    gesv = fortran_symbol(OURS, TG_DOUBLE, "?gesv_");
    linear_system s = system_of(random_dense(TG_DOUBLE, N, N));
    ck_assert(solve(&s));
    begin_sweep(ON_ANY_THREAD);
    bool has_failed = true;
    for (int trial = 0; has_failed; trial++) {
        describe("trial %d", trial);
        s = system_of(s.a);
        raised.count = 0;
        begin_trial();
        solve_on_thread(&s);
        has_failed = end_trial();
        ck_assert_int_eq(raised.count, s.info != 0);
        if (s.info == 0) {
            assert_solved(&s);
            continue;
        }
        ck_assert(s.info == -RESULTS_LOST && raised.number == RESULTS_LOST && isnan(s.B[0]) && isnan(s.A[N * N - 1]));
        ck_assert_str_eq(raised.name, "DGESV");
    }
}
END_TEST

/* The workers start first, on a small problem, since they take addresses too. */
START_TEST(a_program_that_fills_its_memory_goes_on_working)
{
    enum { ORDER = 700, LENGTH = 4 * ORDER * ORDER, SPARE_BYTES = 10 << 20 };
    CONTINUE_IN_FRESH_PROCESS(
        STRINGS("TEGULA_COMPAT_MIN_SIZE=0", "TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES=", "OPENBLAS_NUM_THREADS=1"));
    linear_system small = system_of(random_dense(TG_DOUBLE, N, N)), s = system_of(identity(ORDER));
    ck_assert(solve(&small));
    double *work = scratch(LENGTH * sizeof *work);
    const void *const *words =
        WORDS("N", "L", INT(ORDER), s.A, INT(ORDER), s.B, work, INT(LENGTH), s.pivots, INT(ORDER), &s.info);
    call_fortran(THEIRS, TG_DOUBLE, "?syevd_", words);
    ck_assert(call_fortran(OURS, TG_DOUBLE, "?syevd_", words));
    memcpy(s.A, array_of(TG_DOUBLE, s.a), sizeof *s.A * ORDER * ORDER);

    char pages[32] = "";
    FILE *usage = fopen("/proc/self/statm", "re");
    ck_assert(usage && fgets(pages, sizeof pages, usage) && fclose(usage) == 0);
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    const struct rlimit tight = {strtoull(pages, NULL, 10) * (rlim_t)getpagesize() + SPARE_BYTES, limit.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
    const bool was_taken = call_fortran(OURS, TG_DOUBLE, "?syevd_", words);
    setrlimit(RLIMIT_AS, &limit);
    ck_assert(!was_taken && s.info == 0 && s.B[0] == 1 && s.B[ORDER - 1] == 1);
}
END_TEST

/* A preload puts all that the library is linked with in front of what the program loads later. */
START_TEST(the_library_brings_no_other_along)
{
    Dl_info found;
    ck_assert(dladdr(fortran_symbol(OURS, TG_DOUBLE, "?gesv_"), &found));
    void *library = dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    ck_assert_ptr_nonnull(dlsym(library, "dgemm_"));
    for (const char *const *name = STRINGS("tg_gemm", "MPI_Init", "cblas_dgemm", "xerbla_", "ncclGetVersion"); *name;
         name++)
        ck_assert_msg(!dlsym(library, *name), "it brings %s", *name);
    dlclose(library);
}
END_TEST

START_TEST(small_problems_start_no_workers)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_COMPAT_MIN_SIZE"));
    linear_system s = system_of(random_dense(TG_DOUBLE, N, N));
    ck_assert(!solve(&s));
    assert_solved(&s);
    assert_ok(tg_set(NULL, "cores", "1"));
}
END_TEST

START_TEST(the_variable_sets_the_least_size)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_COMPAT_MIN_SIZE=40", "TEGULA_GPUS=0", "CUDA_VISIBLE_DEVICES="));
    for (int n = N - 1; n <= N; n++) {
        linear_system s = system_of(random_dense(TG_DOUBLE, n, n));
        ck_assert(solve(&s) == (n == N));
        assert_solved(&s);
    }
}
END_TEST

START_TEST(a_misspelt_variable_is_named_once)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_COMPAT_MIN_SIZE=0", "TEGULA_TILES=8"));
    FILE *errors = capture_stderr();
    for (int call = 0; call < 2; call++) {
        linear_system s = system_of(random_dense(TG_DOUBLE, N, N));
        ck_assert(!solve(&s));
        assert_solved(&s);
    }
    const char *text = contents_of(errors);
    assert_contains(text, "libtegula-lapack passes all calls on");
    assert_contains(text, "TEGULA_TILES");
    ck_assert_ptr_eq(strchr(text, '\n'), strrchr(text, '\n'));
}
END_TEST

Suite *lapack_suite(void)
{
    Suite *suite = suite_create("lapack");
    add_test(suite, the_conventions_of_lapack_hold);
    add_test(suite, threads_and_children_of_the_program_get_their_results);
    add_test(suite, a_program_may_trap_floating_point_exceptions);
    add_test(suite, a_lack_of_memory_never_gives_a_wrong_result);
    add_test(suite, a_program_that_fills_its_memory_goes_on_working);
    add_test(suite, the_library_brings_no_other_along);
    add_test(suite, small_problems_start_no_workers);
    add_test(suite, the_variable_sets_the_least_size);
    add_test(suite, a_misspelt_variable_is_named_once);
    return suite;
}
