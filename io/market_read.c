#include "io/market.h"

#include "io/listing.h"
#include "io/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BANNER_EXAMPLE "'%%%%MatrixMarket matrix coordinate real general'"

enum { ARRAY, COORDINATE };
enum { REAL, INTEGER, COMPLEX, PATTERN };
enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };

typedef struct {
    const char *word;
    int meaning;
} keyword;

typedef struct {
    const char *role, *valid;
    keyword keywords[7];
} banner_word;

static const banner_word object_word = {"object", "matrix", {{"matrix", 0}}};
static const banner_word layout_word = {
    "format", "array or coordinate", {{"array", ARRAY}, {"coordinate", COORDINATE}}};
static const banner_word field_word = {"field",
                                       "real, integer, complex or pattern",
                                       {{"real", REAL},
                                        {"double", REAL},
                                        {"integer", INTEGER},
                                        {"unsigned-integer", INTEGER},
                                        {"complex", COMPLEX},
                                        {"pattern", PATTERN}}};
static const banner_word symmetry_word = {
    "symmetry",
    "general, symmetric, skew-symmetric or hermitian",
    {{"general", GENERAL}, {"symmetric", SYMMETRIC}, {"skew-symmetric", SKEW_SYMMETRIC}, {"hermitian", HERMITIAN}}};

typedef struct {
    input_file *in;
    text_reader text;
    int layout, field, symmetry;
    int64_t entries;
    host_array *array;
    unsigned char *listed; /* a bit for each element, where a file might list both an entry and its mirror image */
    sparse_array *sparse;  /* NULL unless the entries go there, by way of the list */
    listing list;          /* of a dense matrix too, until that is allocated */
} market_reader;

/* ---- Numbers ---- */

static bool parse_real(input_file *in, char *field, double *value)
{
    char *end;
    errno = 0;
    *value = strtod(field, &end);
    if (end > field && (*end == 'D' || *end == 'd')) {
        char *exponent = end, fortran_letter = *end;
        *exponent = 'e';
        errno = 0;
        *value = strtod(field, &end);
        *exponent = fortran_letter;
    }
    if (*end)
        return input_fail(in, "'%.40s' is not a number%s", field,
                          strchr(field, ',') ? ": write decimals with a point, and put blanks between numbers" : "");
    if (errno == ERANGE && isinf(*value))
        return input_fail(in, "'%.40s' is too large for double precision", field);
    return true;
}

/* Takes 3.0e+00 as well as 3, as programs write it that keep indices and values in one table. */
static bool parse_count(input_file *in, char *field, const char *role, int64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoll(field, &end, 10);
    if (!*end && !errno && *count >= 0)
        return true;
    double value;
    if (!parse_real(in, field, &value))
        return false;
    if (value < 0 || value != floor(value))
        return input_fail(in, "the %s '%.40s' is %s", role, field, value < 0 ? "negative" : "not a whole number");
    if (value >= 0x1p63)
        return input_fail(in, "the %s '%.40s' is too large", role, field);
    *count = (int64_t)value;
    return true;
}

static bool parse_index(input_file *in, char *field, const char *role, int64_t size, int64_t *offset)
{
    int64_t index;
    if (!parse_count(in, field, role, &index))
        return false;
    if (index < 1 || index > size)
        return input_fail(in, "the %s %" PRId64 " is outside 1 to %" PRId64, role, index, size);
    *offset = index - 1;
    return true;
}

/* A line with commas is better told so than told that it has too few fields. */
static bool expect_fields(market_reader *reader, int count, const char *first_names, const char *last_names)
{
    text_reader *text = &reader->text;
    if (text->count == count)
        return true;
    double ignored;
    for (int i = 0; i < text->count && i < TEXT_FIELDS; i++)
        if (!parse_real(reader->in, text->fields[i], &ignored))
            return false;
    return input_fail(reader->in, "expected %d number%s (%s%s%s), but the line has %" PRId64, count,
                      count == 1 ? "" : "s", first_names, *first_names && *last_names ? ", " : "", last_names,
                      text->count);
}

/* ---- The banner and the size line ---- */

/* With fewer than two marks it may be just a comment that starts with the same word. */
static bool is_banner(const text_reader *text)
{
    return text->count > 0 && strcasecmp(text->fields[0], "MatrixMarket") == 0 &&
           (text->marks >= 2 || (text->count == 5 && strcasecmp(text->fields[1], "matrix") == 0));
}

static bool find_banner(market_reader *reader)
{
    text_reader *text = &reader->text;
    while (text_next_line(text)) {
        if (is_banner(text))
            return true;
        if (text->count > 0 && text->marks == 0)
            break;
    }
    return input_fail(reader->in,
                      "neither a NumPy nor a Matrix Market file, which starts with a banner such as " BANNER_EXAMPLE);
}

