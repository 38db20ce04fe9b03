#include "codelets/sparse/on_cores.h"

enum { SHORT_ROW = 32 };

#define LOOPS "codelets/sparse/sample_loops.h"
#include "codelets/sparse/each_type.h"

static dense_array from_member(dense_array A, int64_t first)
{
    A.data = (char *)A.data + first * A.stride * type_size(A.type);
    return A;
}

void sample_on_cores(const job *j, const sampled_product *p)
{
    const int64_t at_once = INT32_MAX / p->S.sizes.chunks;
    for (int64_t first = 0; first < p->members; first += at_once) {
        sampled_product some = *p;
        some.A = from_member(p->A, first);
        some.B = from_member(p->B, first);
        some.S.values = from_member(p->S.values, first);
        share_loop(j, FOR_TYPE(p->A.type, sample_chunks), &some,
                   (int)(min64(at_once, p->members - first) * p->S.sizes.chunks),
                   chunks_of_a_share(p->S.sizes, p->depth));
    }
}
