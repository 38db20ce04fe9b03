/* The tegula command: its flags, reports, refusals and progress bar. */
#include "tests/command/least_squares.h"
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Writes a file of real numbers, given column by column. */
#define MAKE(file, shape, values) "printf '%s\\n' '" BANNER "array real general' '" shape "' " values " >" file "; "
#define WIDE MAKE("wide.mtx", "1 2", "3 4")
#define DEPENDENT_COLUMNS MAKE("d.mtx", "3 2", "1 2 3 .1 .2 .3")
#define DEPENDENT_ROWS MAKE("d.mtx", "2 3", "1 .1 2 .2 3 .3")
/* Its condition number is about a third of 1 / epsilon. */
#define BARELY_REGULAR MAKE("r.mtx", "2 2", "1 1 1 1.0000000000000027")
/* Wilkinson's matrix, whose last column doubles in each step of LU. */
#define GROWING                                                                                  \
    "awk 'BEGIN { print \"" BANNER "array real general\\n140 140\"; for (j = 1; j <= 140; j++) " \
    "for (i = 1; i <= 140; i++) print (i == j || j == 140) - (i > j) }' >g.mtx; "
/* Its inverse's elements double with each step from the diagonal. */
#define DOUBLING                                                                                 \
    "awk 'BEGIN { print \"" BANNER "array real general\\n200 200\"; for (j = 1; j <= 200; j++) " \
    "for (i = 1; i <= 200; i++) print (i == j) - (i < j) }' >r.mtx; "

