/* Files that start as NumPy's do. */
#include "io/npy.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= strlen(NPY_MAGIC) && memcmp(data, NPY_MAGIC, strlen(NPY_MAGIC)) == 0)
        check_matrix_file(data, size);
    return 0;
}
