#include "runtime/plan.h"

#include "heuristics/reflections.h"
#include "runtime/log.h"
#include "runtime/options.h"
#include "runtime/storage.h"

#include <inttypes.h>
#include <math.h>

/* A thin matrix gets long tiles, so that a task is worth its cost. */
enum { LEAST_TILE_ELEMENTS = 128 * 128, THIN_RATIO = 32 };
/* For work by element, smaller blocks of a grid's matrix are worth regrouping. */
enum { LEAST_TILE_IN_PLACE = 64 };

static int64_t number_or_zero(const call *c, option_id option)
{
    const int64_t number = option_number(c->ctx, option);
    return number == AUTO ? 0 : number;
}

static int64_t tile_option(const call *c)
{
    return min64(number_or_zero(c, OPTION_TILE), LARGEST_TILE);
}

/* On a grid, only what is so on every rank counts. */
static bool lives_on_gpu(const storage *s)
{
    return s->layout.grid ? s->layout.on_gpus : storage_is_on_gpu(s);
}

static bool has_home(const storage *s)
{
    return s->layout.grid ? s->is_wrapped : s->data != NULL;
}

static bool is_resident(const call *c, const storage *s)
{
    return !s->layout.grid && storage_is_on_gpu(s) && call_machine(c)->processors[ON_GPU].count == 1;
}

static bool is_one_tile(const storage *s)
{
    return s->tiling.size >= max64(s->rows, s->cols);
}

static double time_over_bus(const call *c, const storage *s, double bytes)
{
    return bus_time(call_machine(c), bytes, s->layout.grid ? s->layout.pinned : s->place.pinned);
}

static double bytes_a_rank(const call *c, view A)
{
    return view_bytes(A) / grid_ranks(call_machine(c));
}

static void add_operand(const call *c, problem *p, view A)
{
    const storage *s = A.storage;
    const double bytes = bytes_a_rank(c, A) / (is_full(A) ? 1 : 2);
    p->gpu_only |= lives_on_gpu(s);
    p->resident &= is_resident(c, s);
    if (has_home(s) && !lives_on_gpu(s))
        p->transfer_time += time_over_bus(c, s, bytes);
    const int64_t block = storage_binding_block(s);
    /* One way only: tiles in place have long strides, which cost about as much as an output's way back. */
    if (block > 0)
        p->regrouping_time += redistribution_time(call_machine(c), bytes);
    if (block > 0 && (p->block == 0 || block < p->block))
        p->block = block;
}

static double retiling_time(const call *c, storage *s)
{
    const machine *m = call_machine(c);
    const processor *fastest = &m->processors[has_gpu(c) ? ON_GPU : ON_CORE];
    const double bytes = bytes_a_rank(c, whole(s)), ordering = 2 * fastest->task_latency;
    if (!has_home(s) && bytes > (double)call_memory_left(c))
        return HUGE_VAL;
    if (!has_home(s))
        return ordering + redistribution_time(m, bytes);
    const bool crosses_bus = has_gpu(c) && !lives_on_gpu(s);
    return ordering + (crosses_bus ? 2 * time_over_bus(c, s, bytes) : 0);
}

/* On the call's matrices, pivots aside. */
static problem problem_for(const call *c, work w)
{
    problem p = {.work = w, .resident = true};
    view largest = c->arguments[0].view;
    for (int i = 0; i < c->argument_count; i++) {
        const view A = c->arguments[i].view;
        if (is_integer(A.type) && i > 0)
            continue;
        add_operand(c, &p, A);
        if (view_bytes(A) >= view_bytes(largest))
            largest = A;
    }
    storage *s = largest.storage;
    if (s->tiling.registered > 0 && !is_scattered(s)) {
        p.current_tile = s->tiling.size;
        p.is_one_tile = is_one_tile(s);
        p.retiling_time = retiling_time(c, s);
    }
    return p;
}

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

/* An update takes two columns of tiles. A thin matrix may have long tiles, if all its partners can. */
int64_t plan_reflections(call *c, work w)
{
    problem p = problem_for(c, w);
    p.largest_tile = min64(largest_common_tile(c), max64(largest_useful_tile(w), p.is_one_tile ? 0 : p.current_tile));
    return decide(c, p, max64(1, divide_up(2 * w.m, LONGEST_STRIP - 2))).tile;
}

static void adopt(call *c, work w, int64_t tile, double seconds)
{
    c->stays_on_host = false;
    c->tile = tile;
    c->seconds = seconds;
    workload_expect(c, w);
}

void plan_in_tiles(call *c, work w, int64_t nb, double seconds)
{
    adopt(c, w, nb, seconds);
    log_line(TG_LOG_DECISIONS, "%s: tile size %" PRId64 " by the %s, predicted to take %.3g ms", c->routine, nb,
             tile_option(c) ? "option" : "model", 1e3 * seconds);
}

void plan_in_slabs(call *c, work w, int64_t width, double seconds)
{
    adopt(c, w, w.m, seconds);
    log_line(TG_LOG_DECISIONS, "%s: slabs of %" PRId64 " columns, predicted to take %.3g ms", c->routine, width,
             1e3 * seconds);
}

static int64_t tile_option_for_spectrum(const call *c, int64_t order)
{
    return tile_option(c) ? max64(tile_option(c), divide_up(2 * order, LONGEST_STRIP)) : 0;
}

