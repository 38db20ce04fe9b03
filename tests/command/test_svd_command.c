/* tegula svd, tegula polar, and tegula solve --method svd. */
#include "tests/polar/singular.h"
#include "tests/support/json.h"
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"

#include <stdlib.h>
#include <string.h>

static const char *new_path(const char *name)
{
    return scratch_text("%s/%s", scratch_folder(), name);
}

START_TEST(svd_lists_the_values)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *report = output_of(CPU_ONLY "tegula svd indefinite.mtx");
    assert_contains(report, "of 2 x 2, double");
    char *second = NULL;
    const double first = strtod(strstr(report, "singular values:\n") + strlen("singular values:\n"), &second);
    ck_assert_double_eq_tol(first, (sqrt(17) + 1) / 2, 1e-14);
    ck_assert_double_eq_tol(strtod(second, NULL), (sqrt(17) - 1) / 2, 1e-14);
    ck_assert_ptr_null(strstr(report, "orthogonality"));
    report = output_of(CPU_ONLY "tegula svd tall.mtx -o s.mtx --left u.mtx");
    ck_assert_double_eq_tol(number_after(report, "largest:"), sqrt(14), 1e-14);
    ck_assert_double_lt(number_after(report, "orthogonality:"), 1e-15);
    ck_assert_ptr_null(strstr(report, "singular values:"));
    ck_assert_ptr_null(strstr(report, "residual"));
    assert_contains(output_of(CPU_ONLY "tegula svd no_columns.mtx --left u.npy --right v.npy --full"), "2 x 0");
    assert_contains(output_of(CPU_ONLY "tegula polar no_columns.mtx -o u.npy --hermitian h.npy"), "2 x 0");
}
END_TEST

START_TEST(svd_and_polar_report_in_json)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const double largest = (9 + sqrt(17)) / 2;
    const json *svd = parse_json(output_of(CPU_ONLY "tegula svd hermitian.mtx --left u.mtx --right v.mtx --json"));
    ck_assert_double_eq_tol(member(svd, "singular_values")->first->number, largest, 1e-14);
    ck_assert_double_eq_tol(number_in(svd, "condition"), largest / (9 - largest), 1e-4);
    const json *polar = parse_json(output_of(CPU_ONLY "tegula polar hermitian.mtx --hermitian h.mtx --json"));
    ck_assert_double_eq_tol(number_in(polar, "norm"), 7, 1e-4);
    ck_assert_int_ge(integer_in(polar, "iterations"), 2);
    for (int i = 0; i < 2; i++) {
        ck_assert_str_eq(text_in(i ? svd : polar, "type"), "complex double");
        ck_assert_double_lt(number_in(i ? svd : polar, "residual"), 1e-14);
        ck_assert_double_lt(number_in(i ? svd : polar, "orthogonality"), 1e-14);
    }
}
END_TEST

static const struct {
    shaping kind;
    tg_type type;
    int64_t m, n;
    bool is_full;
} written[] = {{ZEROS_AND_REPEATS, TG_COMPLEX_DOUBLE, 40, 70, true},
               {HUGE_ELEMENTS, TG_DOUBLE, 70, 40, true},
               {TINY_ELEMENTS, TG_DOUBLE, 40, 70, false},
               {ONLY_ZEROS, TG_FLOAT, 9, 5, false}};

START_TEST(what_is_written_is_the_decomposition)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const tg_type type = written[_i].type;
    const dense a = shaped(written[_i].kind, type, written[_i].m, written[_i].n);
    const char *A = saved(type, a), *s = new_path("s.npy"), *U = new_path("u.npy"), *R = new_path("r.npy");
    const char *report = output_of(scratch_text(CPU_ONLY "tegula svd %s -o %s --left %s --right %s %s", A, s, U, R,
                                                written[_i].is_full ? "--full" : ""));
    const dense_svd found = {dense_in_file(U), dense_in_file(s), dense_in_file(R)};
    assert_svd(type, a, found);
    ck_assert_int_eq(found.U.cols, written[_i].is_full ? a.rows : found.s.rows);
    ck_assert_int_eq(found.VH.rows, written[_i].is_full ? a.cols : found.s.rows);
    for (int i = 0; i < 2; i++) {
        ck_assert_double_lt(number_after(report, "residual:"), 200 * unit_roundoff(type));
        ck_assert_double_lt(number_after(report, "orthogonality:"), 200 * unit_roundoff(type));
        report = i ? NULL : output_of(scratch_text(CPU_ONLY "tegula polar %s -o %s --hermitian %s", A, U, R));
    }
    assert_polar(type, a, dense_in_file(U), dense_in_file(R));
}
END_TEST

START_TEST(the_checks_see_errors)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *words[] = {"svd --left u.npy --right v.npy", "polar --hermitian h.npy"};
    const char *A = saved(TG_DOUBLE, shaped(RANDOM_ELEMENTS, TG_DOUBLE, 40, 50));
    const char *report = output_of(scratch_text(CPU_ONLY "tegula %s %s --type s", words[_i], A));
    ck_assert_double_gt(number_after(report, "residual:"), 1e-8);
    ck_assert_double_gt(number_after(report, "orthogonality:"), 1e-8);
}
END_TEST

