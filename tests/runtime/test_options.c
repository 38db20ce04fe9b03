#include "tests/support/problems.h"

#include <ctype.h>

static tg_status start_workers(void)
{
    const tg_device_info *host = NULL;
    return tg_device(0, &host);
}

static void assert_names(tg_status status, const char *culprit, const char *valid)
{
    assert_status(status, TG_INVALID_ARGUMENT);
    assert_contains(tg_last_error()->message, culprit);
    assert_contains(tg_last_error()->message, valid);
}

START_TEST(every_option_is_described)
{
    ck_assert_ptr_null(tg_option(-1));
    ck_assert_ptr_nonnull(tg_option(0));
    for (int o = 0; tg_option(o); o++) {
        const tg_option_info *option = tg_option(o);
        char *variable = scratch_text("TEGULA_%s", option->name);
        for (char *letter = variable; *letter; letter++)
            *letter = (char)toupper(*letter);
        ck_assert_str_eq(option->variable, variable);
        ck_assert(*option->values && *option->purpose);
        ck_assert_ptr_nonnull(tg_get(context, option->name));
    }
}
END_TEST

static const struct {
    const char *name;
    const char *const *good, *const *bad;
} values[] = {
    {"tile", STRINGS("auto", "1", "2048"), STRINGS("0", "-4", "4x", "1.5", "", "99999999999999999999")},
    {"cores", STRINGS("auto", "0", "1"), STRINGS("-1", "many")},
    {"gpus", STRINGS("auto", "0", "1"), STRINGS("-1", "all")},
    {"streams", STRINGS("1", "8"), STRINGS("0", "few")},
    {"gpu_memory", STRINGS("auto", "1M", "512M", "2G"), STRINGS("0", "-1G", "2X", "G", "99999999999999999G")},
    {"scheduler", STRINGS("dmdas", "dmda", "lws", "ws", "prio", "eager"), STRINGS("pheft", "dmdass", "dmda, lws")},
    {"log_level", STRINGS("errors", "calls", "hints", "decisions", "4", "0", "off"), STRINGS("5", "loud")},
    {"log_mask", STRINGS("hints", "calls,decisions", "15", "0"), STRINGS("calls,hint", "16")},
};

START_TEST(values_are_checked_when_set)
{
    const char *name = values[_i].name;
    stop_workers();
    assert_ok(tg_set(context, name, NULL));
    const char *original = scratch_text("%s", tg_get(context, name)), *latest = NULL;
    for (const char *const *good = values[_i].good; *good; good++) {
        describe("%s=%s", name, *good);
        latest = *good;
        assert_ok(tg_set(context, name, latest));
        ck_assert_str_eq(tg_get(context, name), latest);
    }
    for (const char *const *bad = values[_i].bad; *bad; bad++) {
        describe("%s=%s", name, *bad);
        assert_names(tg_set(context, name, *bad), *bad, option_named(name)->values);
        ck_assert_str_eq(tg_get(context, name), latest);
    }
    assert_ok(tg_set(context, name, NULL));
    ck_assert_str_eq(tg_get(context, name), original);
}
END_TEST

START_TEST(misspelt_option_is_named_with_the_valid_ones)
{
    assert_names(tg_set(context, "tiles", "4"), "tiles", "gpu_memory");
    assert_status(tg_set(context, NULL, "4"), TG_INVALID_ARGUMENT);
    ck_assert_ptr_null(tg_get(context, "sheduler"));
    assert_names(tg_last_error()->status, "sheduler", "scheduler");
}
END_TEST

static int64_t tasks_of_potrf(tg_context *ctx)
{
    linear_system system = new_system(HOST_MEMORY, SMALL_ORDER);
    assert_ok(tg_potrf(ctx, use(system.A)));
    assert_ok(tg_wait(ctx));
    return tg_count(ctx, TG_TASKS_ON_CPU);
}

START_TEST(tile_belongs_to_a_context)
{
    tg_context *fine = scratch_context(), *coarse = scratch_context();
    const char *original = scratch_text("%s", tg_get(context, "tile"));
    assert_ok(tg_set(fine, "tile", "3"));
    assert_ok(tg_set(NULL, "tile", "5"));
    assert_ok(tg_set(coarse, "tile", "12"));
    ck_assert_str_eq(tg_get(context, "tile"), original);
    ck_assert_str_eq(tg_get(NULL, "tile"), "5");
    ck_assert_int_gt(tasks_of_potrf(fine), tasks_of_potrf(coarse));
}
END_TEST

