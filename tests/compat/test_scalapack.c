/* libtegula-scalapack, in what ScaLAPACK's own tests leave out: blocks inside larger arrays that start on any rank,
 * grids in either order, and factors that pass between the two libraries. */
#include "tests/compat/drop_in.h"
#include "tests/support/ranks.h"

int Csys2blacs_handle(MPI_Comm comm);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);

/* The problem lies at (TOP, LEFT) of an array of SIDE x SIDE, which ScaLAPACK wants to be the corner of a block. */
enum { BLOCK = 5, N = 23, WIDTH = 7, TOP = 2 * BLOCK, LEFT = BLOCK, SIDE = 50, ROOM = 20000, ORDERS = 2 };

static tg_type type;
static struct {
    int context, rows, cols, row, col;
} blacs;

typedef struct {
    void *data;
    int descriptor[9];
} array;

#define BLOCK_AT(a, row, col) (a).data, INT((row) + 1), INT((col) + 1), (a).descriptor
#define PROBLEM(a) BLOCK_AT(a, TOP, LEFT)
#define WORK scratch(ROOM * sizeof(tg_scalar)), INT(ROOM)

static void leave_blacs(void *unused)
{
    (void)unused;
    Cblacs_gridexit(blacs.context);
}

static void enter_blacs(int variant)
{
    type = (tg_type)(variant / ORDERS);
    describe("%s, order %d", name_of(type), variant % ORDERS);
    blacs.context = Csys2blacs_handle(MPI_COMM_WORLD);
    Cblacs_gridinit(&blacs.context, variant % ORDERS ? "Col" : "Row", this_launch->rows, this_launch->cols);
    Cblacs_gridinfo(blacs.context, &blacs.rows, &blacs.cols, &blacs.row, &blacs.col);
    at_test_end(leave_blacs, NULL);
}

/* Negative for another rank's element. The first block is on the last rank. */
static int64_t place_of(int64_t i, int64_t j)
{
    const bool is_own = (i / BLOCK + blacs.rows - 1) % blacs.rows == blacs.row &&
                        (j / BLOCK + blacs.cols - 1) % blacs.cols == blacs.col;
    return is_own ? i / BLOCK / blacs.rows * BLOCK + i % BLOCK + (j / BLOCK / blacs.cols * BLOCK + j % BLOCK) * SIDE
                  : -1;
}

static array dealt(dense whole)
{
    const array a = {scratch(size_of(type) * SIDE * SIDE),
                     {1, blacs.context, SIDE, SIDE, BLOCK, BLOCK, blacs.rows - 1, blacs.cols - 1, SIDE}};
    FOR_EACH_ELEMENT (whole, i, j)
        if (place_of(i, j) >= 0)
            store(type, a.data, place_of(i, j), AT(whole, i, j));
    return a;
}

