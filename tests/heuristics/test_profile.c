/* Profiles: their format, their place, and what a damaged one does. */
#include "tests/support/shell.h"
#include "tests/support/suite_parts.h"

#include "tegula/heuristics.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEAD "tegula-profile 1\n"
#define H100 "[H100_SXM]\nmultiprocessors = 132\n"
#define SOUND HEAD H100 "fp64 = 5.9e13\nend\n"

static tg_hardware measured_card(const char *name, double fp32)
{
    tg_hardware hardware = named_card(name);
    hardware.measured.rates.fp32 = fp32;
    return hardware;
}

static tg_hardware card_by_profile(const char *name, const char *path)
{
    tg_hardware hardware = named_card(name);
    assert_ok(tg_profile_apply(path, &hardware, 1));
    return hardware;
}

/* Users have such files. Never change this one. */
static const char format_1[] = "tegula-profile 1\n"
                               "# Operations a second, bytes a second, and seconds.\n"
                               "\n"
                               "[B200]\n"
                               "multiprocessors = 148\n"
                               "fp64 = 3.5e+13\n"
                               "fp32 = 6.6e+13\n"
                               "tf32 = 7.25e+14\n"
                               "fp16 = 1.696e+15\n"
                               "fp8 = 3e+15\n"
                               "fp4 = 6e+15\n"
                               "int8 = 2.9e+15\n"
                               "memory_bandwidth = 6.5e+12\n"
                               "bus_bandwidth = 5.5e+10\n"
                               "task_seconds = 3.75e-05\n"
                               "\n"
                               "end\n";

START_TEST(format_1_is_read_and_written)
{
    const tg_hardware h = card_by_profile("B200", save(text_bytes(format_1)));
    const tg_rates rates = h.measured.rates;
    ck_assert(rates.fp64 == 3.5e13 && rates.fp32 == 6.6e13 && rates.tf32 == 7.25e14 && rates.fp16 == 1.696e15);
    ck_assert(rates.fp8 == 3e15 && rates.fp4 == 6e15 && rates.int8 == 2.9e15);
    ck_assert(h.measured.memory_bandwidth == 6.5e12 && h.measured.bus_bandwidth == 5.5e10);
    ck_assert(h.measured.task_seconds == 3.75e-5);
    const char *path = scratch_text("%s/profile", scratch_folder());
    assert_ok(tg_profile_write(path, &h, 1));
    ck_assert_str_eq(text_of_file(path), format_1);
}
END_TEST

static const char *const edited[] = {
    "\xEF\xBB\xBF" SOUND,
    "tegula-profile 1\r\n[H100_SXM]\r\nmultiprocessors = 132\r\nfp64 = 5.9e13\r\nend\r\n",
    "tegula-profile 1\r[H100_SXM]\rmultiprocessors = 132\rfp64 = 5.9e13\rend",
    "\n# mine\n  tegula-profile\t1 \n\n\t[ H100_SXM ] # big\nFP64=59000000000000.0  # hot\n "
    "multiprocessors\t=132\nEND\n\n#",
    HEAD H100 "of_a_later_release = any words\nfp64 = 5.9e13\nfp32 = 0\nend\n",
    HEAD "[L4]\nmultiprocessors = 58\nfp64 = 4e11\n" H100 "fp64 = 5.9e13\nend\n",
    HEAD "[H100_SXM]\nmultiprocessors = 66\nfp64 = 2.95e13\nend\n",
    HEAD H100 "fp64 = 5.9e13\nfp4 = 1e15\nend\n",
};

START_TEST(an_edited_profile_gives_the_same_and_can_be_added_to)
{
    const char *path = save(text_bytes(edited[_i]));
    const tg_hardware other = measured_card("A10_PCIE", 2e13);
    for (int pass = 0; pass < 2; pass++) {
        const tg_rates rates = card_by_profile("H100_SXM", path).measured.rates;
        ck_assert(rates.fp64 == 5.9e13 && rates.fp32 == 0 && rates.fp4 == 0);
        assert_ok(tg_profile_write(path, &other, 1));
    }
    ck_assert_double_eq(card_by_profile("A10_PCIE", path).measured.rates.fp32, 2e13);
}
END_TEST

static void assert_ignored_whole(const char *path, const char *cause)
{
    tg_hardware both[] = {measured_card("H100_SXM", 5e13), named_card("L4")};
    assert_status(tg_profile_apply(path, both, COUNT(both)), TG_FILE_ERROR);
    assert_contains(tg_last_error()->message, path);
    assert_contains(tg_last_error()->message, cause);
    ck_assert(both[0].measured.rates.fp64 == 0 && both[0].measured.rates.fp32 == 5e13);
}

#define THEN(rest) HEAD H100 "fp64 = 5.9e13\n" rest "end\n"

