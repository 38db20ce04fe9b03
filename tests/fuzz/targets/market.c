/* Any file, starting from Matrix Market ones. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_matrix_file(data, size);
    return 0;
}
