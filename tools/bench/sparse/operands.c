#include "tools/bench/sparse/sparse.h"

enum { VALUES, INPUT, OUTPUT, ARRAYS };

/* They only grow, since fresh pages cost the host more than a row's calls do. */
static struct {
    void *data;
    size_t bytes;
} arrays[ARRAYS];

static void *moved(const place *to, void *data, int64_t count)
{
    void *there = to->allocate((size_t)count * sizeof(int32_t));
    to->copy(there, data, (size_t)count * sizeof(int32_t));
    on_host.release(data);
    return there;
}

structure placed_structure(const place *at, structure S)
{
    if (at->is_gpu) {
        S.offsets = moved(at, S.offsets, S.order / S.block + 1);
        S.columns = moved(at, S.columns, S.entries / S.block / S.block);
    }
    return S;
}

void release_structure(const place *at, structure *S)
{
    at->release(S->offsets);
    at->release(S->columns);
    *S = (structure){0};
}

static void *random_array(const place *at, int which, tg_type type, int64_t count)
{
    const size_t bytes = (size_t)count * (type == TG_DOUBLE ? 8 : type == TG_FLOAT ? 4 : 2);
    if (bytes > arrays[which].bytes) {
        at->release(arrays[which].data);
        arrays[which].data = at->allocate(bytes);
        arrays[which].bytes = bytes;
    }
    at->randomize(type, arrays[which].data, count, (uint64_t)which + 1);
    return arrays[which].data;
}

void furnish(const place *at, problem *p)
{
    p->values = random_array(at, VALUES, p->type, p->S.entries);
    p->X = random_array(at, INPUT, p->type, p->S.order * p->width);
    p->Z = random_array(at, OUTPUT, p->type, p->S.order * p->width);
    if (p->use == TG_FOR_SPMV || p->use == TG_FOR_SPSM)
        at->condition(p);
}

void release_operands(const place *at)
{
    for (int i = 0; i < ARRAYS; i++) {
        at->release(arrays[i].data);
        arrays[i].data = NULL;
        arrays[i].bytes = 0;
    }
}

tg_status wrap_structure(const problem *p, tg_matrix *S)
{
    const tg_pattern pattern = {.format = p->S.block > 1 ? TG_BSR : TG_CSR,
                                .index_type = TG_INT32,
                                .entries = p->S.entries,
                                .offsets = p->S.offsets,
                                .col_indices = p->S.columns,
                                .block = p->S.block};
    return tg_wrap_sparse(NULL, S, p->type, p->S.order, p->S.order, &pattern, p->values);
}