static dense collected(array a)
{
    const dense whole = constant(SIDE, SIDE, 0);
    FOR_EACH_ELEMENT (whole, i, j)
        if (place_of(i, j) >= 0)
            AT(whole, i, j) = load(type, a.data, place_of(i, j));
    MPI_Allreduce(MPI_IN_PLACE, whole.values, 2 * SIDE * SIDE, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return whole;
}

static dense surrounded(dense problem)
{
    const dense whole = random_dense(type, SIDE, SIDE);
    FOR_EACH_ELEMENT (problem, i, j)
        AT(whole, TOP + i, LEFT + j) = AT(problem, i, j);
    return rounded_to(type, whole);
}

static dense problem_in(dense whole, int rows, int cols)
{
    const dense problem = constant(rows, cols, 0);
    FOR_EACH_ELEMENT (problem, i, j)
        AT(problem, i, j) = AT(whole, TOP + i, LEFT + j);
    return problem;
}

static int info;

static void run(provider from, const char *if_real, const char *if_complex, const void *const words[])
{
    info = -1;
    ck_assert(call_fortran(from, type, is_complex(type) && if_complex ? if_complex : if_real, words) == (from == OURS));
}

/* All of the arrays, so also what lies outside the problem. */
static void assert_alike(const array results[2])
{
    const dense expected = collected(results[THEIRS]);
    assert_close(collected(results[OURS]), expected, one_norm(expected), N, type);
}

/* Well conditioned, but each pivot needs a swap. */
static dense upside_down(void)
{
    const dense a = well_conditioned(type, N), flipped = constant(N, N, 0);
    FOR_EACH_ELEMENT (a, i, j)
        AT(flipped, N - 1 - i, j) = AT(a, i, j);
    return flipped;
}

START_TEST(solvers_agree_with_b_in_the_array_of_a)
{
    enter_blacs(_i);
    const dense general = surrounded(upside_down()), definite = surrounded(well_conditioned(type, N));
    array lu[2], cholesky[2];
    int pivots[2][SIDE + BLOCK] = {{0}};
    for (provider from = THEIRS; from <= OURS; from++) {
        lu[from] = dealt(general), cholesky[from] = dealt(definite);
        run(from, "p?gesv_", NULL,
            WORDS(INT(N), INT(WIDTH), PROBLEM(lu[from]), pivots[from], BLOCK_AT(lu[from], TOP, LEFT + N), &info));
        ck_assert_int_eq(info, 0);
        run(from, "p?posv_", NULL,
            WORDS("L", INT(N), INT(WIDTH), PROBLEM(cholesky[from]), BLOCK_AT(cholesky[from], TOP, LEFT + N), &info));
        ck_assert_int_eq(info, 0);
    }
    assert_alike(lu);
    assert_alike(cholesky);
    for (int i = TOP; i < TOP + N; i++)
        if ((i / BLOCK + blacs.rows - 1) % blacs.rows == blacs.row) {
            const int local = i / BLOCK / blacs.rows * BLOCK + i % BLOCK;
            ck_assert_int_eq(pivots[OURS][local], pivots[THEIRS][local]);
        }
}
END_TEST

START_TEST(each_library_solves_with_the_others_lu)
{
    enter_blacs(_i);
    const dense a = surrounded(upside_down()), b = random_dense(type, SIDE, SIDE);
    array solutions[2];
    for (provider from = THEIRS; from <= OURS; from++) {
        const array A = dealt(a);
        int pivots[SIDE + BLOCK] = {0};
        solutions[from] = dealt(b);
        run(!from, "p?getrf_", NULL, WORDS(INT(N), INT(N), PROBLEM(A), pivots, &info));
        run(from, "p?getrs_", NULL,
            WORDS("C", INT(N), INT(WIDTH), PROBLEM(A), pivots, PROBLEM(solutions[from]), &info));
        ck_assert_int_eq(info, 0);
    }
    assert_alike(solutions);
}
END_TEST

START_TEST(each_library_makes_q_from_the_others_qr)
{
    enter_blacs(_i);
    enum { K = N - 6 };
    const dense a = surrounded(random_dense(type, N, K)), given = problem_in(a, N, K);
    for (provider from = THEIRS; from <= OURS; from++) {
        const array A = dealt(a);
        void *tau = scratch(SIDE * size_of(type));
        run(!from, "p?geqrf_", NULL, WORDS(INT(N), INT(K), PROBLEM(A), tau, WORK, &info));
        const dense R = problem_in(collected(A), N, K);
        FOR_EACH_ELEMENT (R, i, j)
            AT(R, i, j) = i > j ? 0 : AT(R, i, j);
        run(from, "p?orgqr_", "p?ungqr_", WORDS(INT(N), INT(N), INT(K), PROBLEM(A), tau, WORK, &info));
        ck_assert_int_eq(info, 0);
        const dense Q = problem_in(collected(A), N, N);
        assert_close(product(Q, R), given, one_norm(given), N, type);
        assert_close(product(adjoint_of(Q), Q), identity(N), 1, N, type);
    }
}
END_TEST

START_TEST(an_svd_gives_back_its_matrix)
{
    enter_blacs(_i);
    const dense a = surrounded(random_dense(type, N, WIDTH)), given = problem_in(a, N, WIDTH);
    const array A = dealt(a), U = dealt(a), VH = dealt(a);
    const tg_type real = is_complex(type) ? type - TG_COMPLEX_FLOAT : type;
    void *s = scratch(WIDTH * sizeof(double)), *after_work = is_complex(type) ? scratch(ROOM) : &info;
    run(OURS, "p?gesvd_", NULL,
        WORDS("V", "V", INT(N), INT(WIDTH), PROBLEM(A), s, PROBLEM(U), PROBLEM(VH), WORK, after_work, &info));
    ck_assert_int_eq(info, 0);
    const dense left = problem_in(collected(U), N, WIDTH);
    FOR_EACH_ELEMENT (left, i, j)
        AT(left, i, j) *= load(real, s, j);
    assert_close(product(left, problem_in(collected(VH), WIDTH, WIDTH)), given, one_norm(given), N, type);
}
END_TEST

START_TEST(every_rank_learns_the_failing_column)
{
    enter_blacs(ORDERS * TG_DOUBLE);
    const dense a = well_conditioned(type, N);
    for (int i = 0; i < N; i++)
        AT(a, i, 12) = AT(a, 12, i) = 0;
    const dense whole = surrounded(a);
    const array A = dealt(whole), S = dealt(whole), B = dealt(whole);
    int pivots[SIDE + BLOCK];
    run(OURS, "p?gesv_", NULL, WORDS(INT(N), INT(WIDTH), PROBLEM(A), pivots, PROBLEM(B), &info));
    ck_assert_int_eq(info, 13);
    run(OURS, "p?posv_", NULL, WORDS("U", INT(N), INT(WIDTH), PROBLEM(S), PROBLEM(B), &info));
    ck_assert_int_eq(info, 13);
    assert_equal(collected(B), whole);
}
END_TEST

static int errors_raised;

void pxerbla_(const int *context_number, const char *name, const int *number, size_t length);
void pxerbla_(const int *context_number, const char *name, const int *number, size_t length)
{
    (void)context_number, (void)name, (void)number, (void)length;
    errors_raised++;
}

START_TEST(a_fault_on_one_rank_goes_to_scalapack_on_all)
{
    enter_blacs(ORDERS * TG_DOUBLE);
    const dense whole = surrounded(well_conditioned(type, N));
    array A = dealt(whole);
    double *tau = scratch(SIDE * sizeof *tau), *work = scratch(ROOM * sizeof *work);
    errors_raised = 0;
    ck_assert(!call_fortran(OURS, type, "p?geqrf_",
                            WORDS(INT(N), INT(N), PROBLEM(A), tau, work, INT(own_rank == 1 ? 1 : ROOM), &info)));
    ck_assert(info == -9 && errors_raised == 1);
    ck_assert(!call_fortran(OURS, type, "p?geqrf_",
                            WORDS(INT(N), INT(N), PROBLEM(A), tau, work, INT(own_rank == 1 ? -1 : ROOM), &info)));
    ck_assert(info == -9 && errors_raised == 2);
    A.descriptor[8] = own_rank == 1 ? 1 : SIDE;
    ck_assert(!call_fortran(OURS, type, "p?potrf_", WORDS("L", INT(N), PROBLEM(A), &info)));
    ck_assert(info == -609 && errors_raised == 3);
    assert_equal(collected(A), whole);
}
END_TEST

Suite *scalapack_suite(void)
{
    Suite *suite = suite_create("scalapack");
    add_loop_test(suite, solvers_agree_with_b_in_the_array_of_a, TYPE_COUNT * ORDERS);
    add_loop_test(suite, each_library_solves_with_the_others_lu, TYPE_COUNT * ORDERS);
    add_loop_test(suite, each_library_makes_q_from_the_others_qr, TYPE_COUNT * ORDERS);
    add_loop_test(suite, an_svd_gives_back_its_matrix, TYPE_COUNT * ORDERS);
    add_test(suite, every_rank_learns_the_failing_column);
    add_test(suite, a_fault_on_one_rank_goes_to_scalapack_on_all);
    return suite;
}