static const struct {
    bytes contents;
    const char *cause;
} damaged[] = {
    {BYTES(""), "it is not a profile"},
    {BYTES("\x93NUMPY\1\0"), "it is not a profile"},
    {BYTES("\xFF\xFEt\0e\0"), "UTF-8"},
    {BYTES("tegula-profile\nend\n"), "it is not a profile"},
    {BYTES("tegula-profile 1.5\nend\n"), "it is not a profile"},
    {BYTES("tegula-profile 2 with more\n{}"), "it has format 2, from a later Tegula"},
    {BYTES(SOUND "\0\0"), "NUL"},
    {BYTES(SOUND SOUND), "line 6: \"tegula-profile 1\" comes after \"end\""},
    {BYTES(HEAD "fp64 = 5.9e13\nend\n"), "line 2: \"fp64 = 5.9e13\" is not"},
    {BYTES(THEN("fp32 = nan\n")), "line 5: fp32 is \"nan\", but must be a number from"},
    {BYTES(THEN("fp32 = inf\n")), "fp32 is \"inf\""},
    {BYTES(THEN("fp32 = -5e13\n")), "fp32 is \"-5e13\""},
    {BYTES(THEN("fp32 = 5,4e13\n")), "fp32 is \"5,4e13\""},
    {BYTES(THEN("fp32 = 54\n")), "fp32 is \"54\""},
    {BYTES(THEN("fp32 =\n")), "fp32 is \"\""},
    {BYTES(THEN("task_seconds = 40\n")), "task_seconds is \"40\""},
    {BYTES(THEN("fp32 = 5e16\n")), "fp32 of [H100_SXM] comes to 5e+16"},
    {BYTES(THEN("[L4]\nmultiprocessors = 58\nmemory_bandwidth = 1e7\n")), "memory_bandwidth of [L4]"},
    {BYTES(THEN("[elsewhere]\nmultiprocessors = 1\nfp64 = 1e300\n")), "line 7: fp64"},
    {BYTES(THEN("fp64 = 6e13\n")), "fp64 is given twice"},
    {BYTES(THEN("multiprocessors = 1\n")), "multiprocessors is given twice"},
    {BYTES(THEN(H100)), "there is a section [H100_SXM] already"},
    {BYTES(THEN("[L4]\n")), "[L4] ends without multiprocessors"},
    {BYTES(THEN("[L4]\nmultiprocessors = 1.5\n")), "a whole number"},
    {BYTES(THEN("[L4\n")), "must be a name in brackets"},
    {BYTES(THEN("[]\n")), "a name must have 1 to 63 bytes"},
    {BYTES(THEN("\x1b[2J what\n")), "line 5: \"?[2J what\" is not"},
};

START_TEST(a_damaged_profile_changes_nothing)
{
    assert_ignored_whole(save(damaged[_i].contents), damaged[_i].cause);
}
END_TEST

START_TEST(a_profile_cut_anywhere_is_damaged)
{
    const char *folder = scratch_folder();
    for (size_t size = strlen(HEAD); size < strlen(SOUND) - 1; size++) {
        describe("%zu bytes", size);
        assert_ignored_whole(save_in(folder, "cut", (bytes){SOUND, size}), "");
    }
}
END_TEST

START_TEST(a_long_line_is_not_read_in_part)
{
    assert_ignored_whole(save(text_bytes(scratch_text(HEAD H100 "fp64 = 5.9e13%300s\nend\n", "7"))), "line 4");
    const char *path = save(text_bytes(scratch_text(HEAD H100 "fp64 = 5.9e13 #%300s\nend\n", "7")));
    ck_assert_double_eq(card_by_profile("H100_SXM", path).measured.rates.fp64, 5.9e13);
}
END_TEST

START_TEST(what_is_no_profile_is_neither_read_nor_replaced)
{
    const char *folder = scratch_folder(), *pipe = scratch_text("%s/pipe", folder);
    const char *huge = save_in(folder, "huge", text_bytes(SOUND));
    const char *thesis = save_in(folder, "thesis", text_bytes("Chapter 1\n"));
    const char *later = save_in(folder, "later", text_bytes("tegula-profile 2\n"));
    ck_assert(mkfifo(pipe, 0600) == 0 && truncate(huge, 1 << 30) == 0);
    const char *const cases[][2] = {{folder, "directory"},
                                    {pipe, "not a regular file"},
                                    {huge, "larger than"},
                                    {thesis, "not a profile"},
                                    {later, "later"}};
    const tg_hardware h = measured_card("L4", 2e13);
    for (int i = 0; i < COUNT(cases); i++) {
        assert_ignored_whole(cases[i][0], cases[i][1]);
        assert_status(tg_profile_write(cases[i][0], &h, 1), TG_FILE_ERROR);
        assert_contains(tg_last_error()->message, cases[i][1]);
    }
    ck_assert_str_eq(text_of_file(thesis), "Chapter 1\n");
    ck_assert_str_eq(text_of_file(later), "tegula-profile 2\n");
    assert_ignored_whole(scratch_text("%s/none", folder), "No such file");
    assert_status(tg_profile_write(scratch_text("%s/none/profile", folder), &h, 1), TG_FILE_ERROR);
}
END_TEST

