/* tg_read: tells a file's format by its content. */
#include "io/c_locale.h"
#include "io/market.h"
#include "io/npy.h"

#include <stdlib.h>

static const struct {
    const char *magic, *advice;
} foreign_formats[] = {
    {"\x1F\x8B", "compressed with gzip: unpack it first"},
    {"BZh", "compressed with bzip2: unpack it first"},
    {"\xFD\x37zXZ", "compressed with xz: unpack it first"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd: unpack it first"},
    {"PK\x03\x04", "a zip archive, such as .npz or .xlsx: save the matrix alone, as .npy or .mtx"},
    {"\x89HDF", "in HDF5 format: save the matrix as .npy or .mtx"},
    {"MATLAB ", "in MATLAB's format: save the matrix as .npy or .mtx"},
};

static bool read_any_format(input_file *in, host_array *array)
{
    if (in->head_size == 0)
        return input_fail(in, "the file is empty");
    for (int i = 0; i < COUNT_OF(foreign_formats); i++)
        if (input_starts_with(in, foreign_formats[i].magic))
            return input_fail(in, "the file is %s", foreign_formats[i].advice);
    return input_starts_with(in, NPY_MAGIC) ? npy_read(in, array) : market_read(in, array);
}

static tg_status read_array(const char *path, host_array *array)
{
    locale_t previous;
    tg_status status = enter_c_locale("tg_read", &previous);
    if (status)
        return status;
    input_file in;
    if (input_open(&in, path))
        read_any_format(&in, array);
    input_close(&in);
    leave_c_locale(previous);
    return in.status;
}

tg_status tg_read(tg_context *ctx, tg_matrix *A, tg_format format, const char *path)
{
    if (!A)
        return report(TG_INVALID_ARGUMENT, -1, __func__, "argument 1 (A) is NULL");
    if (format != TG_DENSE)
        return report(TG_INVALID_ARGUMENT, -2, __func__, "argument 2 (format) is %d, not TG_DENSE", (int)format);
    if (!path || !*path)
        return report(TG_INVALID_ARGUMENT, -3, __func__, "argument 3 (path) is %s", path ? "empty" : "NULL");

    host_array array = {0};
    tg_matrix wrapped = {0};
    tg_status status = read_array(path, &array);
    if (!status)
        status = array_wrap(ctx, &array, &wrapped);
    if (!status)
        status = tg_adopt(wrapped, free, array.data);
    if (status) {
        tg_free(&wrapped);
        free(array.data);
        return status;
    }
    *A = wrapped;
    return TG_OK;
}
