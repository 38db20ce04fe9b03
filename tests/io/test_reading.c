/* tg_read. */
#include "tests/support/files.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Matrix Market ---- */

static const struct {
    const char *text;
    small_matrix matrix;
} market_files[] = {
    {ARRAY "2 3\n1\n2\n3\n4\n5\n6\n", {TG_DOUBLE, 2, 3, {1, 2, 3, 4, 5, 6}}},
    {BANNER "array integer general\n1 2\n-7\n9007199254740992\n", {TG_DOUBLE, 1, 2, {-7, 0x1p53}}},
    {BANNER "array complex general\n2 1\n1 2\n3 -4\n", {TG_COMPLEX_DOUBLE, 2, 1, {1 + 2 * I, 3 - 4 * I}}},
    {BANNER "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", {TG_DOUBLE, 3, 3, {1, 2, 3, 2, 4, 5, 3, 5, 6}}},
    {BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", {TG_DOUBLE, 3, 3, {0, 1, 2, -1, 0, 3, -2, -3, 0}}},
    {BANNER "array real skew-symmetric\n1 1\n", {TG_DOUBLE, 1, 1, {0}}},
    {BANNER "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {TG_COMPLEX_DOUBLE, 2, 2, {1, 2 + 3 * I, 2 - 3 * I, 4}}},
    {COORDINATE "2 3 2\n2 3 .5\n1 2 -1e3\n", {TG_DOUBLE, 2, 3, {0, 0, -1000, 0, 0, 0.5}}},
    {COORDINATE "1 2 4\n1 1 1\n1 2 5\n1 1 2\n1 2 -5\n", {TG_DOUBLE, 1, 2, {3, 0}}},
    {COORDINATE "2 1 0\n", {TG_DOUBLE, 2, 1, {0, 0}}},
    {BANNER "coordinate real symmetric\n2 2 3\n1 1 2\n2 1 1\n2 2 3\n", {TG_DOUBLE, 2, 2, {2, 1, 1, 3}}},
    {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n2 1 4\n", {TG_DOUBLE, 2, 2, {0, 5, 5, 0}}},
    {BANNER "coordinate real hermitian\n2 2 1\n2 1 7\n", {TG_DOUBLE, 2, 2, {0, 7, 7, 0}}},
    {BANNER "coordinate integer skew-symmetric\n2 2 2\n1 2 4\n1 1 0\n", {TG_DOUBLE, 2, 2, {0, -4, 4, 0}}},
    {BANNER "coordinate pattern general\n2 2 2\n1 2\n2 2\n", {TG_DOUBLE, 2, 2, {0, 0, 1, 1}}},
    {BANNER "coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", {TG_DOUBLE, 2, 2, {1, 1, 1, 0}}},
    {BANNER "coordinate complex symmetric\n2 2 1\n2 1 1 2\n", {TG_COMPLEX_DOUBLE, 2, 2, {0, 1 + 2 * I, 1 + 2 * I, 0}}},
    {BANNER "coordinate complex hermitian\n2 2 1\n1 2 1 2\n", {TG_COMPLEX_DOUBLE, 2, 2, {0, 1 - 2 * I, 1 + 2 * I, 0}}},
    {BANNER "coordinate complex skew-symmetric\n2 2 1\n2 1 1 2\n",
     {TG_COMPLEX_DOUBLE, 2, 2, {0, 1 + 2 * I, -1 - 2 * I, 0}}},
    {ARRAY "3 1\n-Inf\n5e-324\n1e-999\n", {TG_DOUBLE, 3, 1, {-INFINITY, 0x1p-1074, 0}}},
    {ARRAY "0 0\n", {TG_DOUBLE, 0, 0, {0}}},
    {ARRAY "0 3\n", {TG_DOUBLE, 0, 3, {0}}},
    {BANNER "array real skew-symmetric\n0 0\n", {TG_DOUBLE, 0, 0, {0}}},
};

START_TEST(reads_every_format_field_and_symmetry)
{
    describe("%s", market_files[_i].text);
    assert_reads_as(save(text_bytes(market_files[_i].text)), &market_files[_i].matrix);
}
END_TEST

static const char *const untidy_files[] = {
    MIXED_CASE,
    "  %% MatrixMarket\tmatrix  coordinate real symmetric \n\t2  2 3 \n 1\t1\t2\t\n2 1   -1.5\n2 2 30   \n",
    "%MatrixMarket matrix coordinate double symmetric\n2 2 3\n1 1 2\n2 1 -1.5\n2 2 30\n",
    BANNER "coordinate real symmetric\r\n2 2 3\r\n1 1 2\r\n2 1 -1.5\r\n2 2 30\r\n",
    BANNER "coordinate real symmetric\r%\r2 2 3\r1 1 2\r2 1 -1.5\r2 2 30\r",
    BANNER "coordinate real symmetric\n2 2 3\n1 1 2\n2 1 -1.5\n2 2 30",
    "\n \n" BANNER "coordinate real symmetric\n\n2 2 3\n\n1 1 2\n \t\n2 1 -1.5\n2 2 30\n\n\n",
    "% MatrixMarket export\n" BANNER "coordinate real symmetric\n%caf\xC3\xA9 caf\xE9\n2 2 3 % sizes\n1 1 2\n"
    "# 1 1 5\n2 1 -1.5 # note\n2 2 30\n% end",
    "\xEF\xBB\xBF" TIDY,
    BANNER "coordinate real symmetric\n+2 2 3\n+1 +1 +0.2D+01\n2 1 -15d-1\n02 2 3.E1\n",
    BANNER "coordinate real symmetric\n2 2 3\n1.0e+00 1.0e+00 2\n2. 1. -1.5\n2 2 30\n",
    BANNER "coordinate real symmetric\n2 2 3\n1\xC2\xA0"
           "1 2\n2 1 \xE2\x88\x92"
           "1.5\n2 2 30\n",
    BANNER "coordinate real symmetric\n2 2 3\n2 2 30\n1 2 -1.5\n1 1 2\n",
};

START_TEST(reads_untidy_files_as_the_tidy_one)
{
    describe("%s", untidy_files[_i]);
    assert_reads_as(save(text_bytes(untidy_files[_i])), &tidy);
}
END_TEST

START_TEST(reads_utf16)
{
    const bool big_endian = _i & 1, marked = _i & 2;
    const char text[] = TIDY;
    char *encoded = scratch(2 * sizeof text), *units = encoded + 2;
    memcpy(encoded, big_endian ? "\xFE\xFF" : "\xFF\xFE", 2);
    for (size_t i = 0; text[i]; i++)
        units[2 * i + big_endian] = text[i];
    bytes contents = {marked ? encoded : units, 2 * (strlen(text) + marked)};
    assert_reads_as(save(contents), &tidy);
    contents.size--;
    assert_refused(save(contents), TG_FILE_ERROR, 5, "UTF-16");
}
END_TEST

START_TEST(long_comments_pass_and_long_numbers_do_not)
{
    const char *start = "% a b c d e f g h ";
    assert_reads_as(save(text_bytes(scratch_text("%s%0*d\n%s", start, 1 << 20, 1, TIDY))), &tidy);
    assert_reads_as(save(text_bytes(scratch_text("%s1 1\n%.1074f\n", ARRAY, -DBL_MAX))),
                    &(small_matrix){TG_DOUBLE, 1, 1, {-DBL_MAX}});
    assert_refused(save(text_bytes(scratch_text("%s1 1\n%0*d\n", ARRAY, 1 << 20, 1))), TG_FILE_ERROR, 3, "too long");
}
END_TEST

static const struct {
    bytes contents;
    int line;
    const char *cause;
} broken_files[] = {
    {BYTES(""), 0, "empty"},
    {BYTES("2 2 1\n1 1 1\n"), 1, "banner"},
    {BYTES("% only\n% comments\n"), 2, "banner"},
    {BYTES("\x1F\x8B\x08\x00\x00"), 0, "gzip"},
    {BYTES("PK\x03\x04\x00"), 0, ".npz"},
    {BYTES("%%MatrixMarket vector array real general\n"), 1, "object is 'vector', but must be matrix"},
    {BYTES(BANNER "sparse real general\n"), 1, "'sparse', but must be array or coordinate"},
    {BYTES(BANNER "array float general\n"), 1, "'float', but must be real, integer, complex or pattern"},
    {BYTES(BANNER "array real symetric\n"), 1, "'symetric', but must be general, symmetric"},
    {BYTES(BANNER "array real\n1 1\n1\n"), 1, "lacks the symmetry"},
    {BYTES(BANNER "array real general 1 1\n"), 1, "unexpected '1'"},
    {BYTES(BANNER "array pattern general\n"), 1, "coordinate format"},
    {BYTES(BANNER "coordinate pattern skew-symmetric\n"), 1, "no signs"},
    {BYTES(ARRAY "% none\n"), 2, "ends before its size line"},
    {BYTES(ARRAY "2 2 4\n"), 2, "expected 2 numbers"},
    {BYTES(COORDINATE "2 2\n"), 2, "expected 3 numbers"},
    {BYTES(ARRAY "-2 2\n"), 2, "number of rows '-2' is negative"},
    {BYTES(ARRAY "2 2.5\n"), 2, "number of columns '2.5' is not a whole number"},
    {BYTES(COORDINATE "2 2 9223372036854775808\n"), 2, "too large"},
    {BYTES(BANNER "array real symmetric\n2 3\n"), 2, "not square"},
    {BYTES(ARRAY "2 1\n1\n"), 3, "ends after 1 of its 2 entries"},
    {BYTES(COORDINATE "2 2 9223372036854775807\n1 1 1\n"), 3, "ends after 1 of its"},
    {BYTES(ARRAY "1 1\n1\n\n2\n"), 5, "more entries than the 1"},
    {BYTES(BANNER "array real symmetric\n2 2\n1\n2\n2\n3\n"), 6, "more entries than the 3"},
    {BYTES(TIDY TIDY), 7, "more entries than the 3"},
    {BYTES(ARRAY "2 2\n1 2\n3 4\n"), 3, "expected 1 number (value), but the line has 2"},
    {BYTES(COORDINATE "2 2 1\n1 1\n"), 3, "(row, column, value), but the line has 2"},
    {BYTES(COORDINATE "2 2 1\n1 1 1 2 3 4 5 6 7\n"), 3, "but the line has 9"},
    {BYTES(BANNER "coordinate complex general\n2 2 1\n1 1 1\n"), 3, "imaginary part"},
    {BYTES(BANNER "coordinate pattern general\n2 2 1\n1 1 5\n"), 3, "(row, column), but"},
    {BYTES(COORDINATE "2 3 1\r\n\r\n0 1 1\r\n"), 4, "row 0 is outside 1 to 2"},
    {BYTES(COORDINATE "2 3 1\r\r1 4 1\r"), 4, "column 4 is outside 1 to 3"},
    {BYTES(COORDINATE "2 2 1\n1.5 1 1\n"), 3, "row '1.5' is not a whole number"},
    {BYTES(COORDINATE "2 2 1\n1 1 1,5\n"), 3, "'1,5' is not a number: write decimals with a point"},
    {BYTES(COORDINATE "2 2 1\n1,1,5\n"), 3, "blanks between numbers"},
    {BYTES(ARRAY "1 1\n1.5x\n"), 3, "'1.5x' is not a number"},
    {BYTES(ARRAY "1 1\n1.5D\n"), 3, "'1.5D' is not a number"},
    {BYTES(ARRAY "1 1\n1.#INF\n"), 3, "'1.#INF' is not a number"},
    {BYTES(ARRAY "1 1\n50%\n"), 3, "'50%' is not a number"},
    {BYTES(ARRAY "1 1\n1\xC2\xBD\n"), 3, "U+00BD"},
    {BYTES(ARRAY "1 1\n1\0005\n"), 3, "NUL"},
    {BYTES(ARRAY "1 1\n1\n\0\0\0"), 4, "NUL"},
    {BYTES(ARRAY "1 1\n1D999\n"), 3, "too large for double"},
    {BYTES(COORDINATE "1 1 2\n1 1 1e308\n1 1 1e308\n"), 4, "too large for double"},
    {BYTES(BANNER "array integer general\n1 1\n1.5\n"), 3, "'1.5' is not an integer"},
    {BYTES(BANNER "coordinate real symmetric\n2 2 2\n2 1 0\n1 2 1\n"), 4, "both (1, 2) and its mirror image"},
    {BYTES(BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 1\n"), 3, "must be zero"},
    {BYTES(BANNER "coordinate complex hermitian\n2 2 1\n1 1 1 1\n"), 3, "must be real"},
    {BYTES("\x93NUMPY\x01"), 0, "ends inside its NumPy header"},
    {BYTES("\x93NUMPY\x01\x00\x40\x00{'descr'"), 0, "ends inside its NumPy header"},
    {BYTES("\x93NUMPY\x04\x00\x00\x00"), 0, "version 4.0"},
    {BYTES("\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF"), 0, "too long"},
};

START_TEST(broken_files_get_line_and_cause)
{
    describe("%s", broken_files[_i].cause);
    assert_refused(save(broken_files[_i].contents), TG_FILE_ERROR, broken_files[_i].line, broken_files[_i].cause);
}
END_TEST

/* The first has a product that wraps to 0. */
static const char *const oversized[] = {"4294967296 4294967296", "9223372036854775807 2", "10000000 10000000"};

START_TEST(sizes_beyond_memory_are_refused)
{
    const char *path = save(text_bytes(scratch_text("%s%s 1\n1 1 1\n", COORDINATE, oversized[_i])));
    assert_refused_as(TG_DENSE, path, TG_OUT_OF_MEMORY, 2, "memory is left");
}
END_TEST

/* The sums of all elements are SciPy's. */
static const struct {
    const char *name;
    int64_t rows, cols;
    double complex sum;
} collected[] = {
    {"494_bus", 494, 494, 2198.655747},
    {"Ragusa16", 24, 24, 113},
    {"ash219", 219, 85, 438},
    {"karate", 34, 34, 156},
    {"lp_afiro", 27, 51, 44.37},
    {"olm1000", 1000, 1000, -48513.38688},
    {"well1850_rhs1", 1850, 1, 152494.303404},
    {"west0067", 67, 67, 34.3087486},
    {"young1c", 841, 841, 19562.6715288 - 6076.984 * I},
};

START_TEST(reads_collected_matrices)
{
    const char *folder = getenv("TEGULA_TEST_MATRICES");
    if (!folder || !*folder)
        SKIP("TEGULA_TEST_MATRICES is not set");
    describe("%s", collected[_i].name);
    tg_matrix A = read_matrix(scratch_text("%s/%s.mtx", folder, collected[_i].name));
    ck_assert(A.rows == collected[_i].rows && A.cols == collected[_i].cols);
    const double complex *values = values_as(TG_COMPLEX_DOUBLE, A);
    double complex sum = 0;
    for (int64_t i = 0; i < A.rows * A.cols; i++)
        sum += values[i];
    ck_assert_double_lt(cabs(sum - collected[_i].sum), 1e-9 * cabs(sum));
}
END_TEST

/* ---- NumPy ---- */

static const char *save_npy(int version, const char *header, bytes data)
{
    size_t start = version == 1 ? 10 : 12, length = strlen(header) + 1;
    char *contents = scratch(start + length + data.size);
    memcpy(contents, "\x93NUMPY", sizeof "\x93NUMPY");
    contents[6] = (char)version;
    contents[8] = (char)length;
    memcpy(contents + start, scratch_text("%s\n", header), length);
    memcpy(contents + start + length, data.data, data.size);
    return save((bytes){contents, start + length + data.size});
}

static const struct {
    const char *header;
    bytes data;
    small_matrix matrix;
} npy_files[] = {
    {HEADER("|u1", "False", "(2, 3)"), BYTES("\1\2\3\4\5\377"), {TG_DOUBLE, 2, 3, {1, 4, 2, 5, 3, 255}}},
    {HEADER("|i1", "True", "(2, 3)"), BYTES("\1\2\3\4\5\377"), {TG_DOUBLE, 2, 3, {1, 2, 3, 4, 5, -1}}},
    {HEADER("|b1", "False", "(3,)"), BYTES("\1\0\1"), {TG_DOUBLE, 3, 1, {1, 0, 1}}},
    {HEADER("<i2", "False", "(1, 2)"), BYTES("\0\200\1\1"), {TG_DOUBLE, 1, 2, {-32768, 257}}},
    {HEADER(">u2", "False", "()"), BYTES("\200\1"), {TG_DOUBLE, 1, 1, {32769}}},
    {HEADER(">i4", "False", "()"), BYTES("\377\377\377\376"), {TG_DOUBLE, 1, 1, {-2}}},
    {HEADER("<u4", "False", "()"), BYTES("\377\377\377\377"), {TG_DOUBLE, 1, 1, {4294967295.0}}},
    {HEADER("<i8", "False", "()"), BYTES("\0\0\0\0\0\0\0\200"), {TG_DOUBLE, 1, 1, {-0x1p63}}},
    {HEADER("<u8", "False", "()"), BYTES("\0\0\0\0\0\0\0\200"), {TG_DOUBLE, 1, 1, {0x1p63}}},
    {HEADER("<f2", "False", "(4,)"),
     BYTES("\0\276\1\0\377\173\0\374"),
     {TG_DOUBLE, 4, 1, {-1.5, 0x1p-24, 65504, -INFINITY}}},
    {HEADER("<f4", "False", "(2, 2)"),
     BYTES("\0\0\200\77\0\0\0\100\0\0\100\100\0\0\200\100"),
     {TG_FLOAT, 2, 2, {1, 3, 2, 4}}},
    {HEADER(">f4", "False", "()"), BYTES("\77\300\0\0"), {TG_FLOAT, 1, 1, {1.5}}},
    {HEADER("<f8", "False", "()"), BYTES("\0\0\0\0\0\0\370\77"), {TG_DOUBLE, 1, 1, {1.5}}},
    {HEADER(">f8", "False", "()"), BYTES("\77\370\0\0\0\0\0\0"), {TG_DOUBLE, 1, 1, {1.5}}},
    {HEADER(">c8", "False", "()"), BYTES("\77\200\0\0\300\0\0\0"), {TG_COMPLEX_FLOAT, 1, 1, {1 - 2 * I}}},
    {HEADER("<c16", "False", "()"),
     BYTES("\0\0\0\0\0\0\360\77\0\0\0\0\0\0\0\300"),
     {TG_COMPLEX_DOUBLE, 1, 1, {1 - 2 * I}}},
    {HEADER("<f8", "False", "(0, 5)"), BYTES(""), {TG_DOUBLE, 0, 5, {0}}},
    {"{\"shape\":(1L,2L),\"fortran_order\":False,\"descr\":\"u1\"}  ", BYTES("\1\2"), {TG_DOUBLE, 1, 2, {1, 2}}},
};

START_TEST(reads_npy)
{
    describe("%s", npy_files[_i].header);
    for (int version = 1; version <= 3; version++)
        assert_reads_as(save_npy(version, npy_files[_i].header, npy_files[_i].data), &npy_files[_i].matrix);
}
END_TEST

static const struct {
    const char *header;
    tg_status status;
    const char *cause;
} broken_npy_files[] = {
    {HEADER("<f4", "False", "(2, 2)"), TG_FILE_ERROR, "ends after 2 of its 4 elements"},
    {HEADER("<i2", "False", "(5,)"), TG_FILE_ERROR, "ends after 4 of its 5 elements"},
    {HEADER("<f4", "False", "()"), TG_FILE_ERROR, "more data"},
    {HEADER("|u1", "False", "(2, 2, 2)"), TG_FILE_ERROR, "3 dimensions"},
    {HEADER("|O", "False", "()"), TG_FILE_ERROR, "type '|O'"},
    {HEADER("<f16", "False", "()"), TG_FILE_ERROR, "type '<f16'"},
    {HEADER("", "False", "()"), TG_FILE_ERROR, "type ''"},
    {"{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (), }", TG_FILE_ERROR, "records"},
    {HEADER("<f8", "False", "(-1, -1)"), TG_FILE_ERROR, "damaged"},
    {HEADER("<f8", "False", "(1 1)"), TG_FILE_ERROR, "damaged"},
    {HEADER("<f8", "0", "()"), TG_FILE_ERROR, "damaged"},
    {"{'descr': '<f8', 'shape': ()}", TG_FILE_ERROR, "damaged"},
    {"{'descr': '<f8", TG_FILE_ERROR, "damaged"},
    {HEADER("<f8", "False", "(4294967296, 4294967296)"), TG_OUT_OF_MEMORY, "memory is left"},
    {HEADER("<f8", "False", "(0, 2147483648)"), TG_UNSUPPORTED, "at most 2147483647 rows and columns"},
};

START_TEST(broken_npy_files_get_a_cause)
{
    describe("%s", broken_npy_files[_i].header);
    const char *path = save_npy(1, broken_npy_files[_i].header, (bytes)BYTES("8 bytes."));
    assert_refused(path, broken_npy_files[_i].status, 0, broken_npy_files[_i].cause);
}
END_TEST

START_TEST(widens_a_long_npy)
{
    enum { LENGTH = 10001 };
    char *data = scratch(2 * (size_t)LENGTH);
    for (size_t i = 0; i < LENGTH; i++) {
        data[2 * i] = (char)(i >> 8);
        data[2 * i + 1] = (char)i;
    }
    const char *path = save_npy(1, HEADER(">u2", "False", "(10001,)"), (bytes){data, 2 * (size_t)LENGTH});
    const double *values = values_as(TG_DOUBLE, read_matrix(path));
    for (int i = 0; i < LENGTH; i++)
        ck_assert_double_eq(values[i], i);
}
END_TEST

Suite *reading_suite(void)
{
    Suite *suite = suite_create("reading");
    add_loop_test(suite, reads_every_format_field_and_symmetry, COUNT(market_files));
    add_loop_test(suite, reads_untidy_files_as_the_tidy_one, COUNT(untidy_files));
    add_loop_test(suite, reads_utf16, 4);
    add_test(suite, long_comments_pass_and_long_numbers_do_not);
    add_loop_test(suite, broken_files_get_line_and_cause, COUNT(broken_files));
    add_loop_test(suite, sizes_beyond_memory_are_refused, COUNT(oversized));
    add_loop_test(suite, reads_collected_matrices, COUNT(collected));
    add_loop_test(suite, reads_npy, COUNT(npy_files));
    add_loop_test(suite, broken_npy_files_get_a_cause, COUNT(broken_npy_files));
    add_test(suite, widens_a_long_npy);
    return suite;
}
