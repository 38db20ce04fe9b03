#include "io/input.h"

#include "runtime/printable.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const char routine[] = "tg_read";

typedef struct {
    char text[MESSAGE_SIZE];
} place;

static place place_in(const input_file *in)
{
    place here;
    if (in->line > 0)
        format_shortened(here.text, sizeof here.text, "%s:%" PRId64, in->path, in->line);
    else
        format_shortened(here.text, sizeof here.text, "%s", in->path);
    return here;
}

bool input_fail(input_file *in, const char *cause, ...)
{
    if (in->status)
        return false;
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(text, sizeof text, cause, arguments);
    va_end(arguments);
    in->status = report(TG_FILE_ERROR, 0, routine, "%s: %s", place_in(in).text, text);
    return false;
}

bool input_check_sparse_shape(input_file *in, const host_array *shape, int64_t entries)
{
    if (!in->status)
        in->status = array_check_shape(shape, routine, place_in(in).text);
    if (!in->status && divide_up(shape->rows - FREE_ROWS, ROWS_OF_AN_ENTRY) > entries)
        in->status = report(TG_UNSUPPORTED, 0, routine,
                            "%s: %" PRId64 " rows are too many for %" PRId64 " entries: each takes memory, so a file "
                            "may have %d, and %d more for each entry; leave out the empty ones",
                            place_in(in).text, shape->rows, entries, FREE_ROWS, ROWS_OF_AN_ENTRY);
    return !in->status;
}

bool input_check_room(input_file *in, const host_array *array)
{
    if (!in->status)
        in->status = array_check_room(array, routine, place_in(in).text);
    return !in->status;
}

bool input_allocate(input_file *in, host_array *array)
{
    if (!in->status)
        in->status = array_allocate(array, routine, place_in(in).text);
    return !in->status;
}

bool input_grow(input_file *in, host_array *array, size_t length)
{
    if (!in->status)
        in->status = array_grow(array, length, routine, place_in(in).text);
    return !in->status;
}

static void check_stream(input_file *in)
{
    if (ferror(in->stream))
        input_fail(in, "cannot read it: %s", strerror(errno));
}

bool input_open(input_file *in, const char *path)
{
    *in = (input_file){.path = path, .stream = fopen(path, "rbe")};
    if (!in->stream)
        return input_fail(in, "cannot open it: %s", strerror(errno));
    in->head_size = fread(in->head, 1, sizeof in->head, in->stream);
    check_stream(in);
    return !in->status;
}

void input_close(input_file *in)
{
    if (in->stream)
        fclose(in->stream);
}

bool input_starts_with(const input_file *in, const char *magic)
{
    size_t size = strlen(magic);
    return size <= in->head_size && memcmp(in->head, magic, size) == 0;
}

int input_byte(input_file *in)
{
    if (in->head_used < in->head_size)
        return in->head[in->head_used++];
    int byte = getc_unlocked(in->stream);
    if (byte == EOF)
        check_stream(in);
    return byte;
}

size_t input_bytes(input_file *in, void *bytes, size_t count)
{
    unsigned char *to = bytes;
    size_t done = 0;
    while (done < count && in->head_used < in->head_size)
        to[done++] = in->head[in->head_used++];
    done += fread(to + done, 1, count - done, in->stream);
    check_stream(in);
    return done;
}
