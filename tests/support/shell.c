#include "tests/support/shell.h"
#include "tests/support/model.h"
#include "tests/support/ranks.h"

#include <stdlib.h>
#include <string.h>

/* The Cholesky factors of a and hermitian are exact in binary, and so are the solutions. */
static const char *const files[][2] = {
    {"a.mtx", REAL "2 2\n4\n2\n2\n5\n"},
    {"b.mtx", REAL "2 2\n8\n12\n2\n-3\n"},
    {"hermitian.mtx", COMPLEX "2 2\n4 0\n0 2\n0 -2\n5 0\n"},
    {"complex_b.mtx", COMPLEX "2 1\n6 10\n7 9\n"},
    {"rounded.mtx", REAL "2 2\n4\n2\n2.0000000000000004\n5\n"},
    {"unsymmetric.mtx", REAL "2 2\n4\n2\n2.000001\n5\n"},
    {"complex_symmetric.mtx", COMPLEX "2 2\n4 0\n0 2\n0 2\n5 0\n"},
    {"complex_diagonal.mtx", COMPLEX "1 1\n4 1\n"},
    {"singular.mtx", REAL "2 2\n1\n1\n1\n1\n"},
    {"needs_pivots.mtx", REAL "2 2\n0\n2\n4\n1\n"},
    {"indefinite.mtx", REAL "2 2\n1\n2\n2\n0\n"},
    {"nearly_singular.mtx", REAL "2 2\n1\n1\n1\n1.0000000000000002\n"},
    {"singular_in_float.mtx", REAL "2 2\n1\n2\n1\n2.0000002\n"},
    {"badly_scaled.mtx", REAL "2 2\n2e150\n1\n1\n3e-150\n"},
    {"growing.mtx", REAL "2 2\n1.6e308\n-1.6e308\n1.6e308\n1.6e308\n"},
    {"tall.mtx", REAL "3 1\n1\n2\n3\n"},
    {"nan.mtx", REAL "2 2\n4\n2\nnan\n5\n"},
    {"inf.mtx", REAL "2 1\n1\n-inf\n"},
    {"three.mtx", REAL "1 1\n3\n"},
    {"one.mtx", REAL "1 1\n1\n"},
    {"huge.mtx", REAL "1 1\n1e300\n"},
    {"tiny.mtx", REAL "1 1\n1e-300\n"},
    {"extreme.mtx", REAL "2 2\n1.6e308\n-1.2e308\n-1.2e308\n1.6e308\n"},
    {"overflowing.mtx", REAL "2 2\n1.6e308\n1e308\n1e308\n1.6e308\n"},
    {"empty.mtx", REAL "0 0\n"},
    {"no_columns.mtx", REAL "2 0\n"},
    {"broken.mtx", REAL "2 1\n1\n2,5\n"},
    {"vast.mtx", REAL "10000000 10000000\n"},
    {"old.mtx", "old"},
};

const char *path_in_variable(const char *name)
{
    const char *path = getenv(name);
    char *absolute = path && *path ? realpath(path, NULL) : NULL;
    ck_assert_msg(absolute || !path || !*path, "%s names %s, which does not exist", name, path);
    at_test_end(free, absolute);
    return absolute;
}

program_result shell(const char *line)
{
    describe("%s", line);
    const char *folder = scratch_folder(), *matrices = path_in_variable("TEGULA_TEST_MATRICES");
    for (int f = 0; f < COUNT(files); f++)
        save_in(folder, files[f][0], text_bytes(files[f][1]));
    const char *script = scratch_text("cd \"$1\" || exit 99; tegula() { \"$COMMAND\" \"$@\"; }; %s", line);
    return run_program(STRINGS("bash", "-c", script, "bash", folder),
                       STRINGS(scratch_text("COMMAND=%s", path_in_variable("TEGULA_TEST_COMMAND")),
                               scratch_text("MATRICES=%s", matrices ? matrices : "")));
}

const char *output_of(const char *line)
{
    program_result result = shell(line);
    ck_assert_msg(result.status == 0 && !*result.err, "exit status %d: %.900s", result.status, result.err);
    return result.out;
}

void assert_fails_and_writes_nothing(const char *words, int status, const char *message)
{
    const program_result result =
        shell(scratch_text(CPU_ONLY "tegula %s; status=$?; cat old.mtx; exit $status", words));
    assert_contains(result.err, message);
    ck_assert_int_eq(result.status, status);
    ck_assert_str_eq(result.out, "old");
}

double number_after(const char *text, const char *label)
{
    assert_contains(text, label);
    const char *start = strstr(text, label) + strlen(label);
    char *end = NULL;
    double number = strtod(start, &end);
    ck_assert_msg(end > start, "no number after \"%s\" in \"%.900s\"", label, text);
    return number;
}

#ifdef HAVE_MPI
/* After a failure mpirun would wait for seconds. */
const char *on_ranks(int ranks, const char *line)
{
    const char *text = "export";
    for (const char *const *entry = mpirun_environment("OMPI_MCA_odls_base_sigkill_timeout=0"); *entry; entry++)
        text = scratch_text("%s %s", text, *entry);
    text = scratch_text("%s; tegula() {", text);
    for (const char *const *word = under_mpirun(ranks, STRINGS("--quiet")); *word; word++)
        text = scratch_text("%s %s", text, *word);
    return scratch_text("%s \"$COMMAND\" \"$@\"; }; %s", text, line);
}
#endif

const char *saved(tg_type type, dense values)
{
    const char *path = scratch_text("%s/saved.npy", scratch_folder());
    assert_ok(tg_write(context, use(new_holding(type, values)), path));
    return path;
}

const char *setting_for(int place)
{
    if (place == 0)
        return CPU_ONLY "export TEGULA_TILE=48; ";
    if (place == 1)
        return machine_has_gpu() ? "export TEGULA_CORES=0 TEGULA_TILE=48; " : NULL;
#ifdef HAVE_MPI
    return scratch_text(CPU_ONLY "%s", on_ranks(4, ""));
#else
    return NULL;
#endif
}
