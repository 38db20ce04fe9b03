#include "runtime/plan.h"

#include "heuristics/reflections.h"
#include "runtime/determinism.h"
#include "runtime/log.h"
#include "runtime/plan_problem.h"
#include "runtime/storage.h"

#include <inttypes.h>
#include <math.h>

/* A thin matrix gets long tiles, so that a task is worth its cost. */
enum { LEAST_TILE_ELEMENTS = 128 * 128, THIN_RATIO = 32 };
/* For work by element, smaller blocks of a grid's matrix are worth regrouping. */
enum { LEAST_TILE_IN_PLACE = 64 };

static cutting decide(call *c, problem p, int64_t least_tile)
{
    const machine *m = call_machine(c);
    c->stays_on_host = false;
    p.work.arithmetic = arithmetic_for(c, c->arguments[0].view.type);
    p.asked.tile = tile_option(c);
    for (int i = 0; i <= p.repeats; i++)
        workload_expect(c, p.work);
    cutting cut = best_cutting(m, &p);
    c->tile = cut.tile = max64(cut.tile, least_tile);
    c->seconds = call_time(m, &p, cut);
    log_line(TG_LOG_DECISIONS, "%s: tile size %" PRId64 " by the %s, predicted to take %.3g ms", c->routine, cut.tile,
             p.asked.tile ? "option" : "model", 1e3 * c->seconds);
    if (cut.fills_square)
        log_line(TG_LOG_DECISIONS, "%s: both triangles are computed, as a product", c->routine);
    if (cut.split > 1)
        log_line(TG_LOG_DECISIONS, "%s: k is split into %" PRId64 " partial sums by the %s", c->routine, cut.split,
                 p.asked.split ? "option" : "model");
    return cut;
}

/* A task that pivots takes all the tiles of a column. */
static int64_t least_tile(work w, bool has_pivots)
{
    return has_pivots ? divide_up(w.m, LONGEST_STRIP) : 1;
}

int64_t plan(call *c, work w)
{
    return decide(c, problem_for(c, w), least_tile(w, w.kind == GETRF)).tile;
}

int64_t plan_solves(call *c, work each, bool has_pivots)
{
    problem p = problem_for(c, each);
    p.repeats = 1;
    return decide(c, p, least_tile(each, has_pivots)).tile;
}

/* The triangles, the sums and the squares take a panel each along the columns, and bundles two stacks down the rows. */
static void expect_panels(call *c, work w, int64_t nb)
{
    enum { ALONG_COLUMNS = 3, STACKS = 2 };
    const machine *m = call_machine(c);
    const bool has_bundles = columns_in_bundle(m, w.m, divide_up(w.n, nb) / m->grid.cols, nb) > 1;
    const int64_t width = widest_panel(nb, w.kind == GEQRF ? min64(w.m, w.n) : w.k);
    const double length = (double)(ALONG_COLUMNS * max64(w.n, w.k) + (has_bundles ? STACKS * w.m : 0));
    expect_workspace(c, length * (double)(width * type_size(c->arguments[0].view.type)) / grid_ranks(m));
}

/* An update takes two columns of tiles. A thin matrix may have long tiles, if all its partners can. */
int64_t plan_reflections(call *c, work w)
{
    problem p = problem_for(c, w);
    p.largest_tile = min64(largest_common_tile(c), max64(largest_useful_tile(w), p.is_one_tile ? 0 : p.current_tile));
    const int64_t nb = decide(c, p, max64(1, divide_up(2 * w.m, LONGEST_STRIP - 2))).tile;
    expect_panels(c, w, nb);
    return nb;
}

void plan_in_tiles(call *c, work w, int64_t nb, double seconds)
{
    adopt_plan(c, w, nb, seconds);
    log_line(TG_LOG_DECISIONS, "%s: tile size %" PRId64 " by the %s, predicted to take %.3g ms", c->routine, nb,
             tile_option(c) ? "option" : "model", 1e3 * seconds);
}

void plan_in_slabs(call *c, work w, int64_t width, double seconds)
{
    adopt_plan(c, w, w.m, seconds);
    log_line(TG_LOG_DECISIONS, "%s: slabs of %" PRId64 " columns, predicted to take %.3g ms", c->routine, width,
             1e3 * seconds);
}

int64_t largest_common_tile(const call *c)
{
    int64_t largest = UNCUT;
    for (int i = 0; i < c->argument_count; i++)
        largest = min64(largest, largest_tile_of(c->arguments[i].view.storage));
    return largest;
}

int64_t largest_tile_of(const storage *s)
{
    const int64_t shorter = max64(1, min64(s->rows, s->cols));
    return s->layout.grid ? LARGEST_TILE : min64(max64(UINT32_MAX / shorter, LARGEST_TILE), UNCUT - 1);
}

static void describe_factors(problem *p, view A, view B)
{
    const dealing left = dealing_down(transposed(A)), right = dealing_down(B);
    p->ranks_along_k = (view_bytes(A) >= view_bytes(B) ? left : right).count;
    p->factors_lie_together =
        A.look.transposed != B.look.transposed && left.count == right.count && left.first == right.first;
}

/* Partial sums take no more room than the factors, nor than a part of what is left. */
static int64_t most_sums(const call *c, view A, view B, view C)
{
    const double sum_bytes = (double)C.rows * (double)C.cols * (double)max64(type_size(C.type), sizeof(float));
    return 1 + (int64_t)(fmin(view_bytes(A) + view_bytes(B), (double)planned_memory(c) / 4) / sum_bytes);
}

