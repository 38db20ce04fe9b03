#include "io/input.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const char routine[] = "tg_read";

static void describe_place(const input_file *in, char place[MESSAGE_SIZE])
{
    if (in->line > 0)
        snprintf(place, MESSAGE_SIZE, "%s:%" PRId64, in->path, in->line);
    else
        snprintf(place, MESSAGE_SIZE, "%s", in->path);
}

bool input_fail(input_file *in, const char *cause, ...)
{
    if (in->status)
        return false;
    char place[MESSAGE_SIZE], text[MESSAGE_SIZE];
    describe_place(in, place);
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(text, sizeof text, cause, arguments);
    va_end(arguments);
    in->status = report(TG_FILE_ERROR, 0, routine, "%s: %s", place, text);
    return false;
}

bool input_check_shape(input_file *in, const host_array *array)
{
    char place[MESSAGE_SIZE];
    describe_place(in, place);
    if (!in->status)
        in->status = array_check_shape(array, routine, place);
    return !in->status;
}

bool input_allocate(input_file *in, host_array *array)
{
    char place[MESSAGE_SIZE];
    describe_place(in, place);
    if (!in->status)
        in->status = array_allocate(array, routine, place);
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