static const char *const successes[][2] = {
    {"tegula --help",
     "tegula solve A [B] [-o X] [--method cholesky|lu|qr|svd] [--type s|d|c|z] [--grid PxQ] [--json]\n"},
    {"tegula solve a.mtx --grid 1x1", "method:         cholesky\n"},
    {"tegula solve --help", "-o, --output X"},
    {"tegula solve a.mtx", "2 x 2, 1 right-hand side, double\nmethod:         cholesky\nbackward error: 0.00e+00\n"},
    {"tegula solve a.mtx -o old.mtx && cat old.mtx", REAL "2 1\n1\n1\n"},
    {"tegula solve --method=cholesky a.mtx --output x.mtx -- b.mtx && cat x.mtx", REAL "2 2\n1\n2\n1\n-1\n"},
    {"tegula solve hermitian.mtx -o x.mtx && tr -d - <x.mtx", COMPLEX "2 1\n1 0\n1 0\n"},
    {"tegula solve a.mtx complex_b.mtx -o x.mtx && cat x.mtx", COMPLEX "2 1\n1 2\n1 1\n"},
    {"tegula solve a.mtx --type c", "side, complex float\n"},
    {"tegula solve one.mtx --type s -o x.npy >log && tegula solve x.npy", "side, float\n"},
    {"tegula solve one.mtx --type c -o x.npy >log && tegula solve one.mtx x.npy", "side, complex double\n"},
    {"cat a.mtx | tegula solve /dev/stdin <(cat b.mtx)", "2 right-hand sides"},
    {"tegula solve rounded.mtx", "method:         cholesky\n"},
    {"tegula solve extreme.mtx", "method:         cholesky\n"},
    {"tegula solve a.mtx b.mtx --method lu -o x.mtx && cat x.mtx", REAL "2 2\n1\n2\n1\n-1\n"},
    {"tegula solve a.mtx --method lu", "method:         lu\nbackward error: 0.00e+00\n"},
    {"tegula solve needs_pivots.mtx b.mtx -o x.mtx && cat x.mtx", REAL "2 2\n5\n2\n-1.75\n0.5\n"},
    {"tegula solve unsymmetric.mtx", "method:         lu\n"},
    {"tegula solve complex_symmetric.mtx", "method:         lu\n"},
    {"tegula solve indefinite.mtx", "method:         lu, since cholesky failed at column 2\n"},
    {"tegula solve indefinite.mtx b.mtx -o x.mtx && cat x.mtx", REAL "2 2\n6\n1\n-1.5\n1.75\n"},
    {"tegula solve singular_in_float.mtx", "method:         lu\n"},
    {"tegula solve badly_scaled.mtx", "condition:      2.4e+00\n"},
    {"tegula solve growing.mtx b.mtx", "condition:      2.0e+00\n"},
    {MAKE("u.mtx", "2 2", "1e300 1e300 1e-300 2e-300") MAKE(
         "v.mtx", "2 1", "1e-300 2e-300") "tegula solve u.mtx v.mtx -o x.mtx >log && awk 'END { print $1 + 0 }' x.mtx",
     "1\n"},
    {"tegula solve needs_pivots.mtx --method qr",
     "2 x 2, 1 right-hand side, double\nmethod:         qr\nbackward error:"},
    {GROWING "tegula solve g.mtx --type s --method qr", "method:         qr\n"},
    {"tegula solve tall.mtx",
     "3 x 1, 1 right-hand side, double\nmethod:         qr, for least squares\nresidual norm:"},
    {WIDE "tegula solve wide.mtx three.mtx",
     "method:         qr, for the least norm\nsolution norm:  6.000000e-01\nbackward error:"},
    {MAKE("u.mtx", "3 2", "1e300 2e300 0 0 1e-300 1e-300") "tegula solve u.mtx tall.mtx",
     "residual norm:  1.224745e+00\n"},
    {MAKE("u.mtx", "2 1", "1e308 1e308") MAKE("v.mtx", "2 1", "1.6e308 0") "tegula solve u.mtx v.mtx",
     "residual norm:  1.131371e+308\n"},
    {MAKE("u.mtx", "2 1", "1e-300 1e-300") MAKE("v.mtx", "2 1", "2e-300 0") "tegula solve u.mtx v.mtx",
     "residual norm:  1.414214e-300\n"},
    {"tegula solve no_columns.mtx b.mtx -o x.mtx >log && cat x.mtx log", "0 2\nsystem:         2 x 0"},
    {MAKE("u.mtx", "0 2", "") "tegula solve u.mtx -o x.mtx && cat x.mtx", REAL "2 1\n0\n0\n"},
    {"tegula solve empty.mtx --method qr -o x.mtx && cat x.mtx", REAL "0 1\n"},
    {"tegula solve --json --help", "Usage: tegula solve"},
    {"tegula solve empty.mtx --method lu -o x.mtx && cat x.mtx", REAL "0 1\n"},
    {"tegula solve empty.mtx -o x.mtx && cat x.mtx", REAL "0 1\n"},
    {"tegula solve a.mtx no_columns.mtx -o x.mtx && cat x.mtx", REAL "2 0\n"},
    {"TEGULA_CORES=1 tegula solve a.mtx", " on 1 CPU core\n"},
    {"TEGULA_TILE=77 tegula info", "  tile = 77  (TEGULA_TILE: "},
};

START_TEST(succeeds)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_contains(output_of(scratch_text(CPU_ONLY "%s", successes[_i][0])), successes[_i][1]);
}
END_TEST