cutting plan_product(call *c, work_kind kind, int terms, view A, view B, view C)
{
    problem p = problem_for(c, work_on(kind, C.type, C.rows, C.cols, A.cols));
    p.repeats = terms - 1;
    p.rounds_sums = !is_blas_type(C.type);
    p.asked.split = number_or_zero(c, OPTION_SPLIT_K);
    p.most_sums = most_sums(c, A, B, C);
    p.largest_tile = min64(min64(largest_tile_of(A.storage), largest_tile_of(B.storage)), largest_tile_of(C.storage));
    if (c->grid)
        describe_factors(&p, A, B);
    return decide(c, p, 1);
}

/* The model's work by element moves each element twice, as a copy does. */
static problem elements_problem(const call *c, view A, double bytes_moved)
{
    problem p = problem_for(c, work_on(ELEMENTWISE, A.type, A.rows, A.cols, 0));
    p.work.arithmetic = arithmetic_for(c, A.type);
    p.moved_share = bytes_moved / fmax(work_bytes(p.work), 1);
    p.current_tile = p.block = 0;
    return p;
}

void plan_elements(call *c)
{
    if (!c->dry || c->expects_arithmetic || c->stopped || c->argument_count == 0)
        return;
    view largest = c->uses[0].view;
    double bytes = 0;
    for (int i = 0; i < c->use_count; i++) {
        const use u = c->uses[i];
        bytes += view_bytes(u.view) * (u.mode == UPDATES ? 2 : 1) / (is_full(u.view) ? 1 : 2);
        if (view_bytes(u.view) >= view_bytes(largest) && u.view.storage->tiling.size > 0)
            largest = u.view;
    }
    const problem p = elements_problem(c, largest, bytes);
    const storage *s = largest.storage;
    c->tile = max64(1, min64(s->tiling.size, max64(s->rows, s->cols)));
    c->seconds = call_time(call_machine(c), &p, (cutting){.tile = c->tile, .split = 1});
}

/* One GPU does all of a vector in the time that it takes to start a tile's task. */
static bool is_vector_for_gpu(const call *c, storage *s)
{
    const machine *m = call_machine(c);
    return min64(s->rows, s->cols) == 1 && !s->layout.grid && m->processors[ON_GPU].count == 1 &&
           (is_resident(c, s) || fits_on_gpu(m, MOST_OPERANDS * view_bytes(whole(s))));
}

/* Memory that lives on the one GPU is cut anew without a copy, and nothing else could work on it meanwhile. */
bool is_best_uncut(const call *c, view A)
{
    storage *s = A.storage;
    if (c->expects_arithmetic || tile_option(c) || s->rows * s->cols > UINT32_MAX)
        return false;
    if (is_vector_for_gpu(c, s))
        return true;
    if (!is_resident(c, s) || 4 * view_bytes(rectangle_around(A)) < view_bytes(whole(s)))
        return false;
    for (int i = 0; i < c->argument_count; i++) {
        const view other = c->arguments[i].view;
        if (other.rows == A.rows && other.cols == A.cols &&
            (!is_resident(c, other.storage) || (other.storage->tiling.slots && !is_one_tile(other.storage))))
            return false;
    }
    const machine *m = call_machine(c);
    const problem p = elements_problem(c, whole(s), 2 * view_bytes(whole(s)));
    return call_time(m, &p, (cutting){.tile = longest_side(p.work), .split = 1}) + retiling_time(c, s) <
           call_time(m, &p, (cutting){.tile = natural_tile(c, s), .split = 1});
}

/* Its square blocks still lie each in one tile, and there are tiles for every worker that may fill it. */
static int64_t tile_for_thin(const call *c, storage *s)
{
    const machine *m = call_machine(c);
    const int64_t n = max64(1, min64(s->rows, s->cols)), length = max64(s->rows, s->cols);
    const int64_t workers = max64(m->processors[ON_CORE].count, (int64_t)m->processors[ON_GPU].count * m->streams);
    problem p = {.work = work_on(HERK, s->type, n, n, length),
                 .largest_tile = min64(divide_up(length, 2 * max64(workers, 1) * grid_ranks(m)), LARGEST_TILE),
                 .most_sums = length / n,
                 .resident = true};
    add_operand(c, &p, whole(s));
    const view wide = s->rows < s->cols ? whole(s) : transposed(whole(s));
    if (s->layout.grid)
        describe_factors(&p, wide, transposed(wide));
    return best_cutting(m, &p).tile / n * n;
}

static int64_t tile_for_shape(const call *c, storage *s)
{
    const int64_t n = max64(1, min64(s->rows, s->cols));
    if (tile_option(c))
        return tile_option(c);
    problem p = {.work = work_on(POTRF, s->type, n, n, 0), .resident = true};
    add_operand(c, &p, lower(part(whole(s), 0, 0, n, n)));
    const int64_t nb = best_cutting(call_machine(c), &p).tile;
    const int64_t square = nb < n ? nb : n * divide_up(LEAST_TILE_ELEMENTS, n * n);
    return max64(s->rows, s->cols) >= THIN_RATIO * max64(n, square) ? max64(square, tile_for_thin(c, s)) : square;
}

int64_t natural_tile(const call *c, storage *s)
{
    const int64_t wanted = tile_for_shape(c, s), block = storage_binding_block(s);
    const int64_t in_place = block > 0 ? divisor_near(block, wanted) : wanted;
    return in_place >= max64(min64(wanted, LEAST_TILE_IN_PLACE), wanted / 4) ? in_place : wanted;
}

bool has_gpu(const call *c)
{
    return call_machine(c)->processors[ON_GPU].count > 0;
}