START_TEST(writing_keeps_the_rest_and_puts_a_damaged_one_aside)
{
    const char *path =
        save(text_bytes(HEAD "# ours\n" H100 "fp64 = 5.9e13\n[L4]\nmultiprocessors=58\nlater = 1\nend\n"));
    const tg_hardware h = measured_card("H100_SXM", 5.4e13);
    assert_ok(tg_profile_write(path, &h, 1));
    ck_assert_str_eq(text_of_file(path),
                     HEAD "# ours\n[L4]\nmultiprocessors=58\nlater = 1\n" H100 "fp32 = 5.4e+13\n\nend\n");
    path = save(text_bytes(HEAD "[L4]\n"));
    assert_ok(tg_profile_write(path, &h, 1));
    ck_assert_double_eq(card_by_profile("H100_SXM", path).measured.rates.fp32, 5.4e13);
    ck_assert_str_eq(text_of_file(scratch_text("%s.damaged", path)), HEAD "[L4]\n");
}
END_TEST

START_TEST(what_could_not_be_read_back_is_not_written)
{
    const char *path = save(text_bytes(SOUND));
    tg_hardware wrong[] = {measured_card("L4", NAN), measured_card("L4", 1e17), named_card("L4"), named_card("L4"),
                           named_card("L4")};
    strcpy(wrong[2].name, "L4]\nend\n#");
    strcpy(wrong[3].name, "");
    strcpy(wrong[4].name, "L4 ");
    for (int i = 0; i < COUNT(wrong); i++)
        assert_error(tg_profile_write(path, &wrong[i], 1), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_profile_write(path, (tg_hardware[]){named_card("L4"), named_card("L4")}, 2), TG_INVALID_ARGUMENT,
                 -2);
    assert_error(tg_profile_write(path, NULL, 1), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_profile_apply(path, wrong, 1), TG_INVALID_ARGUMENT, -2);
    assert_error(tg_profile_apply(path, wrong, -1), TG_INVALID_ARGUMENT, -3);
    ck_assert_str_eq(text_of_file(path), SOUND);
}
END_TEST

typedef struct {
    const char *path;
    tg_hardware hardware;
    tg_status status;
} writer;

static void *write_own(void *arg)
{
    writer *w = arg;
    w->status = tg_profile_write(w->path, &w->hardware, 1);
    return NULL;
}

START_TEST(writers_at_once_keep_each_others_sections)
{
    enum { WRITERS = 8 };
    const char *path = scratch_text("%s/profile", scratch_folder());
    writer writers[WRITERS];
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        writers[i] = (writer){path, measured_card(tg_known_gpu(i)->name, 1e13)};
    for (int i = 0; i < WRITERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, write_own, &writers[i]), 0);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < WRITERS; i++) {
        assert_ok(writers[i].status);
        ck_assert_double_eq(card_by_profile(tg_known_gpu(i)->name, path).measured.rates.fp32, 1e13);
    }
}
END_TEST

static void leave_locale(void *unused)
{
    (void)unused;
    (void)setlocale(LC_ALL, "C");
}

/* Turkish has a decimal comma, and its own small I. */
START_TEST(a_profile_is_the_same_in_any_locale)
{
    const char *folder = scratch_folder(), *path = scratch_text("%s/profile", folder);
    (void)run_program(STRINGS("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", scratch_text("%s/built", folder)), NULL);
    set_variable("LOCPATH", folder);
    at_test_end(leave_locale, NULL);
    if (!setlocale(LC_ALL, "built"))
        SKIP("localedef cannot build tr_TR");
    const tg_hardware h = card_by_profile("B200", save(text_bytes(format_1)));
    assert_ok(tg_profile_write(path, &h, 1));
    ck_assert_str_eq(text_of_file(path), format_1);
    ck_assert_str_eq(named_card("h100_pcie").name, "H100_PCIE");
}
END_TEST