static const struct {
    const char *line;
    int status;
    const char *message;
} failures[] = {
    {"tegula", 2, "no command given"},
    {"tegula slove a.mtx", 2, "unknown command 'slove'; valid: solve, eig, svd, polar, multiply, plan, tune, info"},
    {"tegula --verison", 2, "--help, --version"},
    {"tegula solve", 2, "solve needs the file A"},
    {"tegula solve a.mtx b.mtx x.mtx", 2, "unexpected argument 'x.mtx'"},
    {"tegula info all", 2, "unexpected argument 'all'"},
    {"tegula solve a.mtx --tpye=s", 2, "unknown flag '--tpye' for solve; valid: -o, --output, --method, --type"},
    {"tegula solve a.mtx --type float", 2, "unknown --type 'float'; valid: s, d, c, z"},
    {"tegula solve a.mtx --method choleski", 2, "unknown --method 'choleski'; valid: cholesky, lu, qr, svd"},
    {"tegula solve a.mtx --json=yes", 2, "--json takes no value"},
    {"tegula solve a.mtx --type", 2, "--type needs a value: s|d|c|z"},
    {"TEGULA_PROFILE=off tegula tune", 2, "there is nowhere to store a profile"},
    {"TEGULA_PROFILE=p tegula tune --grid 2x2", 2, "unknown flag '--grid' for tune; valid: --json, --help"},
    {"tegula solve a.mtx --grid 2by2", 2, "--grid is '2by2', but must be rows by columns"},
    {"tegula info --grid 0x4", 2, "--grid is '0x4'"},
    {"tegula solve a.mtx --grid 2x3", 2, "ranks"},
    {"tegula solve none.mtx", 2, "tegula: none.mtx: cannot open it: No such file"},
    {"tegula solve a.mtx broken.mtx", 2, "tegula: broken.mtx:4: '2,5' is not a number"},
    {"tegula solve vast.mtx", 2, "vast.mtx:2: a dense 10000000 x 10000000 matrix needs"},
    {"tegula solve tall.mtx --method lu", 2, "tall.mtx: the matrix is 3 x 1, not square, as lu needs; use --method qr"},
    {WIDE "tegula solve wide.mtx --method cholesky", 2, "the matrix is 1 x 2, not square, as cholesky needs"},
    {WIDE "tegula solve wide.mtx b.mtx", 2, "must have the 1 row of wide.mtx"},
    {"tegula solve a.mtx tall.mtx", 2, "tall.mtx: the right-hand side is 3 x 1, but must have the 2 rows of a.mtx"},
    {"tegula solve unsymmetric.mtx --method cholesky", 2,
     "not symmetric, as cholesky needs: element (2, 1) is 2, but (1, 2) is 2.000001"},
    {"tegula solve complex_symmetric.mtx --method cholesky", 2, "not Hermitian"},
    {"tegula solve complex_diagonal.mtx --method cholesky", 2, "element (1, 1) is 4+1i, not real"},
    {"tegula solve nan.mtx", 2, "nan.mtx: element (1, 2) is nan, not a finite number"},
    {"tegula solve a.mtx inf.mtx", 2, "inf.mtx: element (2, 1) is -inf"},
    {"tegula solve overflowing.mtx", 2, "A times ones: element (1, 1) is inf"},
    {"tegula solve huge.mtx --type s", 2, "1e+300, too large for float; use --type d"},
    {"tegula solve tiny.mtx --type c", 2, "too small for complex float; use --type z"},
    {"tegula solve a.mtx complex_b.mtx --type d", 2, "complex_b.mtx: the matrix is complex, but --type d is real"},
    {"tegula solve singular.mtx -o x.csv", 2, "x.csv: the output must end in .mtx"},
    {"tegula solve singular.mtx -o none/x.mtx", 2, "cannot write in the folder none"},
    {"mkdir x.mtx; tegula solve singular.mtx -o x.mtx", 2, "x.mtx: the output is a folder"},
    {"tegula solve a.mtx b.mtx -o ./b.mtx", 2, "would replace the input b.mtx"},
    {"ln -s a.mtx x.mtx; tegula solve a.mtx -o x.mtx", 2, "would replace the input a.mtx"},
    {"ln -s /dev/full x.mtx; tegula solve a.mtx -o x.mtx", 2, "x.mtx: cannot write it: No space left"},
    {"tegula solve a.mtx >/dev/full", 2, "cannot write to standard output"},
    {"tegula --version >&-", 2, "cannot write to standard output"},
    {"TEGULA_TILE=big tegula solve a.mtx", 2, "TEGULA_TILE"},
    {"TEGULA_TILES=64 tegula info", 2, "TEGULA_TILES"},
    {"TEGULA_TRACE=none/run.json tegula solve a.mtx", 2, "cannot write the trace to \"none/run.json\": No such file"},
    {"tegula solve indefinite.mtx --method cholesky -o old.mtx", 1, "order 2 is not positive definite"},
    {"tegula solve singular.mtx -o old.mtx", 1, "singular.mtx: the matrix is singular: the pivot in column 2 is zero"},
    {"tegula solve singular.mtx no_columns.mtx --method lu", 1, "the pivot in column 2 is zero"},
    {DOUBLING "tegula solve r.mtx --type s -o old.mtx", 1, "singular: its condition number overflows float"},
    {"tegula solve singular.mtx --method qr -o old.mtx", 1, "the matrix is singular: column 2 depends on the others"},
    {DEPENDENT_COLUMNS "tegula solve d.mtx -o old.mtx", 1,
     "d.mtx: the matrix is rank deficient: column 2 depends on the others, to the precision of double"},
    {DEPENDENT_ROWS "tegula solve d.mtx --type c -o old.mtx", 1, "rank deficient: row 2 depends on the others"},
    {MAKE("z.mtx", "2 1", "0 0") "tegula solve z.mtx b.mtx -o old.mtx", 1, "rank deficient: column 1"},
    {GROWING "tegula solve g.mtx --type s -o old.mtx", 1, "its factors overflow"},
    {"tegula solve tiny.mtx huge.mtx -o old.mtx", 1, "the solution overflows double"},
    {"tegula solve huge.mtx tiny.mtx -o old.mtx", 1, "the backward error is too large"},
};

