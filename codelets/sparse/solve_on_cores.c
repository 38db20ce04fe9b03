#include "codelets/sparse/on_cores.h"

/* Less is not worth handing to another core. */
enum { TERMS_OF_A_SHARE = 4096 };

typedef struct {
    const sparse_solve *solve;
    int64_t first_row;
} level;

static void note_singular_row(const sparse_solve *s, int64_t row)
{
    unsigned known = __atomic_load_n(s->singular_row, __ATOMIC_RELAXED);
    while (row < known && !__atomic_compare_exchange_n(s->singular_row, &known, (unsigned)row, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        ;
}

#define LOOPS "codelets/sparse/solve_loops.h"
#include "codelets/sparse/each_type.h"

/* Small levels run together, in order, up to the next one that is shared. */
void solve_on_cores(const job *j, const sparse_solve *s)
{
    loop_body *const solve_rows = FOR_TYPE(s->Y.type, solve_rows);
    const level_slice *past = s->S.slices + s->S.sizes.slices;
    int32_t done = 0;
    for (const level_slice *first = s->S.slices, *next = first; j->may_share && first < past; first = next) {
        while (next < past && next->level == first->level)
            next++;
        const int32_t end = next < past ? next->row : s->S.sizes.rows, rows = end - first->row;
        const int64_t shares =
            (rows + (int64_t)s->S.offsets[end] - s->S.offsets[first->row]) * s->cols / TERMS_OF_A_SHARE;
        if (shares < 2)
            continue;
        solve_rows(&(level){s, 0}, done, first->row);
        share_loop(j, solve_rows, &(level){s, first->row}, rows, (int)divide_up(rows, shares));
        done = end;
    }
    solve_rows(&(level){s, 0}, done, s->S.sizes.rows);
}