START_TEST(the_option_says_where_it_is)
{
    stop_workers();
    const char *home = scratch_folder();
    set_variable("TEGULA_PROFILE", NULL);
    set_variable("HOME", home);
    set_variable("XDG_CONFIG_HOME", "relative");
    ck_assert_str_eq(tg_profile_path(), scratch_text("%s/.config/tegula/profile", home));
    set_variable("XDG_CONFIG_HOME", scratch_text("%s/new/config", home));
    ck_assert_str_eq(tg_profile_path(), scratch_text("%s/new/config/tegula/profile", home));

    const tg_hardware h = measured_card("L4", 2e13);
    ck_assert_double_eq(card_by_profile("L4", NULL).measured.rates.fp32, 0);
    assert_ok(tg_profile_write(NULL, &h, 1));
    ck_assert_double_eq(card_by_profile("L4", NULL).measured.rates.fp32, 2e13);
    ck_assert_double_eq(named_card("L4").measured.rates.fp32, 0);

    set_variable("TEGULA_PROFILE", "off");
    ck_assert_ptr_null(tg_profile_path());
    ck_assert_double_eq(card_by_profile("L4", NULL).measured.rates.fp32, 0);
    assert_error(tg_profile_write(NULL, &h, 1), TG_INVALID_ARGUMENT, -1);
    set_variable("TEGULA_PROFILE", "some/where");
    ck_assert_str_eq(tg_profile_path(), "some/where");
}
END_TEST

static void stop_and_restore_log(void *unused)
{
    (void)unused;
    (void)tg_finalize();
    tg_log_to_file(NULL);
}

/* The log of one product on a core, under that profile. */
static const char *log_of_a_product(const char *profile)
{
    stop_workers();
    set_variable("TEGULA_PROFILE", profile);
    set_variable("TEGULA_LOG_MASK", "errors,decisions");
    set_variable("TEGULA_GPUS", "0");
    set_variable("TEGULA_CORES", "1");
    FILE *log = scratch_file();
    at_test_end(stop_and_restore_log, NULL);
    tg_log_to_file(log);
    tg_matrix *A = scratch_matrix(), *C = scratch_matrix();
    assert_ok(tg_set(context, "tile", "300"));
    assert_ok(tg_create(context, A, TG_DOUBLE, 300, 300));
    assert_ok(tg_create(context, C, TG_DOUBLE, 300, 300));
    assert_ok(tg_gemm(context, 1, *A, *A, 0, *C));
    assert_ok(tg_wait(context));
    return contents_of(log);
}

static const char *profile_of_cores(double share_of_peak)
{
    const char *path = scratch_text("%s/profile", scratch_folder());
    tg_hardware cores;
    assert_ok(tg_hardware_of_cores(4, &cores));
    cores.measured.rates.fp64 = share_of_peak * cores.peak.fp64;
    assert_ok(tg_profile_write(path, &cores, 1));
    return path;
}

START_TEST(the_runtime_plans_with_it)
{
    const double slow = number_after(log_of_a_product(profile_of_cores(0.005)), "predicted to take ");
    const double fast = number_after(log_of_a_product(profile_of_cores(0.02)), "predicted to take ");
    ck_assert_double_eq_tol(slow / fast, 4, 0.2);
    tg_hardware core;
    assert_ok(tg_hardware_of_cores(1, &core));
    ck_assert_double_eq_tol(core.measured.rates.fp64 / core.peak.fp64, 0.02, 1e-4);
}
END_TEST

START_TEST(a_damaged_one_is_only_logged)
{
    const double without = number_after(log_of_a_product("off"), "predicted to take ");
    const char *path = profile_of_cores(0.005);
    ck_assert_int_eq(truncate(path, (off_t)strlen(text_of_file(path)) - 4), 0);
    assert_error(tg_hardware_of_cores(-1, &(tg_hardware){0}), TG_INVALID_ARGUMENT, -1);
    const char *log = log_of_a_product(path);
    assert_contains(log, scratch_text("the profile is ignored: %s: it is cut short", path));
    ck_assert_double_eq(number_after(log, "predicted to take "), without);
    tg_hardware core;
    assert_ok(tg_hardware_of_cores(1, &core));
    ck_assert_double_eq(core.measured.rates.fp64, 0);
    ck_assert_str_eq(tg_last_error()->routine, "tg_hardware_of_cores");
}
END_TEST

void add_profile_tests(Suite *hardware)
{
    add_test(hardware, format_1_is_read_and_written);
    add_loop_test(hardware, an_edited_profile_gives_the_same_and_can_be_added_to, COUNT(edited));
    add_loop_test(hardware, a_damaged_profile_changes_nothing, COUNT(damaged));
    add_test(hardware, a_profile_cut_anywhere_is_damaged);
    add_test(hardware, a_long_line_is_not_read_in_part);
    add_test(hardware, what_is_no_profile_is_neither_read_nor_replaced);
    add_test(hardware, writing_keeps_the_rest_and_puts_a_damaged_one_aside);
    add_test(hardware, what_could_not_be_read_back_is_not_written);
    add_test(hardware, writers_at_once_keep_each_others_sections);
    add_test(hardware, a_profile_is_the_same_in_any_locale);
    add_test(hardware, the_option_says_where_it_is);
    add_test(hardware, the_runtime_plans_with_it);
    add_test(hardware, a_damaged_one_is_only_logged);
}
