/* tegula multiply. */
#include "tests/support/json.h"
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"

/* Shell that adds a file to the folder. */
#define MAKE(name, text) "printf %s '" text "' >" name "; "
#define SPARSE_A MAKE("s.mtx", COORDINATE "2 2 3\n1 1 2\n2 1 -1\n2 2 0\n")
#define SPARSE_ONE(value) MAKE("v.mtx", COORDINATE "2 2 1\n2 1 " value "\n")

static const char *const successes[][2] = {
    {"tegula --help", "tegula multiply A B [-o C] [--type s|d|c|z] [--grid PxQ] [--json]\n"},
    {"tegula multiply --help", "-o, --output C"},
    {SPARSE_A "tegula multiply s.mtx a.mtx",
     "A:              2 x 2, sparse with 3 entries\nB:              2 x 2, dense\nproduct:        2 x 2, double\n"
     "norm:           1.000000e+01\ntime:"},
    {SPARSE_A "tegula multiply s.mtx a.mtx -o old.mtx && cat old.mtx", REAL "2 2\n8\n-4\n4\n-2\n"},
    {SPARSE_A "tegula multiply a.mtx <(cat s.mtx) -o c.mtx && cat c.mtx", REAL "2 2\n6\n-1\n0\n0\n"},
    {SPARSE_A "tegula multiply s.mtx s.mtx", "B:              2 x 2, sparse with 3 entries, made dense\n"},
    {SPARSE_A "tegula multiply s.mtx hermitian.mtx --type c", "2 x 2, complex float\n"},
    {SPARSE_A "tegula multiply s.mtx no_columns.mtx", "2 x 0, double\nnorm:           0.0"},
    {MAKE("s.mtx", COORDINATE "0 1 0\n") "tegula multiply no_columns.mtx s.mtx -o c.mtx && cat c.mtx",
     REAL "2 1\n0\n0\n"},
    {MAKE("row.mtx", COORDINATE "1 900000 1\n1 900000 3\n")
         MAKE("s.mtx", COORDINATE "900000 900000 1\n900000 7 2\n") "tegula multiply row.mtx s.mtx",
     "1 x 900000, double\nnorm:           6.000000e+00\n"},
};

START_TEST(multiply_reports_and_writes)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_contains(output_of(scratch_text(CPU_ONLY "%s", successes[_i][0])), successes[_i][1]);
}
END_TEST

START_TEST(multiply_reports_in_json)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *report = parse_json(output_of(CPU_ONLY SPARSE_A "tegula multiply s.mtx complex_b.mtx --json"));
    ck_assert_str_eq(text_in(member(report, "a"), "format"), "sparse");
    ck_assert_int_eq(integer_in(member(report, "a"), "entries"), 3);
    ck_assert_str_eq(text_in(member(report, "b"), "format"), "dense");
    ck_assert_ptr_null(find_member(member(report, "b"), "entries"));
    ck_assert(integer_in(report, "rows") == 2 && integer_in(report, "cols") == 1);
    ck_assert_str_eq(text_in(report, "type"), "complex double");
    ck_assert_double_eq_tol(number_in(report, "norm"), sqrt(5 * 136), 1e-6);
    ck_assert_int_gt(integer_in(report, "cpu_tasks"), 0);
}
END_TEST

static const struct {
    const char *files, *words;
    int status;
    const char *message;
} failures[] = {
    {"", "a.mtx", 2, "multiply needs the file B"},
    {"", "a.mtx broken.mtx", 2, "broken.mtx:4: '2,5' is not a number"},
    {"", "a.mtx nan.mtx", 2, "nan.mtx: element (1, 2) is nan, not a finite number"},
    {"", "huge.mtx huge.mtx", 1, "the product overflows double: element (1, 1)"},
    {SPARSE_A, "s.mtx tall.mtx", 2,
     "tall.mtx: the matrix is 3 x 1, but must have a row for each of the 2 columns of s.mtx"},
    {SPARSE_A, "s.mtx hermitian.mtx --type d", 2, "use --type z"},
    {SPARSE_ONE("-inf"), "a.mtx v.mtx", 2, "v.mtx: element (2, 1) is -inf, not a finite number"},
    {SPARSE_ONE("1e300"), "v.mtx a.mtx --type s", 2, "v.mtx: element (2, 1) is 1e+300, too large for float"},
    {SPARSE_ONE("1e-300"), "v.mtx a.mtx --type s", 2, "v.mtx: all elements are too small for float"},
    {SPARSE_ONE("1e308"), "v.mtx a.mtx", 1, "the product overflows double: element (2, 1)"},
    {MAKE("s.mtx", COORDINATE "2000000 2000000 0\n"), "s.mtx s.mtx", 2, "GB of memory"},
};