static bool parse_banner_word(market_reader *reader, int position, const banner_word *expected, int *meaning)
{
    if (position >= reader->text.count)
        return input_fail(reader->in, "the banner lacks the %s: %s", expected->role, expected->valid);
    const char *word = reader->text.fields[position];
    for (const keyword *known = expected->keywords; known->word; known++) {
        if (strcasecmp(word, known->word) == 0) {
            *meaning = known->meaning;
            return true;
        }
    }
    return input_fail(reader->in, "the banner's %s is '%.40s', but must be %s", expected->role, word, expected->valid);
}

static bool read_banner(market_reader *reader)
{
    int object;
    if (!find_banner(reader) || !parse_banner_word(reader, 1, &object_word, &object) ||
        !parse_banner_word(reader, 2, &layout_word, &reader->layout) ||
        !parse_banner_word(reader, 3, &field_word, &reader->field) ||
        !parse_banner_word(reader, 4, &symmetry_word, &reader->symmetry))
        return false;
    if (reader->text.count > 5)
        return input_fail(reader->in, "unexpected '%.40s' at the end of the banner", reader->text.fields[5]);
    if (reader->field == PATTERN && reader->layout == ARRAY)
        return input_fail(reader->in, "a pattern must be in coordinate format");
    if (reader->field == PATTERN && reader->symmetry == SKEW_SYMMETRIC)
        return input_fail(reader->in, "a pattern has no signs, so it cannot be skew-symmetric");
    return true;
}

/* Where a column of an array file starts. */
static int64_t first_listed_row(const market_reader *reader, int64_t col)
{
    return reader->symmetry == GENERAL ? 0 : col + (reader->symmetry == SKEW_SYMMETRIC);
}

static int64_t array_entries(const market_reader *reader)
{
    if (reader->symmetry == GENERAL)
        return (int64_t)array_length(reader->array);
    int64_t longest = reader->array->rows - first_listed_row(reader, 0);
    return longest * (longest + 1) / 2;
}

static bool read_size(market_reader *reader)
{
    input_file *in = reader->in;
    text_reader *text = &reader->text;
    host_array *array = reader->array;
    bool coordinate = reader->layout == COORDINATE;
    if (!text_next_data_line(text))
        return input_fail(in, "the file ends before its size line");
    if (!expect_fields(reader, coordinate ? 3 : 2, "the size line: rows, columns", coordinate ? "entries" : "") ||
        !parse_count(in, text->fields[0], "number of rows", &array->rows) ||
        !parse_count(in, text->fields[1], "number of columns", &array->cols) ||
        (coordinate && !parse_count(in, text->fields[2], "number of entries", &reader->entries)))
        return false;
    if (reader->symmetry != GENERAL && array->rows != array->cols)
        return input_fail(in, "a %" PRId64 " x %" PRId64 " matrix is not square, so its symmetry must be general",
                          array->rows, array->cols);

    array->type = reader->field == COMPLEX ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    if (reader->sparse)
        return input_check_sparse_shape(in, array, reader->entries);
    if (!input_check_room(in, array))
        return false;
    if (!coordinate)
        reader->entries = array_entries(reader);
    return true;
}

/* ---- Entries ---- */

/* The entry of an array file comes with its place. */
static bool parse_entry(market_reader *reader, market_entry *entry)
{
    static const struct {
        int count;
        const char *names;
    } values[] = {[REAL] = {1, "value"},
                  [INTEGER] = {1, "value"},
                  [COMPLEX] = {2, "real part, imaginary part"},
                  [PATTERN] = {0, ""}};
    input_file *in = reader->in;
    text_reader *text = &reader->text;
    int indices = reader->layout == COORDINATE ? 2 : 0, parts = values[reader->field].count;
    if (!expect_fields(reader, indices + parts, indices ? "row, column" : "", values[reader->field].names))
        return false;
    if (indices && !(parse_index(in, text->fields[0], "row", reader->array->rows, &entry->row) &&
                     parse_index(in, text->fields[1], "column", reader->array->cols, &entry->col)))
        return false;

    entry->parts[0] = 1;
    entry->parts[1] = 0;
    for (int i = 0; i < parts; i++)
        if (!parse_real(in, text->fields[indices + i], &entry->parts[i]))
            return false;
    if (reader->field == INTEGER && !(isfinite(entry->parts[0]) && entry->parts[0] == floor(entry->parts[0])))
        return input_fail(in, "'%.40s' is not an integer, as the banner says", text->fields[indices]);
    return true;
}

static size_t element_index(const market_reader *reader, int64_t row, int64_t col)
{
    return (size_t)(row + col * reader->array->rows);
}

static bool store_entry(market_reader *reader, const market_entry *entry)
{
    if (reader->sparse)
        return listing_append(&reader->list, reader->in, entry);
    int parts = reader->field == COMPLEX ? 2 : 1;
    double *element = (double *)reader->array->data + (size_t)parts * element_index(reader, entry->row, entry->col);
    return add_entry(element, entry, parts) || refuse_clash(reader->in, SUM_OVERFLOWS, entry);
}