START_TEST(process_options_close_when_the_workers_start)
{
    stop_workers();
    view A = new_in(CREATED_MEMORY, TG_DOUBLE, 4, 4);
    assert_ok(tg_set(context, "cores", "1"));
    assert_ok(tg_laset(context, 0, 1, A.handle));
    for (const char *const *name = STRINGS("cores", "gpus", "streams", "gpu_memory", "scheduler"); *name; name++)
        assert_names(tg_set(context, *name, NULL), *name, "started");
    assert_ok(tg_set(context, "tile", "7"));
    ck_assert_str_eq(tg_get(NULL, "cores"), "1");
    const tg_device_info *host = NULL;
    assert_ok(tg_device(0, &host));
    ck_assert_int_eq(host->workers, 1);
}
END_TEST

START_TEST(set_comes_before_our_variable_before_starpus)
{
    stop_workers();
    set_variable("TEGULA_SCHEDULER", NULL);
    set_variable("STARPU_SCHED", NULL);
    ck_assert_str_eq(tg_get(context, "scheduler"), "dmdas");
    set_variable("STARPU_SCHED", "lws");
    ck_assert_str_eq(tg_get(context, "scheduler"), "lws");
    set_variable("TEGULA_SCHEDULER", "prio");
    ck_assert_str_eq(tg_get(context, "scheduler"), "prio");
    assert_ok(tg_set(context, "scheduler", "eager"));
    ck_assert_str_eq(tg_get(context, "scheduler"), "eager");
    assert_ok(tg_set(context, "scheduler", NULL));
    ck_assert_str_eq(tg_get(context, "scheduler"), "prio");
    set_variable("TEGULA_TILE", "96");
    ck_assert_str_eq(tg_get(context, "tile"), "96");
}
END_TEST

START_TEST(bad_variable_fails_the_start_until_it_is_mended)
{
    static const struct {
        const char *name, *value, *culprit, *valid;
    } mistakes[] = {
        {"TEGULA_TILE", "huge", "TEGULA_TILE", "auto"},       {"TEGULA_LOG_LEVEL", "loud", "loud", "decisions"},
        {"TEGULA_TILES", "4", "TEGULA_TILES", "TEGULA_GPUS"}, {"TEGULA_SCHEDULER", "dmdaz", "dmdaz", "dmdas"},
        {"STARPU_SCHED", "pheft", "pheft", "dmdas"},          {"STARPU_SCHED", "egaer", "egaer", "eager"},
    };
    stop_workers();
    set_variable("TEGULA_SCHEDULER", NULL);
    set_variable("TEGULA_TEST_ANYTHING", "1");
    view A = new_in(HOST_MEMORY, TG_DOUBLE, 4, 4);
    for (int m = 0; m < COUNT(mistakes); m++) {
        describe("%s=%s", mistakes[m].name, mistakes[m].value);
        set_variable(mistakes[m].name, mistakes[m].value);
        assert_names(start_workers(), mistakes[m].culprit, mistakes[m].valid);
        assert_names(tg_laset(context, 0, 1, use(A)), mistakes[m].culprit, mistakes[m].valid);
        set_variable(mistakes[m].name, NULL);
    }
    assert_untouched(A);
    assert_solver_works();
}
END_TEST

START_TEST(impossible_workers_fail_the_start)
{
    stop_workers();
    assert_ok(tg_set(context, "cores", "0"));
    assert_names(start_workers(), "cores", "GPU");
    assert_ok(tg_set(context, "cores", NULL));
    assert_ok(tg_set(context, "gpus", "99"));
    ck_assert_int_ne(start_workers(), TG_OK);
    assert_contains(tg_last_error()->message, "99");
    assert_ok(tg_set(context, "gpus", "0"));
    assert_solver_works();
}
END_TEST

START_TEST(versions_are_listed)
{
    ck_assert_int_eq(tg_version(), TG_VERSION);
    const char *listing = "";
    for (int c = 0; tg_component(c); c++)
        listing = scratch_text("%s%s %s\n", listing, tg_component(c)->name, tg_component(c)->version);
    assert_contains(listing, scratch_text("Tegula %d.%d.%d", TG_VERSION_MAJOR, TG_VERSION_MINOR, TG_VERSION_PATCH));
    assert_contains(listing, "StarPU 1.4");
    ck_assert_ptr_null(tg_component(-1));
}
END_TEST

Suite *options_suite(void)
{
    Suite *suite = suite_create("options");
    add_test(suite, every_option_is_described);
    add_test(suite, misspelt_option_is_named_with_the_valid_ones);
    add_test(suite, versions_are_listed);
    add_test(suite, tile_belongs_to_a_context);
    add_loop_test(suite, values_are_checked_when_set, COUNT(values));
    add_test(suite, process_options_close_when_the_workers_start);
    add_test(suite, set_comes_before_our_variable_before_starpus);
    add_test(suite, bad_variable_fails_the_start_until_it_is_mended);
    add_test(suite, impossible_workers_fail_the_start);
    return suite;
}
