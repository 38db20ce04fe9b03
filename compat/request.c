#include "compat/request.h"

#include "compat/dialect.h"
#include "compat/memory.h"
#include "compat/policy.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* LAPACKE's number for a lack of workspace, which is the likely cause. */
enum { RESULTS_LOST = 1010, NAME_SIZE = 16 };

bool is_complex(const request *r)
{
    return r->entry->type == TG_COMPLEX_FLOAT || r->entry->type == TG_COMPLEX_DOUBLE;
}

tg_type real_type(const request *r)
{
    return r->entry->type == TG_FLOAT || r->entry->type == TG_COMPLEX_FLOAT ? TG_FLOAT : TG_DOUBLE;
}

operand *add_operand(request *r, operand_kind kind, usage use, int64_t rows, int64_t cols)
{
    operand *added = &r->operands[r->operand_count++];
    *added =
        (operand){.kind = kind, .use = use, .type = r->entry->type, .rows = rows, .cols = cols, .view = *tegula.none};
    return added;
}

/* We use none of it, but a program must not come to depend on that. The next library's answer to a query also leaves
 * in each array what LAPACK promises there. */
static bool workspace_suffices(request *r)
{
    if (r->workspace_count == 0)
        return true;
    void *words[MOST_WORDS];
    memcpy((void *)words, (const void *)r->words, sizeof words);
    int64_t query = QUERY; /* every bit is set, so it serves integers of either width */
    for (int i = 0; i < r->workspace_count; i++)
        words[r->workspaces[i].position] = &query;
    pass_on(r->entry, words);
    r->is_reported = integer_at(r->entry->integer_type, r->info_argument, 0) != 0;
    bool suffices = !r->is_reported;
    for (const workspace *w = r->workspaces; w < r->workspaces + r->workspace_count && suffices; w++)
        suffices = w->length >= w->documented || (double)w->length >= (double)number_at(w->type, w->data, 0);
    return suffices;
}

/* Tegula takes the pivots of a factorization, while LAPACK takes any swaps. */
static bool pivots_point_down(const request *r)
{
    for (const operand *o = r->operands; o < r->operands + r->operand_count; o++)
        for (int64_t i = 0; o->kind == PIVOTS && o->use == INPUT && i < o->rows; i++) {
            const int64_t pivot = integer_at(o->type, o->gathered ? o->gathered : o->data, i);
            if (pivot <= i || pivot > o->rows)
                return false;
        }
    return true;
}

tg_matrix with_op(tg_op op, tg_matrix A)
{
    return op == TG_PLAIN ? A : op == TG_TRANSPOSED ? tegula.transpose(A) : tegula.adjoint(A);
}

static bool make_views(request *r)
{
    if (!wrap_operands(r))
        return false;
    for (operand *o = r->operands; o < r->operands + r->operand_count; o++)
        o->view = with_op(o->op, o->triangle ? o->triangle(o->view) : o->view);
    return true;
}

bool accepted(request *r)
{
    bool has_gpu = false;
    if (!all_agree(r, r->is_valid) || !start_for(r, &has_gpu))
        return false;
    r->is_too_small = !gains(r->entry->routine, r->size, has_gpu);
    return !r->is_too_small && all_agree(r, workspace_suffices(r) && has_room_for(r)) && make_views(r) &&
           pivots_point_down(r);
}

const tg_matrix *temporary(request *r, tg_type type, int64_t rows, int64_t cols)
{
    operand *made = add_operand(r, TEMPORARY, INPUT, rows, cols);
    return tegula.create_like(r->ctx, &made->whole, r->operands[0].view, type, rows, cols) ? NULL : &made->whole;
}

double largest_in(request *r, tg_matrix A)
{
    tg_matrix norm = {0};
    tg_scalar largest = 0;
    const bool failed = tegula.create_like(r->ctx, &norm, A, TG_DOUBLE, 1, 1) ||
                        tegula.norm(r->ctx, TG_NORM_MAX, A, norm) || tegula.element(norm, 0, 0, &largest);
    tegula.free(&norm);
    return failed ? (double)NAN : (double)largest;
}

/* LAPACK has no word for these, and the outputs hold nothing of use. */
static bool is_fatal(tg_status status)
{
    return status && status != TG_NOT_POSITIVE_DEFINITE && status != TG_SINGULAR && status != TG_NOT_FINITE &&
           status != TG_NO_CONVERGENCE;
}

static void note_failure(request *r, tg_status status)
{
    if (!status || (r->status && !is_fatal(status)))
        return;
    r->status = status;
    r->info = is_fatal(status)              ? -RESULTS_LOST
              : status == TG_NOT_FINITE     ? 0
              : status == TG_NO_CONVERGENCE ? 1
                                            : tegula.last_error()->info;
}

bool submit(request *r, tg_status status)
{
    if (r->has_begun)
        note_failure(r, status);
    r->has_begun = r->has_begun || !status;
    return !status;
}

/* LAPACK stops where it reports a pivot, and lets a NaN spread. */
bool may_go_on_with(request *r, tg_matrix factors)
{
    const tg_status status = tegula.check(factors);
    note_failure(r, status);
    return !status || status == TG_NOT_FINITE;
}

void conclude(request *r)
{
    for (const operand *o = r->operands; o < r->operands + r->operand_count && !r->has_ended; o++)
        if (o->use == OUTPUT)
            note_failure(r, tegula.sync(o->view));
    r->has_ended = true;
}

/* BLAS has no info, and some xerbla only print. */
static void spoil_results(const request *r)
{
    for (const operand *o = r->operands; o < r->operands + r->operand_count; o++)
        if (o->use == OUTPUT && o->kind != PIVOTS)
            tegula.laset(r->ctx, NAN, NAN, o->view);
}

static void report_loss(const request *r)
{
    char name[NAME_SIZE] = "";
    for (size_t i = 0; r->entry->name[i] && i + 1 < sizeof name; i++)
        name[i] = (char)(isdigit(r->entry->name[i]) ? r->entry->name[i] : r->entry->name[i] - 'a' + 'A');
    raise_error(r, name, RESULTS_LOST);
}

outcome serve(entry *e, void *const words[MOST_WORDS], double size)
{
    request r = {.entry = e, .words = words, .size = size, .ctx = own_context(), .processes = 1, .is_valid = true};
    e->routine->map(&r);
    if (r.has_begun)
        conclude(&r);
    if (is_fatal(r.status))
        spoil_results(&r);
    for (operand *o = r.operands; o < r.operands + r.operand_count; o++) {
        tegula.free(&o->whole);
        hand_back(&r, o);
    }
    if (r.has_begun && r.info_argument)
        set_integer(e->integer_type, r.info_argument, r.info);
    if (is_fatal(r.status))
        report_loss(&r);
    return r.has_begun ? TAKEN : r.is_reported ? REPORTED : r.is_too_small ? TOO_SMALL : DECLINED;
}
