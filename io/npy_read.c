#include "io/npy.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* NumPy itself refuses a header of over 10000 bytes. */
enum { LONGEST_HEADER = 16384, WORD_SIZE = 32, CHUNK_SIZE = 8192, FIRST_ROOM = 256 };

typedef struct {
    char descr[WORD_SIZE];
    bool fortran_order;
    int dimensions;
    int64_t shape[2];
} npy_header;

typedef struct {
    const char *code; /* kind and size in bytes */
    size_t size;
    tg_type read_as;
} npy_type;

static const npy_type npy_types[] = {
    {"f4", 4, TG_FLOAT},  {"f8", 8, TG_DOUBLE}, {"c8", 8, TG_COMPLEX_FLOAT}, {"c16", 16, TG_COMPLEX_DOUBLE},
    {"f2", 2, TG_DOUBLE}, {"b1", 1, TG_DOUBLE}, {"i1", 1, TG_DOUBLE},        {"i2", 2, TG_DOUBLE},
    {"i4", 4, TG_DOUBLE}, {"i8", 8, TG_DOUBLE}, {"u1", 1, TG_DOUBLE},        {"u2", 2, TG_DOUBLE},
    {"u4", 4, TG_DOUBLE}, {"u8", 8, TG_DOUBLE},
};

/* ---- The header: a Python dictionary. Each take_ moves *at past what it finds. ---- */

static void skip_blanks(const char **at)
{
    *at += strspn(*at, " \t\r\n");
}

static bool take(const char **at, const char *token)
{
    skip_blanks(at);
    if (strncmp(*at, token, strlen(token)) != 0)
        return false;
    *at += strlen(token);
    return true;
}

static bool take_string(const char **at, char word[WORD_SIZE])
{
    if (!take(at, "'") && !take(at, "\""))
        return false;
    char quote = (*at)[-1];
    size_t length = 0;
    for (; **at != quote; ++*at) {
        if (**at < ' ' || **at > '~' || length + 1 == WORD_SIZE)
            return false;
        word[length++] = **at;
    }
    word[length] = '\0';
    ++*at;
    return true;
}

static bool take_bool(const char **at, bool *value)
{
    *value = take(at, "True");
    return *value || take(at, "False");
}

/* After an item comes a comma, the closing bracket, or both. */
static bool take_separator(const char **at, char closing)
{
    return take(at, ",") || **at == closing;
}

static bool take_shape(const char **at, npy_header *header)
{
    if (!take(at, "("))
        return false;
    for (header->dimensions = 0; !take(at, ")"); header->dimensions++) {
        char *end;
        errno = 0;
        int64_t size = strtoll(*at, &end, 10);
        if (end == *at || errno || size < 0)
            return false;
        if (header->dimensions < 2)
            header->shape[header->dimensions] = size;
        *at = end;
        take(at, "L"); /* as Python 2 wrote it */
        if (!take_separator(at, ')'))
            return false;
    }
    return true;
}

static bool parse_header(input_file *in, const char *at, npy_header *header)
{
    bool has_descr = false, has_order = false, has_shape = false;
    bool valid = take(&at, "{");
    while (valid && !take(&at, "}")) {
        char key[WORD_SIZE];
        valid = take_string(&at, key) && take(&at, ":");
        if (valid && strcmp(key, "descr") == 0) {
            if (take(&at, "["))
                return input_fail(in, "an array of records is not a matrix");
            valid = has_descr = take_string(&at, header->descr);
        } else if (valid && strcmp(key, "fortran_order") == 0) {
            valid = has_order = take_bool(&at, &header->fortran_order);
        } else {
            valid = has_shape = valid && strcmp(key, "shape") == 0 && take_shape(&at, header);
        }
        valid = valid && take_separator(&at, '}');
    }
    skip_blanks(&at);
    if (!valid || *at || !has_descr || !has_order || !has_shape)
        return input_fail(in, "the NumPy header is damaged: it must give descr, fortran_order and shape");
    return true;
}

