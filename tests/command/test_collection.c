/* tegula solve on the matrices in TEGULA_TEST_MATRICES. */
#include "tests/command/least_squares.h"
#include "tests/support/shell.h"

#include <glob.h>
#include <string.h>

static const struct {
    const char *name, *type;
    int tile;
    double bound;
} definite[] = {
    {"bcsstk13", "d", 400, 1e-14}, {"494_bus", "d", 100, 1e-14}, {"lund_a", "d", 40, 1e-14}, {"lund_b", "d", 40, 1e-14},
    {"mhd1280b", "z", 300, 1e-14}, {"494_bus", "s", 100, 5e-6},  {"lund_b", "c", 40, 5e-6},
};

static const char *solve_definite(const char *settings, int index)
{
    const char *report = output_of(scratch_text("%s tegula solve \"$MATRICES/%s.mtx\" --type %s", settings,
                                                definite[index].name, definite[index].type));
    ck_assert_double_lt(number_after(report, "backward error:"), definite[index].bound);
    ck_assert_double_gt(number_after(report, "time:"), 0);
    return report;
}

START_TEST(solves_collected_matrices)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    ck_assert_double_gt(number_after(solve_definite(CPU_ONLY, _i), "devices:"), 0);
    const char *tiled = solve_definite(scratch_text(CPU_ONLY "TEGULA_TILE=%d", definite[_i].tile), _i);
    ck_assert_double_ge(number_after(tiled, "devices:"), 20);
}
END_TEST

START_TEST(solves_collected_matrices_on_a_gpu)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    SKIP_WITHOUT_GPU();
    const char *const settings[] = {"", "TEGULA_CORES=0", "TEGULA_CORES=0 TEGULA_TILE=300"};
    const int matrices[] = {0, 0, 4};
    const char *report = solve_definite(settings[_i], matrices[_i]);
    assert_contains(report, " GPU");
    if (*settings[_i])
        ck_assert_double_gt(number_after(report, "0 tasks on 0 CPU cores,"), 0);
}
END_TEST

START_TEST(a_singular_mass_matrix_fails_at_its_column)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    program_result result = shell("tegula solve \"$MATRICES/bcsstm13.mtx\" --method cholesky");
    assert_contains(result.err, "order 4 is not positive definite");
    ck_assert_int_eq(result.status, 1);
}
END_TEST

/* What is known of the collection. Any other file in the folder only has to solve or be called singular. */
static const struct {
    const char *file, *method;
    bool is_singular;
} known[] = {
    {"494_bus.mtx", "cholesky"}, {"bcsstk13.mtx", "cholesky"}, {"lund_a.mtx", "cholesky"},
    {"lund_b.mtx", "cholesky"},  {"mhd1280b.mtx", "cholesky"}, {"olm1000.mtx", "lu"},
    {"west0067.mtx", "lu"},      {"young1c.mtx", "lu"},        {"bcsstm13.mtx", "lu", true},
    {"karate.mtx", "lu", true},  {"Ragusa16.mtx", "lu", true},
};

static bool is_square(const char *path)
{
    tg_matrix A = {0};
    assert_ok(tg_read(context, &A, TG_DENSE, path));
    const bool square = A.rows == A.cols;
    assert_ok(tg_free(&A));
    return square;
}

static void assert_solves_or_is_singular(const char *settings, const char *path)
{
    const program_result result = shell(scratch_text("%s tegula solve '%s' --json", settings, path));
    const json *report = parse_json(result.out);
    ck_assert_int_eq(integer_in(report, "status"), result.status);
    const bool is_called_singular = strstr(result.err, "the matrix is singular") != NULL;
    if (result.status == 0)
        ck_assert_double_lt(number_in(report, "backward_error"), 1e-14);
    else
        ck_assert(result.status == 1 && is_called_singular);
    for (int k = 0; k < COUNT(known); k++) {
        if (strcmp(strrchr(path, '/') + 1, known[k].file) == 0) {
            ck_assert_str_eq(text_in(report, "method"), known[k].method);
            ck_assert(is_called_singular == known[k].is_singular);
        }
    }
}

