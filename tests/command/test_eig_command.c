/* tegula eig. */
#include "tests/eigen/spectra.h"
#include "tests/support/json.h"
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"

#include <stdlib.h>
#include <string.h>

START_TEST(eig_lists_the_values)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *report = output_of(CPU_ONLY "tegula eig singular.mtx");
    assert_contains(report, "A z = w z of order 2, double");
    char *second = NULL;
    ck_assert_double_eq_tol(strtod(strstr(report, "eigenvalues:\n") + strlen("eigenvalues:\n"), &second), 0, 1e-15);
    ck_assert_double_eq_tol(strtod(second, NULL), 2, 1e-15);
    ck_assert_ptr_null(strstr(report, "residual"));
    ck_assert_ptr_null(strstr(output_of(CPU_ONLY "tegula eig singular.mtx -o w.mtx"), "eigenvalues:"));
    assert_contains(output_of(CPU_ONLY "tegula eig empty.mtx --vectors z.npy"), "0 eigenvalues");
}
END_TEST

START_TEST(eig_reports_in_json)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const json *report = parse_json(output_of(CPU_ONLY "tegula eig hermitian.mtx --range=1:1 --vectors z.mtx --json"));
    const json *value = member(report, "eigenvalues")->first;
    ck_assert_double_eq_tol(value->number, (9 + sqrt(17)) / 2, 1e-14);
    ck_assert_ptr_null(value->next);
    ck_assert_str_eq(text_in(report, "type"), "complex double");
    ck_assert_int_eq(integer_in(report, "first"), 1);
    ck_assert_double_lt(number_in(report, "residual"), 1e-15);
    ck_assert_double_lt(number_in(report, "orthogonality"), 1e-15);
    ck_assert_int_eq(member(report, "warning")->kind, JSON_NULL);
}
END_TEST

/* It is symmetric only to rounding, with a diagonal that is nearly zero, and its sums would overflow. */
START_TEST(eig_takes_a_rounded_product_of_any_size)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const dense a = with_spectrum(RANDOM_SPECTRUM, TG_DOUBLE, 40);
    FOR_EACH_ELEMENT (a, i, j)
        AT(a, i, j) = 0x1p1020 * (i == j ? 0 : (i + j) % 5 == 0 ? (i > j) * 1e-16 : AT(a, i, j));
    const char *report = output_of(scratch_text(CPU_ONLY "tegula eig %s --vectors z.npy", saved(TG_DOUBLE, a)));
    ck_assert_double_lt(number_after(report, "residual:"), 1e-14);
}
END_TEST

START_TEST(eig_warns_of_an_ill_conditioned_b)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result = shell(scratch_text(CPU_ONLY "tegula eig %s %s --vectors z.npy",
                                                     saved(TG_DOUBLE, random_hermitian(TG_DOUBLE, 40, 1)),
                                                     saved(TG_DOUBLE, ill_conditioned(TG_DOUBLE, 40, 1e14))));
    assert_contains(result.err, "warning: the vectors have lost over half the digits of double: B is ill-conditioned");
    ck_assert_int_eq(result.status, 0);
}
END_TEST

static const struct {
    const char *words;
    int status;
    const char *message;
} failures[] = {
    {"", 2, "eig needs the file A"},
    {"unsymmetric.mtx", 2,
     "unsymmetric.mtx: the matrix is not symmetric, as eig needs: element (2, 1) is 2, but (1, 2)"},
    {"complex_symmetric.mtx", 2, "not Hermitian"},
    {"a.mtx unsymmetric.mtx", 2, "unsymmetric.mtx: the matrix is not symmetric"},
    {"tall.mtx", 2, "3 x 1, not square"},
    {"a.mtx three.mtx", 2, "three.mtx: the matrix is 1 x 1, but must be 2 x 2 like a.mtx"},
    {"nan.mtx", 2, "not a finite number"},
    {"hermitian.mtx --type d", 2, "use --type z"},
    {"a.mtx --range 1", 2, "must be FIRST:COUNT"},
    {"a.mtx --range :1", 2, "FIRST of --range is ''"},
    {"a.mtx --range -1:2", 2, "FIRST of --range is '-1'"},
    {"a.mtx --range 0:0", 2, "COUNT of --range is '0'"},
    {"a.mtx --range 1:2", 2, "--range 1:2 goes past the 2 eigenvalues of a.mtx; FIRST counts from 0"},
    {"a.mtx --vectors a.mtx", 2, "would replace the input"},
    {"a.mtx --vectors z.txt", 2, "must end in .mtx"},
    {"a.mtx --vectors ./old.mtx", 2, "--output and --vectors name the same file"},
    {"a.mtx -o new.mtx --vectors ./new.mtx", 2, "--output and --vectors name the same file"},
    {"a.mtx indefinite.mtx", 1,
     "indefinite.mtx: the matrix is not positive definite, as B must be: Cholesky fails at column 2"},
    {"overflowing.mtx", 1, "the eigenvalues overflow double"},
    {"huge.mtx tiny.mtx", 1, "the eigenvalues overflow double"},
};

START_TEST(eig_fails_clearly_and_writes_nothing)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_fails_and_writes_nothing(scratch_text("eig -o old.mtx %s", failures[_i].words), failures[_i].status,
                                    failures[_i].message);
}
END_TEST

START_TEST(eig_solves_collected_matrices)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    const char *setting = setting_for(_i), *folder = scratch_folder();
    if (!setting)
        SKIP("there is no GPU, or no MPI");
    const char *w = scratch_text("%s/w.mtx", folder), *Z = scratch_text("%s/z.npy", folder);
    const char *report = output_of(scratch_text(
        "%s tegula eig \"$MATRICES/lund_a.mtx\" \"$MATRICES/lund_b.mtx\" -o %s --vectors %s", setting, w, Z));
    const dense B = collected_matrix("lund_b"), of_b = lapack_eigenvalues(B);
    ck_assert_double_lt(number_after(report, "residual:"), 1e-13);
    assert_pencil_solved(TG_DOUBLE, TG_AX_BX, collected_matrix("lund_a"), B, largest(of_b) / creal(of_b.values[0]), 0,
                         dense_in_file(w), dense_in_file(Z));

    output_of(scratch_text("%s tegula eig \"$MATRICES/494_bus.mtx\" --type s --range 400:30 -o %s --vectors %s",
                           setting, w, Z));
    assert_eigenpairs(TG_FLOAT, collected_matrix("494_bus"), 400, dense_in_file(w), dense_in_file(Z));
}
END_TEST

START_TEST(eig_finds_a_singular_mass_matrix)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    REQUIRE_VARIABLE("TEGULA_TEST_MATRICES");
    const program_result result = shell("tegula eig \"$MATRICES/bcsstk13.mtx\" \"$MATRICES/bcsstm13.mtx\"");
    assert_contains(result.err,
                    "bcsstm13.mtx: the matrix is not positive definite, as B must be: Cholesky fails at column 4");
    ck_assert_int_eq(result.status, 1);
}
END_TEST

void add_eig_command_tests(Suite *command)
{
    add_test(command, eig_lists_the_values);
    add_test(command, eig_reports_in_json);
    add_test(command, eig_takes_a_rounded_product_of_any_size);
    add_test(command, eig_warns_of_an_ill_conditioned_b);
    add_loop_test(command, eig_fails_clearly_and_writes_nothing, COUNT(failures));
    add_loop_test(command, eig_solves_collected_matrices, PLACES);
    add_test(command, eig_finds_a_singular_mass_matrix);
}