START_TEST(fails_with_one_line_and_writes_nothing)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    program_result result =
        shell(scratch_text(CPU_ONLY "%s; status=$?; cat old.mtx >&2; exit $status", failures[_i].line));
    assert_contains(result.err, failures[_i].message);
    ck_assert_int_eq(result.status, failures[_i].status);
    ck_assert_str_eq(strchr(result.err, '\n'), "\nold");
}
END_TEST

START_TEST(shows_the_version)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    ck_assert_str_eq(output_of("tegula --version"),
                     scratch_text("tegula %d.%d.%d\n", TG_VERSION_MAJOR, TG_VERSION_MINOR, TG_VERSION_PATCH));
}
END_TEST

START_TEST(info_shows_devices_versions_and_options)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *info = output_of("tegula info");
    const tg_device_info *device = NULL;
    for (int d = 0; tg_device(d, &device) == TG_OK && device; d++)
        assert_contains(info, device->name);
    for (int c = 0; tg_component(c); c++)
        assert_contains(info, tg_component(c)->name);
    for (int o = 0; tg_option(o); o++)
        assert_contains(info, tg_option(o)->variable);
}
END_TEST

START_TEST(the_backward_error_is_that_of_the_solution)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *report = output_of(CPU_ONLY "tegula solve three.mtx one.mtx --type s -o x.mtx && cat x.mtx");
    double x = number_after(report, "general\n1 1\n"), expected = fabs(1 - 3 * x) / (3 * x + 1);
    ck_assert(expected > 0 && expected < 1e-6);
    ck_assert_double_eq_tol(number_after(report, "backward error:"), expected, expected / 100);
}
END_TEST

/* The mean of 0, 0 and 1 is not a float. The residual is orthogonal to the column of ones but for that. */
START_TEST(the_backward_error_of_least_squares_is_that_of_the_solution)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *report = output_of(CPU_ONLY MAKE("u.mtx", "3 1", "1 1 1") MAKE(
        "v.mtx", "3 1", "0 0 1") "tegula solve u.mtx v.mtx --type s -o x.mtx && cat x.mtx");
    const double x = (float)number_after(report, "general\n1 1\n"), expected = fabs(1 - 3 * x) / (3 * (x + 1));
    ck_assert(expected > 0 && expected < 1e-6);
    ck_assert_double_eq_tol(number_after(report, "backward error:"), expected, expected / 100);
    ck_assert_double_eq_tol(number_after(report, "residual norm:"), sqrt(2. / 3), 1e-6);
}
END_TEST

static const int64_t qr_shapes[][2] = {{41, 19}, {19, 41}, {20, 20}};

/* Rows and columns come in different units, which scaling must undo without changing what is made least. */
static dense in_mixed_units(tg_type type, int64_t rows, int64_t cols)
{
    const dense A = random_dense(type, rows, cols);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) *= ldexp(1, (int)(i % 3 - j % 4));
    return rounded_to(type, A);
}

