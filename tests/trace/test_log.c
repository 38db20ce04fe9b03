#include "tests/support/files.h"
#include "tests/support/problems.h"

#include <string.h>
#include <unistd.h>

enum { KIND_COUNT = 4, ALL_KINDS = (1 << KIND_COUNT) - 1, TEXT_SIZE = 16384, ODD_TILE = 37 };

/* The library calls one message at a time, so this needs no lock. */
static struct {
    _Atomic unsigned kinds;
    char text[ALL_KINDS + 1][TEXT_SIZE];
} heard;

static void listen_to(tg_log_kind kind, const char *message, void *arg)
{
    if (arg != &heard)
        return;
    size_t used = strlen(heard.text[kind]);
    (void)snprintf(heard.text[kind] + used, TEXT_SIZE - used, "%s\n", message);
    heard.kinds |= kind;
}

static void restore_log(void *unused)
{
    (void)unused;
    for (const char *const *name = STRINGS("log_level", "log_mask", "log_file"); *name; name++)
        (void)tg_set(NULL, *name, NULL);
    tg_log_to_file(NULL);
}

static void set_log(const char *level, const char *mask)
{
    at_test_end(restore_log, NULL);
    assert_ok(tg_set(NULL, "log_level", level));
    assert_ok(tg_set(NULL, "log_mask", mask));
}

static void start_listening(const char *level, const char *mask)
{
    set_log(level, mask);
    memset(heard.text, 0, sizeof heard.text);
    heard.kinds = 0;
    tg_log_to_callback(listen_to, &heard);
}

static void cause_an_error(void)
{
    assert_status(tg_potrf(context, (tg_matrix){0}), TG_INVALID_ARGUMENT);
}

/* The operands lie at different offsets in one matrix, so no tiling of it suits all three. */
static void cause_every_kind(void)
{
    cause_an_error();
    use_tile(ODD_TILE);
    view whole = new_in(HOST_MEMORY, TG_DOUBLE, 90, 250);
    fill_randomly(whole);
    tg_matrix W = use(whole);
    assert_ok(
        tg_gemm(context, 1, tg_block(W, 1, 1, 80, 80), tg_block(W, 2, 83, 80, 80), 1, tg_block(W, 3, 165, 80, 80)));
    assert_ok(tg_sync(W));
}

static const struct {
    const char *level, *mask;
    unsigned kinds;
} selections[] = {
    {"off", "0", 0},
    {"errors", "0", TG_LOG_ERRORS},
    {"calls", "0", TG_LOG_ERRORS | TG_LOG_CALLS},
    {"3", "0", TG_LOG_ERRORS | TG_LOG_CALLS | TG_LOG_HINTS},
    {"decisions", "0", ALL_KINDS},
    {"0", "hints", TG_LOG_HINTS},
    {"off", "calls,decisions", TG_LOG_CALLS | TG_LOG_DECISIONS},
    {"errors", "8", TG_LOG_ERRORS | TG_LOG_DECISIONS},
};

START_TEST(level_and_mask_select_kinds)
{
    describe("level %s, mask %s", selections[_i].level, selections[_i].mask);
    start_listening(selections[_i].level, selections[_i].mask);
    cause_every_kind();
    ck_assert_uint_eq(heard.kinds, selections[_i].kinds);
}
END_TEST

START_TEST(messages_say_what_happened)
{
    start_listening("decisions", NULL);
    cause_every_kind();
    assert_contains(heard.text[TG_LOG_ERRORS], "tg_potrf: argument 1 (A)");
    assert_contains(heard.text[TG_LOG_DECISIONS], scratch_text("%d", ODD_TILE));
    assert_contains(heard.text[TG_LOG_HINTS], "tg_gemm");
    assert_status(tg_check(failing_at(context, 7).handle), TG_NOT_POSITIVE_DEFINITE);
    assert_contains(heard.text[TG_LOG_ERRORS], "order 7");
}
END_TEST

