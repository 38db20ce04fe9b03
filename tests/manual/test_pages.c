/* The tests that read the manual's pages, which a bundle lacks. */
#include "manual.h"
#include "tests/eigen/spectra.h"
#include "tests/support/json.h"
#include "tests/support/shell.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ORDER = 40 };

/* The compiler got this file's path from the folder that the tests lie in. */
static const char *source_path(const char *path)
{
    const char *build = __FILE__[0] == '/' ? "" : dirname(scratch_text("%s", test_program()));
    return scratch_text("%s/%s/../../%s", build, dirname(scratch_text("%s", __FILE__)), path);
}

#define SKIP_WITHOUT_SOURCES()                           \
    do {                                                 \
        if (access(source_path("README.md"), R_OK) != 0) \
            SKIP("the sources are not here");            \
    } while (0)

START_TEST(the_pages_agree_with_the_code)
{
    SKIP_WITHOUT_SOURCES();
    const program_result result = run_program(STRINGS(source_path("scripts/check-manual")), NULL);
    ck_assert_msg(result.status == 0, "%.1800s", result.err);
}
END_TEST

/* The lines in blocks of shell that run the command, without their comments and without build/. */
static char *command_lines(void)
{
    const char *program = "/^```/ { is_shell = $0 == \"```sh\" } "
                          "is_shell && /^([A-Z_]+=[^ ]+ )*(mpirun -n [0-9]+ )?(build\\/)?tegula / "
                          "{ sub(/build\\//, \"\"); sub(/ +# .*/, \"\"); print }";
    const program_result result = run_program(
        STRINGS("bash", "-c", "awk \"$1\" \"$2\"/README.md \"$2\"/docs/*.md", "bash", program, source_path(".")), NULL);
    ck_assert_msg(result.status == 0 && *result.out, "no lines: %.900s", result.err);
    return scratch_text("%s", result.out);
}

typedef struct {
    const char *folder;
    dense A, B;
} inputs;

static const char *path_in(inputs in, const char *name)
{
    return scratch_text("%s/%s", in.folder, name);
}

/* The files that the lines read. S.mtx holds A as a sparse matrix, and X.npy holds B. */
static inputs new_inputs(void)
{
    const inputs in = {scratch_folder(), well_conditioned(TG_DOUBLE, ORDER), random_dense(TG_DOUBLE, ORDER, 2)};
    const tg_matrix A = use(new_holding(TG_DOUBLE, in.A)), B = use(new_holding(TG_DOUBLE, in.B));
    assert_ok(tg_write(context, A, path_in(in, "A.mtx")));
    assert_ok(tg_write(context, A, path_in(in, "A.npy")));
    assert_ok(tg_write(context, read_as(TG_SPARSE, path_in(in, "A.mtx")), path_in(in, "S.mtx")));
    assert_ok(tg_write(context, B, path_in(in, "B.npy")));
    assert_ok(tg_write(context, B, path_in(in, "X.npy")));
    return in;
}

static void assert_figure(const char *report, const char *label, double expected)
{
    ck_assert_double_eq_tol(number_after(report, label), expected, 1e-3 * expected);
}

static void assert_report(const char *line, inputs in, const char *report)
{
    const dense eigenvalues = lapack_eigenvalues(in.A);
    if (strstr(line, "tegula solve"))
        ck_assert_double_lt(number_after(report, strstr(line, "| jq") ? "" : "backward error:"), 1e-14);
    else if (strstr(line, "tegula eig"))
        assert_figure(report, "lowest:", creal(eigenvalues.values[0]));
    else if (strstr(line, "tegula svd"))
        assert_figure(report, "largest:", creal(eigenvalues.values[ORDER - 1]));
    else if (strstr(line, "tegula polar"))
        assert_figure(report, "norm:", norm_of(TG_NORM_FROBENIUS, in.A));
    else if (strstr(line, "tegula multiply"))
        assert_figure(report, "norm:", norm_of(TG_NORM_FROBENIUS, product(in.A, in.B)));
    else if (strstr(line, "tegula plan"))
        ck_assert_double_gt(number_after(report, "tasks:"), 0);
    else if (strstr(line, "tegula tune"))
        ck_assert_double_gt(number_after(text_of_file(path_in(in, "tegula/profile")), "fp64 ="), 0);
    else
        assert_contains(report, scratch_text("%d.%d.%d", TG_VERSION_MAJOR, TG_VERSION_MINOR, TG_VERSION_PATCH));
}

static void assert_files_are_whole(const char *line, inputs in)
{
    char *rest = scratch_text("%s", line);
    for (const char *word; (word = strtok_r(rest, " =", &rest));) {
        if (strstr(word, ".mtx") || strstr(word, ".npy"))
            ck_assert_double_gt(largest(dense_in_file(path_in(in, word))), 0);
        if (strstr(word, ".json"))
            parse_json(text_of_file(path_in(in, word)));
        if (strstr(word, ".dot"))
            assert_contains(text_of_file(path_in(in, word)), " -> ");
    }
}

/* NULL if this machine cannot run it. */
static const char *as_runnable(const char *line)
{
    if (strstr(line, "| jq") && shell("command -v jq").status != 0)
        return NULL;
    if (!strstr(line, "mpirun -n"))
        return line;
#ifdef HAVE_MPI
    return on_ranks((int)number_after(line, "mpirun -n"), strstr(line, "tegula "));
#else
    return NULL;
#endif
}

static void assert_line_works(const char *line, const char *runnable)
{
    const inputs in = new_inputs();
    const program_result result = shell(scratch_text(
        CPU_ONLY "set -o pipefail; cd '%s'; export XDG_CONFIG_HOME=$PWD TEGULA_PROFILE=auto; %s", in.folder, runnable));
    describe("%s", line);
    ck_assert_msg(result.status == 0, "exit status %d: %.900s", result.status, result.err);
    if (strstr(line, "TEGULA_STATS"))
        assert_contains(result.err, "[tegula stats]");
    else
        ck_assert_str_eq(result.err, "");
    assert_report(line, in, result.out);
    assert_files_are_whole(line, in);
}

START_TEST(the_command_lines_work)
{
    SKIP_WITHOUT_SOURCES();
    bool has_run_all = true;
    char *rest = command_lines();
    for (const char *line; (line = strtok_r(rest, "\n", &rest));) {
        const char *runnable = as_runnable(line);
        if (runnable)
            assert_line_works(line, runnable);
        else
            has_run_all = false;
    }
    if (!has_run_all)
        SKIP("some lines need MPI or jq");
}
END_TEST

void add_page_tests(Suite *examples)
{
    add_test(examples, the_pages_agree_with_the_code);
    add_test(examples, the_command_lines_work);
}