static void assert_qr_agrees_with_lapack(const char *settings, tg_type type, const int64_t shape[2])
{
    const dense A = in_mixed_units(type, shape[0], shape[1]), B = in_mixed_units(type, A.rows, 3);
    const char *x_path = scratch_text("%s/x.npy", scratch_folder());
    const json *report =
        parse_json(output_of(scratch_text(CPU_ONLY "%s TEGULA_TILE=6 tegula solve %s %s --method qr --json -o %s",
                                          settings, saved(type, A), saved(type, B), x_path)));
    ck_assert(integer_in(report, "rows") == A.rows && integer_in(report, "cols") == A.cols);
    ck_assert((find_member(report, "order") != NULL) == (A.rows == A.cols));
    ck_assert_str_eq(text_in(report, "type"), name_of(type));
    assert_solved_as_by_lapack(report, type, A, B, x_path);
}

START_TEST(qr_agrees_with_lapack)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_qr_agrees_with_lapack("", (tg_type)(_i % TYPE_COUNT), qr_shapes[_i / TYPE_COUNT]);
}
END_TEST

/* With nearly equal columns, whether digits are left depends on the residual, which is the last element of b. */
#define NEARLY_DEPENDENT(residual) MAKE("r.mtx", "3 2", "1 0 0 1 1e-9 0") MAKE("v.mtx", "3 1", "2 1e-9 " residual)

static const char *const doubts[][2] = {
    {BARELY_REGULAR "tegula solve r.mtx", "no correct digit in double: the condition number is about 1.5e+15\n"},
    {BARELY_REGULAR "tegula solve r.mtx --method lu", "no correct digit in double"},
    {"tegula solve nearly_singular.mtx", ", so the matrix is singular to that precision\n"},
    {"tegula solve singular_in_float.mtx --type s", "no correct digit in float"},
    {NEARLY_DEPENDENT("1") "tegula solve r.mtx v.mtx", "about 2.0e+09, and the residual is too large for it\n"},
    {NEARLY_DEPENDENT("1e-6") "tegula solve r.mtx v.mtx", NULL},
    {MAKE("r.mtx", "2 1", "1 0") MAKE("v.mtx", "2 1", "0 1") "tegula solve r.mtx v.mtx", NULL},
};

START_TEST(warns_when_no_digit_may_be_correct)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result = shell(scratch_text(CPU_ONLY "%s -o x.mtx --json && test -s x.mtx", doubts[_i][0]));
    const json *warning = member(parse_json(result.out), "warning");
    ck_assert_int_eq(result.status, 0);
    ck_assert_int_eq(warning->kind, doubts[_i][1] ? JSON_TEXT : JSON_NULL);
    ck_assert_str_eq(result.err, doubts[_i][1] ? scratch_text("tegula: warning: %s\n", warning->text) : "");
    if (doubts[_i][1])
        assert_contains(result.err, doubts[_i][1]);
}
END_TEST

/* Against the norms of the inverse, which is known. Scaling leaves this matrix as it is. */
START_TEST(the_condition_number_is_that_of_the_matrix)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const double off_diagonal = 1 - 0x1p-20, expected = (1 + off_diagonal) / (1 - off_diagonal);
    const char *path = save(text_bytes(scratch_text(REAL "2 2\n1\n%.17g\n%.17g\n1\n", off_diagonal, off_diagonal)));
    const char *report =
        output_of(scratch_text(CPU_ONLY "tegula solve %s --json --method %s", path, _i ? "lu" : "cholesky"));
    ck_assert_double_eq_tol(number_in(parse_json(report), "condition"), expected, 1e-6 * expected);
}
END_TEST

/* This A is its own R, which has a norm of 1 + 2^-20 and an inverse of norm 2^21. */
START_TEST(the_condition_number_of_least_squares_is_that_of_r)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *path = save(text_bytes(scratch_text(REAL "3 2\n1\n0\n0\n1\n%.17g\n0\n", 0x1p-20)));
    const json *report = parse_json(output_of(scratch_text(CPU_ONLY "tegula solve %s --json", path)));
    ck_assert_double_eq_tol(number_in(report, "condition"), (1 + 0x1p-20) * 0x1p21, 0.01);
}
END_TEST