static work work_of_spectrum(tg_type type, int64_t order, int64_t vectors)
{
    return work_on(GEMM, type, order, order, 2 * order / 3 + 3 * vectors);
}

spectrum_plan plan_spectrum(call *c, view A, int64_t vectors, bool may_be_one_task)
{
    problem p = problem_for(c, work_on(GEMM, A.type, A.rows, A.rows, 0));
    p.asked.tile = tile_option_for_spectrum(c, A.rows);
    const spectrum_plan planned = best_spectrum_plan(call_machine(c), &p, vectors, may_be_one_task);
    adopt(c, work_of_spectrum(A.type, A.rows, vectors), planned.tile, planned.seconds);
    log_line(TG_LOG_DECISIONS, "%s: tile size %" PRId64 " by the %s, %s, predicted to take %.3g ms", c->routine,
             planned.tile,
             !p.asked.tile                  ? "model"
             : p.asked.tile == planned.tile ? "option"
                                            : "option, rounded",
             planned.is_one_task ? "in one task" : "in two stages", 1e3 * planned.seconds);
    return planned;
}

static void add_work(call *c, work w)
{
    const problem p = problem_for(c, w);
    workload_expect(c, w);
    c->seconds += call_time(call_machine(c), &p, (cutting){.tile = c->tile, .split = 1});
}

spectrum_plan plan_generalized_spectrum(call *c, view A, int64_t vectors, bool is_factored)
{
    const spectrum_plan planned = plan_spectrum(c, A, vectors, true);
    add_work(c, work_on(TRSM, A.type, A.rows, A.rows + vectors, 0));
    if (!is_factored)
        add_work(c, work_on(POTRF, A.type, A.rows, A.rows, 0));
    return planned;
}

static problem problem_of_stage(const call *c, work w)
{
    const problem of_call = problem_for(c, w);
    return (problem){w, .asked.tile = tile_option(c), .gpu_only = of_call.gpu_only, .resident = of_call.resident};
}

cutting cutting_for_stage(const call *c, work w)
{
    problem p = problem_of_stage(c, w);
    p.most_sums = w.k / max64(w.m, 1);
    return best_cutting(call_machine(c), &p);
}

spectrum_plan expect_spectrum(call *c, tg_type type, int64_t order, int64_t vectors, int64_t nb)
{
    problem p = problem_of_stage(c, work_on(GEMM, type, order, order, 0));
    p.asked.tile = tile_option_for_spectrum(c, order);
    p.current_tile = nb;
    p.is_one_tile = nb >= order;
    const spectrum_plan planned = best_spectrum_plan(call_machine(c), &p, vectors, true);
    workload_expect(c, work_of_spectrum(type, order, vectors));
    c->seconds += planned.seconds;
    return planned;
}

void expect_stage(call *c, work w, int64_t nb, int times)
{
    const problem p = problem_of_stage(c, w);
    for (int i = 0; i < times; i++)
        workload_expect(c, w);
    c->seconds += times * call_time(call_machine(c), &p, (cutting){.tile = nb, .split = 1});
}

/* A GPU takes its rows at once if they fit, so that X^T X is one tile and one all-reduce. */
cutting plan_schulz(call *c, work all, view X, int ranks_alone)
{
    machine m = *call_machine(c);
    const int64_t n = X.cols, rows = divide_up(X.rows, ranks_alone);
    problem p = problem_of_stage(c, work_on(GEMM, X.type, n, n, rows));
    p.work.arithmetic = all.arithmetic;
    p.most_sums = ranks_alone > 1 ? 1 : rows / n;
    p.largest_tile = max64(LARGEST_TILE, n <= LARGEST_TILE && !c->grid ? largest_common_tile(c) : 0);
    if (ranks_alone > 1)
        m.grid = describe_grid(1, 1, false);
    const int64_t longest = n <= LARGEST_TILE ? min64(UINT32_MAX / n, UNCUT - 1) : 0;
    if (ranks_alone > 1 && !p.asked.tile && has_gpu(c) &&
        fits_on_gpu(&m, 3 * (double)(max64(rows, n) * n) * sizeof(double)))
        p.asked.tile = min64(max64(X.rows, n), longest);
    const cutting cut = best_cutting(&m, &p);
    const double share_of_gram = (double)rows * ranks_alone / (double)max64(all.k, 1);
    plan_in_tiles(c, all, cut.tile, call_time(&m, &p, cut) / fmin(share_of_gram, 1));
    return cut;
}

bool suits_one_gpu_task(const call *c, double scratch_bytes)
{
    const view A = c->arguments[0].view;
    const int64_t side = max64(A.rows, A.cols);
    if (c->grid || !has_gpu(c) || side > largest_common_tile(c) || (tile_option(c) && tile_option(c) < side))
        return false;
    return problem_for(c, (work){0}).resident || fits_on_gpu(call_machine(c), 2 * view_bytes(A) + scratch_bytes);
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
    return 1 + (int64_t)(fmin(view_bytes(A) + view_bytes(B), (double)call_memory_left(c) / 4) / sum_bytes);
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

/* Memory that lives on the one GPU is cut anew without a copy, and nothing else could work on it meanwhile. */
bool is_best_uncut(const call *c, view A)
{
    storage *s = A.storage;
    if (c->expects_arithmetic || !is_resident(c, s) || tile_option(c) || s->rows * s->cols > UINT32_MAX ||
        4 * view_bytes(rectangle_around(A)) < view_bytes(whole(s)))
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