START_TEST(every_routine_logs_its_call)
{
    tg_matrix A = use(new_matrix(TG_DOUBLE, 4, 4)), B = use(new_matrix(TG_DOUBLE, 4, 4));
    tg_generator generator = generator_of(TG_DOUBLE, constant(4, 4, 1));
    start_listening("calls", NULL);
    assert_ok(tg_generate(context, &generator, A));
    assert_ok(tg_copy(context, A, B));
    assert_ok(tg_norm(context, TG_NORM_MAX, A, tg_block(B, 0, 0, 1, 1)));
    assert_ok(tg_gemm(context, 1, A, A, 0, B));
    assert_ok(tg_herk(context, 1, A, 0, tg_lower(B)));
    assert_ok(tg_laset(context, 0, 1, A));
    assert_ok(tg_potrf(context, tg_lower(A)));
    assert_ok(tg_potrs(context, tg_lower(A), B));
    assert_ok(tg_trsm(context, TG_LEFT, 1, tg_lower(A), B));
    assert_ok(tg_wait(context));
    for (const char *const *name =
             STRINGS("generate", "copy", "norm", "gemm", "herk", "laset", "potrf", "potrs", "trsm");
         *name; name++)
        assert_contains(heard.text[TG_LOG_CALLS], scratch_text("tg_%s", *name));
}
END_TEST

START_TEST(latest_destination_gets_the_log)
{
    FILE *file = scratch_file();
    const char *path = scratch_text("%s/log", scratch_folder());
    start_listening("errors", NULL);
    tg_log_to_file(file);
    cause_an_error();
    const char *in_file = contents_of(file);
    assert_contains(in_file, "tg_potrf");

    assert_ok(tg_set(NULL, "log_file", path));
    assert_status(tg_laset(context, 0, 0, (tg_matrix){0}), TG_INVALID_ARGUMENT);
    assert_contains(text_of_file(path), "tg_laset");
    ck_assert_str_eq(contents_of(file), in_file);
    ck_assert_uint_eq(heard.kinds, 0);
}
END_TEST

START_TEST(log_file_that_cannot_be_opened_is_refused)
{
    const char *path = scratch_text("%s/missing/log", scratch_folder());
    assert_status(tg_set(NULL, "log_file", path), TG_FILE_ERROR);
    assert_contains(tg_last_error()->message, path);
}
END_TEST

START_TEST(null_sends_the_log_back_to_stderr)
{
    FILE *captured = capture_stderr();
    start_listening("errors", NULL);
    tg_log_to_callback(NULL, NULL);
    cause_an_error();
    assert_contains(contents_of(captured), "tg_potrf");
    ck_assert_uint_eq(heard.kinds, 0);
}
END_TEST

START_TEST(variables_turn_the_log_on)
{
    CONTINUE_IN_FRESH_PROCESS(
        STRINGS("TEGULA_GPUS=0", "TEGULA_LOG_LEVEL=calls", scratch_text("TEGULA_LOG_FILE=%s/log", scratch_folder())));
    assert_solver_works();
    assert_contains(text_of_file(tg_get(NULL, "log_file")), "tg_potrs");
}
END_TEST

START_TEST(disabling_is_for_good)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("TEGULA_GPUS=0", "TEGULA_LOG_LEVEL=decisions"));
    tg_log_disable();
    cause_every_kind();
    assert_ok(tg_finalize());
    start_listening("decisions", "15");
    cause_an_error();
    ck_assert_uint_eq(heard.kinds, 0);
}
END_TEST

START_TEST(other_libraries_may_write_to_the_log)
{
    start_listening("off", "hints");
    ck_assert(tg_log_is_on(TG_LOG_HINTS) && !tg_log_is_on(TG_LOG_CALLS));
    tg_log_message(TG_LOG_HINTS, "100%s of it");
    tg_log_message(TG_LOG_HINTS, NULL);
    tg_log_message(TG_LOG_CALLS, "unheard");
    ck_assert_uint_eq(heard.kinds, TG_LOG_HINTS);
    ck_assert_str_eq(heard.text[TG_LOG_HINTS], "100%s of it\n");
}
END_TEST

Suite *log_suite(void)
{
    Suite *suite = suite_create("log");
    add_loop_test(suite, level_and_mask_select_kinds, COUNT(selections));
    add_test(suite, messages_say_what_happened);
    add_test(suite, every_routine_logs_its_call);
    add_test(suite, latest_destination_gets_the_log);
    add_test(suite, log_file_that_cannot_be_opened_is_refused);
    add_test(suite, null_sends_the_log_back_to_stderr);
    add_test(suite, variables_turn_the_log_on);
    add_test(suite, other_libraries_may_write_to_the_log);
    add_test(suite, disabling_is_for_good);
    return suite;
}