static void free_paths(void *paths)
{
    globfree(paths);
}

static void solve_the_collection(const char *settings)
{
    glob_t *paths = scratch(sizeof *paths);
    ck_assert_int_eq(glob(scratch_text("%s/*.mtx", path_in_variable("TEGULA_TEST_MATRICES")), 0, NULL, paths), 0);
    at_test_end(free_paths, paths);
    int squares = 0;
    for (char **path = paths->gl_pathv; *path; path++) {
        if (is_square(*path)) {
            assert_solves_or_is_singular(settings, *path);
            squares++;
        }
    }
    ck_assert_int_gt(squares, 0);
}

START_TEST(every_square_matrix_solves_or_is_singular)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    solve_the_collection(CPU_ONLY);
}
END_TEST

START_TEST(every_square_matrix_solves_or_is_singular_on_a_gpu)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    SKIP_WITHOUT_GPU();
    solve_the_collection("TEGULA_CORES=0");
}
END_TEST

/* Without a file of its own, the right-hand side is A times ones. */
static const char *const rectangular[][2] = {{"well1850", "well1850_rhs1"}, {"lp_afiro"}, {"ash219"}};

static void solve_rectangular(const char *settings, int index)
{
    const char *folder = path_in_variable("TEGULA_TEST_MATRICES"), *b_name = rectangular[index][1];
    const char *a_path = scratch_text("%s/%s.mtx", folder, rectangular[index][0]);
    const char *b_path = b_name ? scratch_text("%s/%s.mtx", folder, b_name) : "";
    const char *x_path = scratch_text("%s/x.npy", scratch_folder());
    const json *report =
        parse_json(output_of(scratch_text("%s tegula solve %s %s --json -o %s", settings, a_path, b_path, x_path)));
    const dense A = dense_in_file(a_path), B = b_name ? dense_in_file(b_path) : product(A, constant(A.cols, 1, 1));
    assert_solved_as_by_lapack(report, TG_DOUBLE, A, B, x_path);
}

START_TEST(rectangular_matrices_agree_with_lapack)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    solve_rectangular(CPU_ONLY, _i);
}
END_TEST

START_TEST(rectangular_matrices_agree_with_lapack_on_a_gpu)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    SKIP_WITHOUT_GPU();
    solve_rectangular("TEGULA_CORES=0", _i);
}
END_TEST

#ifdef HAVE_MPI
START_TEST(least_squares_agree_with_lapack_on_a_grid)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    solve_rectangular(on_ranks(4, "TEGULA_TILE=200"), 0);
}
END_TEST

/* On a GPU too, where there is one: its ranks then share it. */
START_TEST(solves_a_collected_matrix_on_a_grid)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    assert_contains(solve_definite(on_ranks(4, ""), 0), "2 x 2 ranks, linked by MPI");
}
END_TEST

START_TEST(every_square_matrix_solves_or_is_singular_on_a_grid)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    solve_the_collection(scratch_text(CPU_ONLY "%s", on_ranks(2, "")));
}
END_TEST
#endif

Suite *collection_suite(void)
{
    Suite *suite = suite_create("collection");
    add_loop_test(suite, solves_collected_matrices, COUNT(definite));
    add_loop_test(suite, solves_collected_matrices_on_a_gpu, 3);
    add_test(suite, a_singular_mass_matrix_fails_at_its_column);
    add_test(suite, every_square_matrix_solves_or_is_singular);
    add_test(suite, every_square_matrix_solves_or_is_singular_on_a_gpu);
    add_loop_test(suite, rectangular_matrices_agree_with_lapack, COUNT(rectangular));
    add_loop_test(suite, rectangular_matrices_agree_with_lapack_on_a_gpu, COUNT(rectangular));
#ifdef HAVE_MPI
    add_test(suite, least_squares_agree_with_lapack_on_a_grid);
    add_test(suite, solves_a_collected_matrix_on_a_grid);
    add_test(suite, every_square_matrix_solves_or_is_singular_on_a_grid);
#endif
    return suite;
}