static const struct {
    const char *words;
    int status;
    const char *message;
} failures[] = {
    {"svd", 2, "svd needs the file A"},
    {"polar", 2, "polar needs the file A"},
    {"svd nan.mtx", 2, "nan.mtx: element (1, 2) is nan, not a finite number"},
    {"polar inf.mtx", 2, "not a finite number"},
    {"polar hermitian.mtx --type d", 2, "use --type z"},
    {"svd huge.mtx --type s", 2, "too large for float"},
    {"svd a.mtx --full", 2, "--full needs --left or --right"},
    {"svd a.mtx --left a.mtx", 2, "would replace the input"},
    {"svd a.mtx --right v.txt", 2, "must end in .mtx"},
    {"svd a.mtx --left u.mtx --right ./u.mtx", 2, "--left and --right name the same file"},
    {"polar a.mtx --hermitian old.mtx", 2, "--output and --hermitian name the same file"},
    {"svd overflowing.mtx", 1, "the largest singular value overflows double"},
    {"polar growing.mtx --hermitian h.mtx", 1, "H overflows double"},
    {"solve tiny.mtx huge.mtx --method svd", 1, "the solution overflows double"},
};

START_TEST(they_fail_clearly_and_write_nothing)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_fails_and_writes_nothing(scratch_text("%s -o old.mtx", failures[_i].words), failures[_i].status,
                                    failures[_i].message);
}
END_TEST

START_TEST(an_iteration_that_is_cut_short_fails)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result = shell(CPU_ONLY "TEGULA_MAX_ITERATIONS=1 tegula polar badly_scaled.mtx");
    assert_contains(result.err, "the iteration reached its bound");
    ck_assert_int_eq(result.status, 1);
}
END_TEST

/* A = u v^T has the solution v (u^T b) / (|u| |v|)^2, which scaling its rows or columns would change. */
START_TEST(solve_by_svd_finds_the_shortest_best_fit)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const int64_t m = 3 + _i, n = 4;
    const dense a = constant(m, n, 0), b = constant(m, 1, 1);
    FOR_EACH_ELEMENT (a, i, j)
        AT(a, i, j) = ldexp(1, (int)(i + 2 * j) + 900);
    const char *X = new_path("x.npy");
    const json *report = parse_json(output_of(scratch_text(CPU_ONLY "tegula solve %s %s --method svd -o %s --json",
                                                           saved(TG_DOUBLE, a), saved(TG_DOUBLE, b), X)));
    ck_assert_str_eq(text_in(report, "method"), "svd");
    ck_assert_int_eq(integer_in(report, "rank"), 1);
    ck_assert_double_eq(number_in(report, "condition"), 1);
    const double sum = ldexp(1, (int)m) - 1, of_u = (ldexp(1, 2 * (int)m) - 1) / 3, of_v = 1 + 16 + 256 + 4096;
    const dense x = dense_in_file(X);
    for (int j = 0; j < n; j++)
        ck_assert_double_eq_tol(ldexp(creal(x.values[j]), 900), ldexp(sum / of_u / of_v, 2 * j), 1e-15);
    ck_assert_double_eq_tol(number_in(report, "residual_norm"), sqrt((double)m - sum * sum / of_u), 1e-4);
}
END_TEST

START_TEST(solve_by_svd_tells_the_rank)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_contains(output_of(CPU_ONLY "tegula solve singular.mtx --method svd"),
                    "svd, for least squares and then the least norm\nrank:           1\n");
    assert_contains(output_of(CPU_ONLY "tegula solve a.mtx b.mtx --method svd"), "svd\nrank:           2\n");
    assert_contains(output_of(CPU_ONLY "tegula solve empty.mtx --method svd"), "rank:           0\n");
    const char *zeros = saved(TG_FLOAT, constant(2, 3, 0));
    assert_contains(output_of(scratch_text(CPU_ONLY "tegula solve %s b.mtx --method svd", zeros)),
                    "rank:           0\n");
}
END_TEST

START_TEST(collected_matrices_are_taken_apart)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    const char *setting = setting_for(_i), *s = new_path("s.mtx"), *U = new_path("u.npy"), *R = new_path("r.npy");
    if (!setting)
        SKIP("there is no GPU, or no MPI");
    const dense a = collected_matrix("lund_a");
    output_of(scratch_text("%s tegula svd \"$MATRICES/lund_a.mtx\" -o %s --left %s --right %s", setting, s, U, R));
    assert_svd(TG_DOUBLE, a, (dense_svd){dense_in_file(U), dense_in_file(s), dense_in_file(R)});
    output_of(scratch_text("%s tegula polar \"$MATRICES/lund_a.mtx\" --type s -o %s --hermitian %s", setting, U, R));
    assert_polar(TG_FLOAT, a, dense_in_file(U), dense_in_file(R));
    const char *report = output_of(scratch_text("%s tegula solve \"$MATRICES/lund_a.mtx\" --method svd", setting));
    ck_assert_double_eq(number_after(report, "rank:"), (double)a.rows);
    ck_assert_double_lt(number_after(report, "backward error:"), 1e-13);
}
END_TEST

void add_svd_command_tests(Suite *command)
{
    add_test(command, svd_lists_the_values);
    add_test(command, svd_and_polar_report_in_json);
    add_loop_test(command, what_is_written_is_the_decomposition, COUNT(written));
    add_loop_test(command, the_checks_see_errors, 2);
    add_loop_test(command, they_fail_clearly_and_write_nothing, COUNT(failures));
    add_test(command, an_iteration_that_is_cut_short_fails);
    add_loop_test(command, solve_by_svd_finds_the_shortest_best_fit, 3);
    add_test(command, solve_by_svd_tells_the_rank);
    add_loop_test(command, collected_matrices_are_taken_apart, PLACES);
}