START_TEST(json_reports_a_solve)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *report =
        parse_json(output_of(CPU_ONLY "TEGULA_CORES=1 tegula solve indefinite.mtx b.mtx --json --type c"));
    ck_assert_str_eq(text_in(report, "method"), "lu");
    ck_assert_str_eq(text_in(report, "type"), "complex float");
    ck_assert_int_eq(integer_in(report, "cholesky_failed_at"), 2);
    ck_assert_int_eq(integer_in(report, "order"), 2);
    ck_assert_int_eq(integer_in(report, "right_hand_sides"), 2);
    ck_assert_double_eq(number_in(report, "backward_error"), 0);
    ck_assert_double_gt(number_in(report, "seconds"), 0);
    ck_assert_int_eq(integer_in(report, "cores"), 1);
    ck_assert_int_gt(integer_in(report, "cpu_tasks"), 0);
    ck_assert_int_eq(integer_in(report, "gpus") + integer_in(report, "gpu_tasks"), 0);
    ck_assert_int_eq(integer_in(report, "status"), 0);
    ck_assert_int_eq(member(report, "error")->kind, JSON_NULL);
    ck_assert_ptr_null(find_member(report, "grid"));
}
END_TEST

START_TEST(json_reports_devices_versions_and_options)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *report = parse_json(output_of(CPU_ONLY "TEGULA_CORES=1 TEGULA_TILE=77 tegula info --json"));
    const json *host = member(report, "devices")->first, *options = member(report, "options");
    ck_assert_int_eq(member(host, "is_gpu")->kind, JSON_FALSE);
    ck_assert_int_eq(integer_in(host, "workers"), 1);
    ck_assert_str_eq(text_in(member(report, "versions"), tg_component(0)->name), tg_component(0)->version);
    for (int o = 0; tg_option(o); o++)
        ck_assert_str_eq(text_in(member(options, tg_option(o)->name), "variable"), tg_option(o)->variable);
    ck_assert_str_eq(text_in(member(options, "tile"), "value"), "77");
}
END_TEST

static const struct {
    const char *line;
    int status;
    const char *error;
} failures_in_json[] = {
    {"tegula solve singular.mtx --json", 1, "singular.mtx: the matrix is singular"},
    {DOUBLING "tegula solve r.mtx --type s --json", 1, "its condition number overflows"},
    {"tegula solve a.mtx --tpye s --json", 2, "unknown flag '--tpye'"},
    {"tegula slove --json", 2, "unknown command 'slove'"},
    {"TEGULA_TILE=big tegula info --json", 2, "TEGULA_TILE"},
    {"tegula solve --json $'\"\\\\\\t\\xc3\\xa9\\xff.mtx'", 2, "\"\\\t\u00e9\ufffd.mtx: cannot open it"},
};

START_TEST(json_reports_a_failure)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result = shell(scratch_text(CPU_ONLY "%s", failures_in_json[_i].line));
    const json *report = parse_json(result.out);
    assert_contains(text_in(report, "error"), failures_in_json[_i].error);
    ck_assert_int_eq(integer_in(report, "status"), failures_in_json[_i].status);
    ck_assert_int_eq(result.status, failures_in_json[_i].status);
    assert_contains(result.err, "tegula: ");
}
END_TEST

enum { TERMINAL_COLUMNS = 40 };

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

static int scratch_descriptor(int descriptor)
{
    ck_assert_int_ge(descriptor, 0);
    at_test_end(close_descriptor, memcpy(scratch(sizeof descriptor), &descriptor, sizeof descriptor));
    return descriptor;
}

/* Solves ever larger systems in tiny tiles, until one lasts for several frames. Returns all that went to stderr. */
static const char *solve_slowly(const char *settings, const char *redirection)
{
    const char *errors = "";
    double seconds = 0;
    for (int n = 100; seconds < 0.25; n += n / 3) {
        const char *identity = scratch_text(COORDINATE "%d %d %d\n", n, n, n);
        for (int i = 1; i <= n; i++)
            identity = scratch_text("%s%d %d 1\n", identity, i, i);
        const program_result result =
            shell(scratch_text(CPU_ONLY "%s TEGULA_CORES=1 TEGULA_TILE=2 tegula solve %s --json %s", settings,
                               save(text_bytes(identity)), redirection));
        seconds = number_in(parse_json(result.out), "seconds");
        errors = scratch_text("%s%s", errors, result.err);
    }
    return errors;
}

