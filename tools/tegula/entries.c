#include "tools/tegula/entries.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"

#include <stdlib.h>

static bool allocate(own_entries *entries, bool is_complex, int64_t count)
{
    const size_t room = (size_t)count + 1;
    *entries =
        (own_entries){calloc(room, sizeof(int64_t)),
                      calloc(room, sizeof(int64_t)),
                      {count, 1, is_complex, calloc(room, is_complex ? sizeof(double complex) : sizeof(double))}};
    return total_over_ranks(!entries->rows || !entries->cols || !entries->values.data) == 0 ||
           refuse("out of memory for a copy of a sparse matrix");
}

bool entries_from_matrix(tg_matrix S, bool is_complex, own_entries *copy)
{
    const int64_t count = tg_entries(S);
    const tg_type type = is_complex ? TG_COMPLEX_DOUBLE : TG_DOUBLE;
    tg_matrix wrapped = {0};
    const bool copied = allocate(copy, is_complex, count) && succeeded(tg_coordinates(S, copy->rows, copy->cols)) &&
                        succeeded(tg_wrap_sparse_like(NULL, &wrapped, S, type, count, copy->values.data)) &&
                        succeeded(tg_copy(NULL, S, wrapped)) && succeeded(tg_sync(wrapped));
    tg_free(&wrapped);
    return copied;
}

void entries_free(own_entries *entries)
{
    free(entries->rows);
    free(entries->cols);
    dense_free(&entries->values);
}
