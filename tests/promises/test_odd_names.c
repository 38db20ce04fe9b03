/* Paths, names and values with any bytes, and of any length, stay text wherever they are shown. */
#include "promises.h"
#include "tests/support/shell.h"
#include "tests/trace/watched.h"

#include <limits.h>
#include <string.h>

#define EURO "\xe2\x82\xac"
#define UNKNOWN "\xef\xbf\xbd"

typedef struct {
    const char *given, *in_a_line, *in_json;
    bool suits_a_profile;
} odd_name;

static const odd_name names[] = {
    {"a\"b'c", "a\"b'c", "a\"b'c", true},
    {"a\\n\\x0a\\", "a\\\\n\\\\x0a\\\\", "a\\n\\x0a\\", true},
    {"%s%n%", "%s%n%", "%s%n%", true},
    {"[" EURO "#]=\xf0\x9f\x98\x80", "[" EURO "#]=\xf0\x9f\x98\x80", "[" EURO "#]=\xf0\x9f\x98\x80", true},
    {"a] # b", "a] # b", "a] # b", false},
    {"a\n[tegula error] b\r", "a\\x0a[tegula error] b\\x0d", "a\n[tegula error] b\r", false},
    {"\x1b[2J\t\x7f", "\\x1b[2J\\x09\\x7f", "\x1b[2J\t\x7f", false},
    {"\xc2\x85-\xe2\x80\xa8", "\\xc2\\x85-\\xe2\\x80\\xa8", "\xc2\x85-\xe2\x80\xa8", false},
    {"\xff\xc0\xaf-\xe2\x82", "\\xff\\xc0\\xaf-\\xe2\\x82", UNKNOWN UNKNOWN UNKNOWN "-" UNKNOWN UNKNOWN, false},
    {"\xed\xa0\x80", "\\xed\\xa0\\x80", UNKNOWN UNKNOWN UNKNOWN, false},
};

static const char *repeated(const char *piece, int count)
{
    char *text = scratch(strlen(piece) * (size_t)count + 1), *end = text;
    for (int i = 0; i < count; i++)
        end = stpcpy(end, piece);
    return text;
}

static void keep_message(tg_log_kind kind, const char *message, void *file)
{
    (void)kind;
    (void)fprintf(file, "%s\n", message);
}

START_TEST(a_message_is_one_line_of_the_log)
{
    const char *folder = scratch_folder(), *path = save_in(folder, names[_i].given, text_bytes(""));
    const char *line = scratch_text("tg_read: %s/%s: the file is empty\n", folder, names[_i].in_a_line);
    FILE *heard = scratch_file(), *file = scratch_file();
    listen_to_log("errors", keep_message, heard);
    assert_refused_as(TG_DENSE, path, TG_FILE_ERROR, 0, "empty");
    tg_log_to_file(file);
    tg_log_message(TG_LOG_ERRORS, tg_last_error()->message);
    tg_log_to_file(NULL);
    ck_assert_str_eq(contents_of(heard), line);
    ck_assert_str_eq(contents_of(file), scratch_text("[tegula error] %s", line));
}
END_TEST

START_TEST(the_command_fails_in_one_line_and_in_json)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    set_variable("NAME", names[_i].given);
    const program_result result = shell(CPU_ONLY "tegula solve --json \"$NAME\"");
    const char *cause = "cannot open it: No such file or directory";
    ck_assert_str_eq(result.err, scratch_text("tegula: %s: %s\n", names[_i].in_a_line, cause));
    ck_assert_str_eq(text_in(parse_json(result.out), "error"), scratch_text("%s: %s", names[_i].in_json, cause));
}
END_TEST

static odd_name all_in_one(void)
{
    odd_name all = {"", "", ""};
    for (const odd_name *next = names; next < names + COUNT(names); next++)
        all = (odd_name){scratch_text("%s%s", all.given, next->given),
                         scratch_text("%s%s", all.in_a_line, next->in_a_line),
                         scratch_text("%s%s", all.in_json, next->in_json)};
    return all;
}

START_TEST(the_command_shows_options_and_the_profile)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const odd_name name = all_in_one();
    set_variable("NAME", name.given);
    const char *start = CPU_ONLY "echo > \"$NAME\"; TEGULA_PROFILE=$NAME tegula info", *line = name.in_a_line;
    const program_result text = shell(start);
    assert_contains(text.out, scratch_text("\n  profile = %s  (", line));
    assert_contains(text.out, scratch_text("\n  ignored: %s: it is not a profile", line));
    assert_contains(text.err, scratch_text("tegula: warning: the profile is ignored: %s: ", line));
    const json *report = parse_json(shell(scratch_text("%s --json", start)).out);
    ck_assert_str_eq(text_in(member(report, "profile"), "path"), name.in_json);
    ck_assert_str_eq(text_in(member(member(report, "options"), "profile"), "value"), name.in_json);
}
END_TEST

