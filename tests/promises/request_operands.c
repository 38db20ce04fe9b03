#include "tests/eigen/spectra.h"
#include "tests/promises/requests.h"
#include "tests/support/problems.h"
#include "tests/support/ranks.h"

#include <string.h>

enum { EXTRA_ROWS = 3, FEW_COLUMNS = 3, TILES_ACROSS = 3, IN_A_ROW = 3 };

typedef struct {
    tg_type type;
    int64_t rows, cols;
} shape;

/* H is positive definite, and so is D, whose elements the call leaves undefined. Z holds vectors. S is sparse. */
static shape shape_of(const plot *p, int index)
{
    const int64_t n = p->order;
    const tg_type type = p->type, real = real_type_of(type);
    const shape shapes[] = {['H'] = {type, n, n},
                            ['D'] = {type, n, n},
                            ['G'] = {type, n, n},
                            ['Z'] = {type, n, n},
                            ['R'] = {real, n, n},
                            ['T'] = {type, n + EXTRA_ROWS, n},
                            ['B'] = {type, n, FEW_COLUMNS},
                            ['v'] = {type, n, 1},
                            ['u'] = {type, n - 1, 1},
                            ['w'] = {real, n, 1},
                            ['e'] = {real, n - 1, 1},
                            ['p'] = {TG_INT32, n, 1},
                            ['1'] = {type, 1, 1},
                            ['r'] = {real, 1, 1},
                            ['S'] = {type, p->pattern.entries, 1},
                            ['s'] = {real, p->pattern.entries, 1}};
    return shapes[(int)p->request->kinds[index]];
}

static size_t bytes_of(shape s)
{
    return (size_t)(s.rows * s.cols) * size_of(s.type);
}

void *array_for(const plot *p, int index)
{
    return scratch(bytes_of(shape_of(p, index)));
}

/* The diagonal, and two more entries in each row, out of order. */
static tg_pattern pattern_of_order(int64_t n)
{
    int32_t *offsets = scratch((size_t)(n + 1) * sizeof *offsets);
    int32_t *columns = scratch((size_t)n * IN_A_ROW * sizeof *columns);
    for (int32_t e = 0; e < n * IN_A_ROW; e++) {
        offsets[e / IN_A_ROW + 1] = e + 1;
        columns[e] = (int32_t)((e / IN_A_ROW + e % IN_A_ROW * (n / 2 - 1)) % n);
    }
    return (tg_pattern){TG_CSR, TG_INT32, .entries = n * IN_A_ROW, .offsets = offsets, .col_indices = columns};
}

plot plot_for(const request *r, arrangement how, int64_t order)
{
    plot p = {r, how == CREATED_AND_CUT_ANEW ? TG_COMPLEX_DOUBLE : TG_DOUBLE, order, how};
    p.pattern = pattern_of_order(order);
    p.folder = test_grid ? NULL : scratch_folder();
    for (int i = 0; r->kinds[i]; i++) {
        const shape s = shape_of(&p, i);
        const dense values =
            strchr("HD", r->kinds[i]) ? well_conditioned(s.type, s.rows) : random_dense(s.type, s.rows, s.cols);
        p.start[i] = array_for(&p, i), p.memory[i] = array_for(&p, i), p.seen[i] = array_for(&p, i);
        FOR_EACH_ELEMENT (values, row, col)
            store(s.type, p.start[i], row + col * s.rows, AT(values, row, col) + (strchr("Ss", r->kinds[i]) ? 2 : 0));
    }
    return p;
}

static tg_matrix wrapped(shape s, void *data)
{
    tg_matrix A;
#ifdef HAVE_MPI
    if (test_grid) {
        assert_ok(tg_wrap_replicated(context, &A, test_grid, s.type, s.rows, s.cols, data, s.rows));
        return A;
    }
#endif
    assert_ok(tg_wrap(context, &A, s.type, s.rows, s.cols, data, s.rows));
    return A;
}

/* On a grid each rank has a run of the rows, and leaves the rest of its array alone. */
static tg_matrix wrapped_sparse(const plot *p, tg_type type, char *values)
{
    tg_matrix S;
    const int64_t n = p->order;
#ifdef HAVE_MPI
    if (test_grid) {
        const int64_t first = own_rank * n / rank_count, rows = (own_rank + 1) * n / rank_count - first;
        tg_pattern own = p->pattern;
        own.entries = rows * IN_A_ROW;
        own.col_indices = (const int32_t *)own.col_indices + first * IN_A_ROW;
        values += (size_t)first * IN_A_ROW * size_of(type);
        assert_ok(tg_wrap_sparse_distributed(context, &S, test_grid, type, n, n, rows, &own, values));
        return S;
    }
#endif
    assert_ok(tg_wrap_sparse(context, &S, type, n, n, &p->pattern, values));
    return S;
}

