#include "io/formats.h"

#include "io/c_locale.h"
#include "io/market.h"
#include "io/npy.h"

#include <stdlib.h>

static const char routine[] = "tg_read";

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

static bool read_any_format(input_file *in, host_array *array, sparse_array *sparse)
{
    if (in->head_size == 0)
        return input_fail(in, "the file is empty");
    for (int i = 0; i < COUNT_OF(foreign_formats); i++)
        if (input_starts_with(in, foreign_formats[i].magic))
            return input_fail(in, "the file is %s", foreign_formats[i].advice);
    return input_starts_with(in, NPY_MAGIC) ? npy_read(in, array) : market_read(in, array, sparse);
}

tg_status read_file(const char *path, tg_format format, host_array *array, sparse_array *sparse)
{
    locale_t previous;
    tg_status status = enter_c_locale(routine, &previous);
    if (status)
        return status;
    input_file in;
    if (input_open(&in, path))
        read_any_format(&in, array, format == TG_DENSE ? NULL : sparse);
    input_close(&in);
    leave_c_locale(previous);
    if (in.status || format != TG_SPARSE || sparse->offsets)
        return in.status;
    in.line = 0;
    if (!input_check_sparse_shape(&in, array, (int64_t)array_length(array)))
        return in.status;
    status = sparse_from_nonzeros(sparse, array, routine, path);
    free(array->data);
    array->data = NULL;
    return status;
}