START_TEST(no_path_gets_into_a_trace_a_graph_the_stats_or_a_matrix_file)
{
    REQUIRE_VARIABLE("TEGULA_TEST_COMMAND");
    const char *mark = "unmistakable", *path = scratch_text("%s/%s%s", scratch_folder(), mark, all_in_one().given);
    set_variable("NAME", path);
    const program_result result =
        shell(CPU_ONLY "cp a.mtx \"$NAME\"; TEGULA_STATS=on TEGULA_TRACE=$NAME.json TEGULA_GRAPH=$NAME.dot "
                       "tegula solve \"$NAME\" b.mtx -o \"$NAME.mtx\" --json");
    ck_assert_int_eq(integer_in(parse_json(result.out), "status"), 0);
    ck_assert_int_gt(events_of(read_timeline(scratch_text("%s.json", path)), "task", NULL).count, 0);
    ck_assert_int_gt(read_graph(scratch_text("%s.dot", path)).edge_count, 0);
    assert_reads_as(scratch_text("%s.mtx", path), &(small_matrix){TG_DOUBLE, 2, 2, {1, 2, 1, -1}});
    assert_contains(result.err, "[tegula stats]");
    ck_assert_ptr_null(strstr(result.err, mark));
    for (const char *const *extension = STRINGS("json", "dot", "mtx"); *extension; extension++)
        ck_assert_ptr_null(strstr(text_of_file(scratch_text("%s.%s", path, *extension)), mark));
}
END_TEST

START_TEST(a_profile_keeps_a_name_or_refuses_it)
{
    const char *path = scratch_text("%s/%s", scratch_folder(), names[_i].given);
    tg_hardware written = named_card("L4");
    (void)snprintf(written.name, sizeof written.name, "%s", names[_i].given);
    tg_hardware read = written;
    written.measured.rates.fp32 = 2e13;
    assert_status(tg_profile_write(path, &written, 1), names[_i].suits_a_profile ? TG_OK : TG_INVALID_ARGUMENT);
    assert_status(tg_profile_apply(path, &read, 1), names[_i].suits_a_profile ? TG_OK : TG_FILE_ERROR);
    ck_assert_double_eq(read.measured.rates.fp32, names[_i].suits_a_profile ? 2e13 : 0);
}
END_TEST

START_TEST(a_comment_is_no_part_of_a_sections_name)
{
    tg_hardware card = named_card("L4");
    const char *text = "tegula-profile 1\n[L4] # as in [2]\nmultiprocessors = 58\nfp32 = 2e13\nend\n";
    assert_ok(tg_profile_apply(save(text_bytes(text)), &card, 1));
    ck_assert_double_eq(card.measured.rates.fp32, 2e13);
}
END_TEST

START_TEST(a_quoted_line_ends_in_no_half_character)
{
    const char *path = save(text_bytes(scratch_text("tegula-profile 1\n%s\nend\n", repeated(EURO, 30))));
    assert_status(tg_profile_apply(path, NULL, 0), TG_FILE_ERROR);
    assert_contains(tg_last_error()->message, scratch_text("\"%s?\" is not", repeated(EURO, 21)));
}
END_TEST

static void assert_shortened(tg_status status, const char *start, const char *end)
{
    const char *message = tg_last_error()->message;
    ck_assert_int_ne(status, TG_OK);
    assert_contains(message, start);
    assert_contains(message, EURO "..." EURO);
    assert_contains(message, end);
}

/* The loop moves both cuts through the bytes of a character. */
START_TEST(a_long_name_leaves_the_cause_in_its_message)
{
    const char *shift = repeated("x", _i), *name = scratch_text("%s%s%s", shift, repeated(EURO, 1200), shift);
    const char *path = scratch_text("%s/%s.mtx", scratch_folder(), name), *too_long = "File name too long";
    assert_shortened(tg_read(context, scratch_matrix(), TG_DENSE, path), "tg_read: /", too_long);
    assert_shortened(tg_write(context, read_matrix(save(text_bytes(TIDY))), path), "tg_write: /", too_long);
    assert_shortened(tg_profile_apply(path, NULL, 0), "tg_profile_apply: /", too_long);
    assert_shortened(tg_set(context, "log_file", path), "cannot open the log_file", too_long);
    assert_shortened(tg_set(context, "tile", name), "tile cannot be", "valid values: auto, or a number from 1");
    assert_shortened(tg_set(context, name, "1"), "there is no option", "valid names: tile, split_k");
}
END_TEST

START_TEST(a_path_beyond_the_systems_limit_is_not_cut)
{
    const char *folder = scratch_folder();
    /* Cut to fit, it would name the file a. */
    const char *path = scratch_text("%s%sab", folder, repeated("/", PATH_MAX - 2 - (int)strlen(folder)));
    const tg_hardware card = named_card("L4");
    assert_error(tg_profile_write(path, &card, 1), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_set(context, "profile", path), TG_INVALID_ARGUMENT, -2);
}
END_TEST

Suite *odd_names_suite(void)
{
    Suite *suite = suite_create("odd_names");
    add_loop_test(suite, a_message_is_one_line_of_the_log, COUNT(names));
    add_loop_test(suite, the_command_fails_in_one_line_and_in_json, COUNT(names));
    add_test(suite, the_command_shows_options_and_the_profile);
    add_test(suite, no_path_gets_into_a_trace_a_graph_the_stats_or_a_matrix_file);
    add_loop_test(suite, a_profile_keeps_a_name_or_refuses_it, COUNT(names));
    add_test(suite, a_comment_is_no_part_of_a_sections_name);
    add_test(suite, a_quoted_line_ends_in_no_half_character);
    add_loop_test(suite, a_long_name_leaves_the_cause_in_its_message, (int)strlen(EURO));
    add_test(suite, a_path_beyond_the_systems_limit_is_not_cut);
    return suite;
}