static const char *solve_slowly_on_a_terminal(const char *settings)
{
    enum { MOST_BYTES = 65536 };
    static const char end_mark[] = "<end>";
    const int screen = scratch_descriptor(posix_openpt(O_RDWR | O_NOCTTY));
    ck_assert(grantpt(screen) == 0 && unlockpt(screen) == 0);
    const int terminal = scratch_descriptor(open(ptsname(screen), O_RDWR | O_NOCTTY));
    ck_assert_int_eq(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = TERMINAL_COLUMNS}), 0);
    solve_slowly(settings, scratch_text("2>%s", ptsname(screen)));
    ck_assert_int_eq(write(terminal, end_mark, strlen(end_mark)), strlen(end_mark));
    char *shown = scratch(MOST_BYTES + 1);
    while (!strstr(shown, end_mark))
        ck_assert_int_gt(read(screen, shown + strlen(shown), MOST_BYTES - strlen(shown)), 0);
    *strstr(shown, end_mark) = '\0';
    return shown;
}

#define SKIP_WITHOUT_TERMINALS()                   \
    do {                                           \
        if (access("/dev/ptmx", R_OK | W_OK) != 0) \
            SKIP("there are no pseudo-terminals"); \
    } while (0)

START_TEST(a_terminal_shows_a_bar_that_grows_and_is_wiped)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    SKIP_WITHOUT_TERMINALS();
    char *shown = scratch_text("%s", solve_slowly_on_a_terminal("")), *rest = NULL;
    ck_assert(*shown == '\r' && shown[strlen(shown) - 1] == '\r' && !strchr(shown, '\n'));
    int percent = 0, highest = 0;
    bool is_wiped = false;
    for (char *frame = strtok_r(shown, "\r", &rest); frame; frame = strtok_r(NULL, "\r", &rest)) {
        ck_assert_uint_eq(strlen(frame), TERMINAL_COLUMNS - 1);
        is_wiped = strspn(frame, " ") == strlen(frame);
        const int before = percent;
        percent = is_wiped ? 0 : (int)number_after(frame, "]");
        ck_assert(is_wiped || (strstr(frame, "cholesky [") == frame && before <= percent && percent < 100));
        highest = percent > highest ? percent : highest;
    }
    ck_assert(highest > 0 && is_wiped);
}
END_TEST

START_TEST(no_bar_goes_to_a_file_or_into_the_log)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    ck_assert_str_eq(solve_slowly("", ""), "");
    SKIP_WITHOUT_TERMINALS();
    const char *shown = solve_slowly_on_a_terminal("TEGULA_LOG_LEVEL=calls");
    assert_contains(shown, "tg_factorize");
    ck_assert_ptr_null(strstr(shown, "cholesky ["));
}
END_TEST

#ifdef HAVE_MPI
static const struct {
    int ranks, status;
    const char *line, *text;
} on_grids[] = {
    {4, 0, "tegula solve a.mtx b.mtx --grid 2x2 -o x.mtx && cat x.mtx",
     "2 x 2 ranks, linked by MPI\n" REAL "2 2\n1\n2\n1\n-1\n"},
    {6, 0, "TEGULA_TILE=1 tegula solve hermitian.mtx", "backward error: 0.00e+00\n"},
    {6, 0, "tegula solve empty.mtx", "grid:           2 x 3 ranks"},
    {2, 0, "tegula info --grid=2x1", "of 2 x 1 ranks"},
    {2, 0, "tegula --version", "tegula 0."},
    {2, 0, "TEGULA_TILE=1 tegula solve indefinite.mtx b.mtx -o x.mtx && cat x.mtx", "2 2\n6\n1\n-1.5\n1.75\n"},
    {2, 1, "tegula solve singular.mtx -o old.mtx", "the pivot in column 2 is zero"},
    {2, 1, DEPENDENT_COLUMNS "TEGULA_TILE=1 tegula solve d.mtx", "rank deficient: column 2 depends on the others"},
    {2, 0, BARELY_REGULAR "tegula solve r.mtx 2>&1", "warning: the solution may have no correct digit"},
    {2, 2, "tegula solve a.mtx --grid 2x2", "a 2 x 2 grid takes 4 ranks, but there are 2"},
    {2, 2, "TEGULA_PROFILE=p tegula tune", "run tune as one process"},
    {2, 2, "tegula solve a.mtx broken.mtx", "broken.mtx:4: '2,5' is not a number"},
    {2, 2, "tegula solve unsymmetric.mtx --method cholesky", "not symmetric"},
    {2, 2, "tegula solve a.mtx -o a.mtx", "would replace the input"},
};