static uint64_t unsigned_from(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

static bool read_header_bytes(input_file *in, void *bytes, size_t count)
{
    return input_bytes(in, bytes, count) == count || input_fail(in, "the file ends inside its NumPy header");
}

static bool read_header(input_file *in, npy_header *header)
{
    unsigned char magic[sizeof NPY_MAGIC - 1], version[2], size_bytes[4];
    if (!read_header_bytes(in, magic, sizeof magic) || !read_header_bytes(in, version, sizeof version))
        return false;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return input_fail(in, "NumPy format version %d.%d is not one of 1.0, 2.0 and 3.0", version[0], version[1]);
    size_t size_width = version[0] == 1 ? 2 : 4;
    if (!read_header_bytes(in, size_bytes, size_width))
        return false;
    size_t size = unsigned_from(size_bytes, size_width, false);
    if (size > LONGEST_HEADER)
        return input_fail(in, "a NumPy header of %zu bytes is too long to be a matrix's", size);
    char text[LONGEST_HEADER + 1] = "";
    return read_header_bytes(in, text, size) && parse_header(in, text, header);
}

/* ---- The data ---- */

static const npy_type *find_type(const char *descr)
{
    const char *code = *descr && strchr("<>|=", *descr) ? descr + 1 : descr;
    for (int i = 0; i < COUNT_OF(npy_types); i++)
        if (strcmp(code, npy_types[i].code) == 0)
            return &npy_types[i];
    return NULL;
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1F);
    double fraction = (double)(bits & 0x3FF), sign = bits >> 15 ? -1 : 1;
    if (exponent == 0x1F)
        return fraction == 0 ? sign * HUGE_VAL : nan("");
    return sign * (exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25));
}

static double widen(uint64_t bits, const npy_type *type)
{
    uint64_t sign_bit = UINT64_C(1) << (8 * type->size - 1);
    switch (type->code[0]) {
    case 'b':
        return bits != 0;
    case 'f':
        return from_half(bits);
    case 'i':
        return (double)(int64_t)((bits ^ sign_bit) - sign_bit);
    default:
        return (double)bits;
    }
}

/* Each of these two reads the elements from `done` to `length`, and gives the number that the array then has. */
static size_t read_widened(input_file *in, const npy_type *type, bool big_endian, host_array *array, size_t done,
                           size_t length)
{
    double *values = array->data;
    while (done < length) {
        unsigned char chunk[CHUNK_SIZE];
        size_t wanted = length - done < CHUNK_SIZE / type->size ? length - done : CHUNK_SIZE / type->size;
        size_t found = input_bytes(in, chunk, wanted * type->size) / type->size;
        for (size_t i = 0; i < found; i++)
            values[done++] = widen(unsigned_from(chunk + i * type->size, type->size, big_endian), type);
        if (found < wanted)
            break;
    }
    return done;
}

static size_t read_floating(input_file *in, bool swapped, host_array *array, size_t done, size_t length)
{
    unsigned char *bytes = (unsigned char *)array->data + done * array_element_size(array);
    size_t part_size = array_part_size(array);
    size_t found = input_bytes(in, bytes, (length - done) * array_element_size(array));
    for (size_t part = 0; swapped && part + part_size <= found; part += part_size) {
        for (size_t low = part, high = part + part_size - 1; low < high; low++, high--) {
            unsigned char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
    return done + found / array_element_size(array);
}

static bool read_data(input_file *in, const npy_type *type, char order, host_array *array)
{
    bool is_floating = strchr("fc", type->code[0]) && type->size == array_element_size(array);
    size_t found = 0, room = 0;
    /* The array grows with the data that is there, whatever the header announces. */
    do {
        room = (size_t)min64((int64_t)array_length(array), max64(2 * (int64_t)room, FIRST_ROOM));
        if (!input_grow(in, array, room))
            return false;
        found = is_floating ? read_floating(in, order != NPY_NATIVE_ORDER, array, found, room)
                            : read_widened(in, type, order == '>', array, found, room);
    } while (found == room && room < array_length(array));
    if (found < array_length(array))
        return input_fail(in, "the file ends after %zu of its %zu elements", found, array_length(array));
    if (input_byte(in) != EOF)
        return input_fail(in, "more data than the %zu elements that the header announces", found);
    return !in->status;
}

bool npy_read(input_file *in, host_array *array)
{
    npy_header header = {.shape = {1, 1}};
    if (!read_header(in, &header))
        return false;
    const npy_type *type = find_type(header.descr);
    if (!type)
        return input_fail(in, "cannot read NumPy type '%s': save it as float64 or complex128", header.descr);
    if (header.dimensions > 2)
        return input_fail(in, "an array of %d dimensions is not a matrix", header.dimensions);

    *array = (host_array){.type = type->read_as, .rows = header.shape[0], .cols = header.shape[1]};
    array->row_major = !header.fortran_order && array->rows > 1 && array->cols > 1;
    char order = header.descr[0];
    if (order != '<' && order != '>')
        order = NPY_NATIVE_ORDER;
    return input_check_room(in, array) && read_data(in, type, order, array);
}
