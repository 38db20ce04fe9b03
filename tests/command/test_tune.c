/* tegula tune, and what the other commands make of a profile. */
#include "tests/support/json.h"
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"

#include "tegula/heuristics.h"

#include <string.h>

#define OWN_HOME "unset TEGULA_PROFILE; export XDG_CONFIG_HOME=$PWD/config; "
#define ELSEWHERE "[Another node]\nmultiprocessors = 4\nfp64 = 1e11\n"

static void assert_measured(const json *device, const char *const keys[])
{
    for (; *keys; keys++)
        ck_assert_double_gt(number_in(device, *keys), 0);
}

START_TEST(tune_stores_what_info_then_shows)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *folder = scratch_folder();
    const char *path = save_in(folder, "profile", text_bytes("tegula-profile 1\n" ELSEWHERE "end\n"));
    const char *settings = scratch_text(CPU_ONLY "export TEGULA_PROFILE=%s; ", path);
    const json *tuned = parse_json(output_of(scratch_text("%s tegula tune --json", settings)));
    const json *cores = member(tuned, "hardware")->first;
    ck_assert_str_eq(text_in(tuned, "path"), path);
    ck_assert_ptr_null(cores->next);
    assert_measured(cores, STRINGS("fp64", "fp32", "memory_bandwidth", "task_seconds"));
    assert_contains(text_of_file(path), ELSEWHERE);

    const json *shown = member(parse_json(output_of(scratch_text("%s tegula info --json", settings))), "profile");
    ck_assert_str_eq(text_in(shown, "state"), "in use");
    const json *same = member(shown, "hardware")->first;
    ck_assert_str_eq(text_in(same, "name"), text_in(cores, "name"));
    ck_assert_double_eq_tol(number_in(same, "task_seconds") / number_in(cores, "task_seconds"), 1, 1e-3);
}
END_TEST

START_TEST(tune_replaces_a_damaged_profile_in_the_users_folder)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result =
        shell(CPU_ONLY OWN_HOME "mkdir -p config/tegula; cd config/tegula; "
                                "echo tegula-profile 1 >profile; TEGULA_CORES=1 tegula tune && "
                                "tegula info && cat profile && ls -A");
    ck_assert_int_eq(result.status, 0);
    assert_contains(result.err, "tegula: warning: the earlier profile was damaged, and is now /");
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
    assert_contains(result.out, "/config/tegula/profile\nDevices");
    assert_contains(result.out, "\nmultiprocessors = 1\nfp64 = ");
    assert_contains(result.out, "\nend\nprofile\nprofile.damaged\n");
}
END_TEST

START_TEST(tune_measures_the_gpu)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    SKIP_WITHOUT_GPU();
    const char *path = scratch_text("%s/profile", scratch_folder());
    const json *tuned = parse_json(output_of(scratch_text("TEGULA_PROFILE=%s tegula tune --json", path)));
    const json *device = member(tuned, "hardware")->first->next;
    ck_assert_ptr_nonnull(device);
    assert_measured(device, STRINGS("fp64", "fp32", "memory_bandwidth", "bus_bandwidth", "task_seconds"));
    tg_hardware gpu;
    assert_ok(tg_hardware_of_gpu(0, &gpu));
    assert_ok(tg_profile_apply(path, &gpu, 1));
    ck_assert_double_eq_tol(gpu.measured.rates.fp64 / number_in(device, "fp64"), 1, 1e-3);
    if (gpu.peak.tf32 > 0)
        assert_measured(device, STRINGS("tf32", "fp16"));
}
END_TEST

static const char *const states[][2] = {
    {"TEGULA_PROFILE=off tegula info", "Profile\n  off\n"},
    {OWN_HOME "tegula info", "Profile\n  none; 'tegula tune' would write /"},
    {"printf 'tegula-profile 1\\nend' >p; TEGULA_PROFILE=p tegula info", ": not measured\n"},
};

START_TEST(info_says_which_profile_is_in_use)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    assert_contains(output_of(scratch_text(CPU_ONLY "%s", states[_i][0])), states[_i][1]);
}
END_TEST

static const char *const despite_damage[][3] = {
    {"TEGULA_PROFILE=a.mtx tegula solve a.mtx", "backward error: 0.00e+00", "a.mtx: it is not a profile"},
    {"TEGULA_PROFILE=. tegula info", "Profile\n  ignored: .: cannot read it", "Is a directory"},
    {"TEGULA_PROFILE=none tegula info --json", "\"state\": \"ignored\"", "none: cannot read it: No such file"},
    {OWN_HOME "mkdir -p config/tegula; echo tegula-profile 7 >config/tegula/profile; tegula solve a.mtx", "cholesky",
     "it has format 7"},
};

START_TEST(a_damaged_profile_costs_one_warning)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const program_result result = shell(scratch_text(CPU_ONLY "%s", despite_damage[_i][0]));
    ck_assert_int_eq(result.status, 0);
    assert_contains(result.out, despite_damage[_i][1]);
    assert_contains(result.err, "tegula: warning: the profile is ignored: ");
    assert_contains(result.err, despite_damage[_i][2]);
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
}
END_TEST

#ifdef HAVE_MPI
/* By their own figures, their predictions would be far apart. */
START_TEST(ranks_with_different_profiles_plan_alike)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *folder = scratch_folder(), *identity = COORDINATE "600 600 600\n";
    for (int i = 1; i <= 600; i++)
        identity = scratch_text("%s%d %d 1\n", identity, i, i);
    for (int rank = 0; rank < 2; rank++) {
        tg_hardware core;
        assert_ok(tg_hardware_of_cores(1, &core));
        core.measured.rates.fp64 = core.peak.fp64 * (rank ? 0.002 : 1);
        core.measured.task_seconds = rank ? 1e-6 : 0.05;
        assert_ok(tg_profile_write(scratch_text("%s/%d", folder, rank), &core, 1));
    }
    const char *script = save_in(
        folder, "rank",
        text_bytes("#!/bin/sh\ncd \"${0%/*}\" || exit\n"
                   "TEGULA_PROFILE=$OMPI_COMM_WORLD_RANK$PMI_RANK TEGULA_LOG_MASK=decisions exec \"$REAL\" \"$@\"\n"));
    const char *solve = on_ranks(2, scratch_text("tegula solve %s", save(text_bytes(identity))));
    const program_result result =
        shell(scratch_text(CPU_ONLY "chmod +x %s; export REAL=$COMMAND COMMAND=%s; %s", script, script, solve));
    ck_assert_int_eq(result.status, 0);
    assert_contains(result.err, "the profile 0 corrects");
    assert_contains(result.err, "the profile 1 corrects");
    assert_contains(result.err, "tg_factorize: tile size");
    const char *first = strstr(result.err, "tg_factorize: tile size");
    assert_contains(first + 1, scratch_text("%.*s", (int)strcspn(first, "\n"), first));
}
END_TEST
#endif

void add_tune_tests(Suite *command)
{
    add_test(command, tune_stores_what_info_then_shows);
    add_test(command, tune_replaces_a_damaged_profile_in_the_users_folder);
    add_test(command, tune_measures_the_gpu);
    add_loop_test(command, info_says_which_profile_is_in_use, COUNT(states));
    add_loop_test(command, a_damaged_profile_costs_one_warning, COUNT(despite_damage));
#ifdef HAVE_MPI
    add_test(command, ranks_with_different_profiles_plan_alike);
#endif
}