START_TEST(under_mpirun_one_rank_reports)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    program_result result = shell(scratch_text(CPU_ONLY "%s", on_ranks(on_grids[_i].ranks, on_grids[_i].line)));
    const char *report = on_grids[_i].status ? result.err : result.out;
    assert_contains(report, on_grids[_i].text);
    ck_assert_ptr_null(strstr(strstr(report, on_grids[_i].text) + 1, on_grids[_i].text));
    ck_assert_int_eq(result.status, on_grids[_i].status);
}
END_TEST

START_TEST(qr_agrees_with_lapack_on_a_grid)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_qr_agrees_with_lapack(on_ranks(4, ""), _i ? TG_COMPLEX_FLOAT : TG_DOUBLE, qr_shapes[_i]);
}
END_TEST

START_TEST(json_reports_the_grid)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *line = on_ranks(2, "TEGULA_CORES=1 TEGULA_TILE=1 tegula solve needs_pivots.mtx --grid 2x1 --json");
    const json *report = parse_json(output_of(scratch_text(CPU_ONLY "%s", line))), *grid = member(report, "grid");
    ck_assert(integer_in(grid, "rows") == 2 && integer_in(grid, "cols") == 1);
    ck_assert_str_eq(text_in(grid, "link"), "MPI");
    ck_assert_int_eq(integer_in(report, "cores"), 2);
    ck_assert_double_eq(number_in(report, "backward_error"), 0);
}
END_TEST
#endif

Suite *command_suite(void)
{
    Suite *suite = suite_create("command");
    add_loop_test(suite, succeeds, COUNT(successes));
    add_loop_test(suite, fails_with_one_line_and_writes_nothing, COUNT(failures));
    add_test(suite, shows_the_version);
    add_test(suite, info_shows_devices_versions_and_options);
    add_test(suite, the_backward_error_is_that_of_the_solution);
    add_loop_test(suite, the_condition_number_is_that_of_the_matrix, 2);
    add_test(suite, the_condition_number_of_least_squares_is_that_of_r);
    add_test(suite, the_backward_error_of_least_squares_is_that_of_the_solution);
    add_loop_test(suite, qr_agrees_with_lapack, TYPE_COUNT * COUNT(qr_shapes));
    add_loop_test(suite, warns_when_no_digit_may_be_correct, COUNT(doubts));
    add_test(suite, json_reports_a_solve);
    add_test(suite, json_reports_devices_versions_and_options);
    add_loop_test(suite, json_reports_a_failure, COUNT(failures_in_json));
    add_test(suite, a_terminal_shows_a_bar_that_grows_and_is_wiped);
    add_test(suite, no_bar_goes_to_a_file_or_into_the_log);
#ifdef HAVE_MPI
    add_loop_test(suite, under_mpirun_one_rank_reports, COUNT(on_grids));
    add_loop_test(suite, qr_agrees_with_lapack_on_a_grid, 2);
    add_test(suite, json_reports_the_grid);
#endif
    add_eig_command_tests(suite);
    add_svd_command_tests(suite);
    add_multiply_command_tests(suite);
    add_plan_tests(suite);
    add_tune_tests(suite);
    return suite;
}