/* A grid has no tg_values. */
static bool is_seen_in_its_array(tg_matrix A)
{
    return test_grid && tg_format_of(A) == TG_SPARSE;
}

static tg_matrix elements_of(tg_matrix A)
{
    return tg_format_of(A) == TG_SPARSE ? tg_values(A) : A;
}

void overwrite(const plot *p, const operands *o, int index, void *values)
{
    if (is_seen_in_its_array(o->m[index])) {
        (void)tg_sync(o->m[index]);
        memcpy(p->memory[index], values, bytes_of(shape_of(p, index)));
        return;
    }
    tg_matrix source = wrapped(shape_of(p, index), values);
    assert_ok(tg_copy(context, source, elements_of(o->m[index])));
    assert_ok(tg_free(&source));
}

tg_status look_at(const plot *p, const operands *o, int index, void *into)
{
    const tg_status status = tg_check(o->m[index]);
    if (status)
        return status;
    if (is_seen_in_its_array(o->m[index])) {
        assert_ok(tg_sync(o->m[index]));
        memcpy(into, p->memory[index], bytes_of(shape_of(p, index)));
        return TG_OK;
    }
    tg_matrix copy = wrapped(shape_of(p, index), into);
    assert_ok(tg_copy(context, elements_of(o->m[index]), copy));
    return tg_free(&copy);
}

static void open_operand(const plot *p, operands *o, int index)
{
    const shape s = shape_of(p, index);
    tg_matrix *under = &o->under[index];
    memcpy(p->memory[index], p->start[index], bytes_of(s));
    if (strchr("Ss", p->request->kinds[index])) {
        o->m[index] = *under = wrapped_sparse(p, s.type, p->memory[index]);
    } else if (p->arrangement == CREATED_AND_CUT_ANEW) {
        const int64_t offset = index % 2;
        assert_ok(tg_create(context, under, s.type, s.rows + offset, s.cols));
        o->m[index] = tg_block(*under, offset, 0, s.rows, s.cols);
        overwrite(p, o, index, p->start[index]);
    } else {
        o->m[index] = *under = wrapped(s, p->memory[index]);
    }
}

operands open_operands(const plot *p)
{
    const int64_t tile = p->arrangement == IN_ONE_TILE ? 0 : p->order / TILES_ACROSS + 1;
    operands o = {.type = p->type, .pattern = p->pattern, .path = p->folder};
    use_tile(p->arrangement == CREATED_AND_CUT_ANEW ? 2 * tile : tile);
    for (; p->request->kinds[o.count]; o.count++)
        open_operand(p, &o, o.count);
    assert_ok(p->request->run(PREPARATION, &o));
    assert_ok(tg_wait(context));
    use_tile(tile);
    return o;
}

operands blank_operands(const request *r, int64_t order)
{
    operands o = {.type = TG_DOUBLE};
    for (; r->kinds[o.count]; o.count++) {
        const shape s = shape_of(&(plot){r, o.type, order}, o.count);
        assert_ok(tg_create(context, &o.under[o.count], s.type, s.rows, s.cols));
        o.m[o.count] = o.under[o.count];
    }
    return o;
}

void free_what_was_made(operands *o)
{
    tg_factor_free(o->F);
    tg_reflectors_free(o->Q);
    tg_context_free(o->ctx);
    (void)tg_free(&o->made);
    o->F = NULL, o->Q = NULL, o->ctx = NULL;
}

void close_operands(operands *o)
{
    free_what_was_made(o);
    for (int i = 0; i < o->count; i++)
        (void)tg_free(&o->under[i]);
    while (tg_wait(context) != TG_OK)
        continue;
}

bool are_alike(const plot *p, int index, const void *a, const void *b)
{
    const shape s = shape_of(p, index);
    const bool has_vectors = strchr(p->request->kinds, 'Z');
    for (int64_t e = 0; e < s.rows * s.cols; e++) {
        const tg_scalar x = load(s.type, a, e), y = load(s.type, b, e);
        if (!((has_vectors ? fabs(cabs(x) - cabs(y)) : cabs(x - y)) <= 1e-9 * (1 + cabs(y))))
            return false;
    }
    return true;
}