START_TEST(multiply_fails_clearly_and_writes_nothing)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result =
        shell(scratch_text(CPU_ONLY "%s tegula multiply %s -o old.mtx; status=$?; cat old.mtx; exit $status",
                           failures[_i].files, failures[_i].words));
    assert_contains(result.err, failures[_i].message);
    ck_assert_int_eq(result.status, failures[_i].status);
    ck_assert_str_eq(result.out, "old");
}
END_TEST

#ifdef HAVE_MPI
START_TEST(a_bad_entry_of_another_rank_is_told)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result =
        shell(scratch_text(CPU_ONLY "%s%s", MAKE("v.mtx", COORDINATE "2 2 2\n1 1 1\n2 2 nan\n"),
                           on_ranks(2, "tegula multiply v.mtx a.mtx")));
    ck_assert_str_eq(result.err, "tegula: v.mtx: element (2, 2) is nan, not a finite number\n");
    ck_assert_int_eq(result.status, 2);
}
END_TEST
#endif

static const char *saved_as(tg_format format, tg_type type, dense values)
{
    const char *path = saved(type, values), *sparse_path = scratch_text("%s/sparse.mtx", scratch_folder());
    if (format == TG_DENSE)
        return path;
    assert_ok(tg_write(context, read_as(TG_SPARSE, path), sparse_path));
    return sparse_path;
}

static dense random_entries(tg_type type, int64_t rows, int64_t cols)
{
    const dense A = random_dense(type, rows, cols);
    FOR_EACH_ELEMENT (A, i, j)
        AT(A, i, j) *= one_in(8);
    return rounded_to(type, A);
}

static const struct {
    tg_format a_format, b_format;
    tg_type a_type, b_type, type;
    int64_t m, n;
} products[] = {
    {TG_SPARSE, TG_DENSE, TG_DOUBLE, TG_COMPLEX_DOUBLE, TG_COMPLEX_DOUBLE, 130, 50},
    {TG_DENSE, TG_SPARSE, TG_DOUBLE, TG_COMPLEX_DOUBLE, TG_COMPLEX_FLOAT, 50, 130},
    {TG_DENSE, TG_DENSE, TG_FLOAT, TG_DOUBLE, TG_DOUBLE, 130, 50},
    {TG_SPARSE, TG_SPARSE, TG_DOUBLE, TG_DOUBLE, TG_FLOAT, 130, 50},
    {TG_SPARSE, TG_SPARSE, TG_DOUBLE, TG_COMPLEX_DOUBLE, TG_COMPLEX_DOUBLE, 50, 130},
};

START_TEST(what_is_written_is_the_product)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    enum { K = 110 };
    const int p = _i / PLACES;
    const char *setting = setting_for(_i % PLACES), *path = scratch_text("%s/c.npy", scratch_folder());
    if (!setting)
        SKIP("there is no GPU, or no MPI");
    const dense A = random_entries(products[p].a_type, products[p].m, K),
                B = random_entries(products[p].b_type, K, products[p].n);
    output_of(scratch_text("%s tegula multiply %s %s --type %c -o %s", setting,
                           saved_as(products[p].a_format, products[p].a_type, A),
                           saved_as(products[p].b_format, products[p].b_type, B), "sdcz"[products[p].type], path));
    ck_assert_int_eq(tg_type_of(read_matrix(path)), products[p].type);
    assert_close(dense_in_file(path), product(A, B), one_norm(A) * one_norm(B), 1, products[p].type);
}
END_TEST

START_TEST(collected_matrices_are_multiplied)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    const char *setting = setting_for(_i), *path = scratch_text("%s/c.mtx", scratch_folder());
    if (!setting)
        SKIP("there is no GPU, or no MPI");
    const dense A = collected_matrix("lund_a"), B = collected_matrix("lund_b");
    const char *report = output_of(scratch_text("%s tegula multiply \"$MATRICES\"/lund_[ab].mtx -o %s", setting, path));
    assert_contains(report, "147 x 147, sparse with 2449 entries\n");
    assert_close(dense_in_file(path), product(A, B), one_norm(A) * one_norm(B), 1, TG_DOUBLE);
}
END_TEST

void add_multiply_command_tests(Suite *command)
{
    add_loop_test(command, multiply_reports_and_writes, COUNT(successes));
    add_test(command, multiply_reports_in_json);
    add_loop_test(command, multiply_fails_clearly_and_writes_nothing, COUNT(failures));
#ifdef HAVE_MPI
    add_test(command, a_bad_entry_of_another_rank_is_told);
#endif
    add_loop_test(command, what_is_written_is_the_product, PLACES * COUNT(products));
    add_loop_test(command, collected_matrices_are_multiplied, PLACES);
}