static bool check_diagonal(market_reader *reader, const market_entry *entry)
{
    if (entry->row != entry->col)
        return true;
    if (reader->symmetry == SKEW_SYMMETRIC && (entry->parts[0] != 0 || entry->parts[1] != 0))
        return input_fail(reader->in, "the diagonal of a skew-symmetric matrix must be zero");
    if (reader->symmetry == HERMITIAN && entry->parts[1] != 0)
        return input_fail(reader->in, "the diagonal of a hermitian matrix must be real");
    return true;
}

static bool check_listed_once(market_reader *reader, const market_entry *entry)
{
    size_t own = element_index(reader, entry->row, entry->col), mirror = element_index(reader, entry->col, entry->row);
    if (reader->listed[mirror / CHAR_BIT] & 1U << mirror % CHAR_BIT)
        return refuse_clash(reader->in, MIRROR_IS_LISTED, entry);
    reader->listed[own / CHAR_BIT] |= (unsigned char)(1U << own % CHAR_BIT);
    return true;
}

static market_entry mirror_image(const market_entry *entry, int symmetry)
{
    return (market_entry){.row = entry->col,
                          .col = entry->row,
                          .is_mirror = true,
                          .parts = {symmetry == SKEW_SYMMETRIC ? -entry->parts[0] : entry->parts[0],
                                    symmetry == SYMMETRIC ? entry->parts[1] : -entry->parts[1]}};
}

static bool place_entry(market_reader *reader, const market_entry *entry)
{
    if (reader->symmetry == GENERAL || entry->row == entry->col)
        return store_entry(reader, entry);
    market_entry mirror = mirror_image(entry, reader->symmetry);
    return (!reader->listed || check_listed_once(reader, entry)) && store_entry(reader, entry) &&
           store_entry(reader, &mirror);
}

static bool allocate_listed(market_reader *reader)
{
    reader->listed = calloc(array_length(reader->array) / CHAR_BIT + 1, 1);
    if (!reader->listed)
        reader->in->status = report(TG_OUT_OF_MEMORY, 0, "tg_read", "%s: out of memory", reader->in->path);
    return reader->listed != NULL;
}

/* Allocates the dense matrix, and moves the list there. */
static bool begin_dense(market_reader *reader)
{
    input_file *in = reader->in;
    if (!input_allocate(in, reader->array) ||
        (reader->layout == COORDINATE && reader->symmetry != GENERAL && !allocate_listed(reader)))
        return false;
    const int64_t line = in->line;
    for (int64_t i = 0; i < reader->list.count; i++) {
        const market_entry entry = listing_entry(&reader->list, i, &in->line);
        if (!place_entry(reader, &entry))
            return false;
    }
    in->line = line;
    listing_free(&reader->list);
    return true;
}

/* A size line alone gets no memory: a dense matrix waits until the file has given a share of it, or has ended. */
static bool take_entry(market_reader *reader, const market_entry *entry)
{
    enum { ELEMENTS_OF_AN_ENTRY = 32 };
    if (reader->sparse || reader->array->data)
        return place_entry(reader, entry);
    return listing_append(&reader->list, reader->in, entry) &&
           ((size_t)reader->list.count < array_length(reader->array) / ELEMENTS_OF_AN_ENTRY || begin_dense(reader));
}

static bool read_entries(market_reader *reader)
{
    market_entry entry = {.row = first_listed_row(reader, 0)};
    for (int64_t done = 0; done < reader->entries; done++) {
        if (!text_next_data_line(&reader->text))
            return input_fail(reader->in, "the file ends after %" PRId64 " of its %" PRId64 " entries", done,
                              reader->entries);
        if (!parse_entry(reader, &entry) || !check_diagonal(reader, &entry) || !take_entry(reader, &entry))
            return false;
        if (reader->layout == ARRAY && ++entry.row == reader->array->rows)
            entry.row = first_listed_row(reader, ++entry.col);
    }
    if (text_next_data_line(&reader->text))
        return input_fail(reader->in, "more entries than the %" PRId64 " that the banner and the size line announce",
                          reader->entries);
    return !reader->in->status;
}

static bool finish_matrix(market_reader *reader)
{
    if (!reader->sparse)
        return reader->array->data || begin_dense(reader);
    const host_array *shape = reader->array;
    *reader->sparse = (sparse_array){.type = shape->type, .rows = shape->rows, .cols = shape->cols};
    return listing_compress(&reader->list, reader->in, reader->sparse);
}

bool market_read(input_file *in, host_array *array, sparse_array *sparse)
{
    market_reader reader = {.in = in, .array = array};
    text_begin(&reader.text, in);
    if (!read_banner(&reader))
        return false;
    reader.sparse = reader.layout == COORDINATE ? sparse : NULL;
    bool complete = read_size(&reader) && read_entries(&reader) && finish_matrix(&reader);
    free(reader.listed);
    listing_free(&reader.list);
    return complete;
}
