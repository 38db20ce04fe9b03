#include "runtime/sparse/pattern.h"

#include "heuristics/streaming.h"
#include "runtime/books.h"
#include "runtime/context.h"
#include "runtime/determinism.h"
#include "runtime/library.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/option_values.h"
#include "runtime/plan_problem.h"
#include "runtime/sparse/formats.h"
#include "runtime/workers.h"

#include <inttypes.h>
#include <stdlib.h>

/* With its value, its column and its source, at most. */
enum { BYTES_OF_AN_ENTRY = 28 };
enum { LEAST_WORK_OF_A_BLOCK = 1 << 16 };

static void claim(sparse_pattern *p, int64_t bytes)
{
    p->claimed_bytes += bytes;
    host_memory_claim(bytes);
    host_memory_own(bytes);
}

static void form_free(form *f)
{
    for (int64_t b = 0; b < f->block_count; b++)
        row_block_free(&f->blocks[b]);
    if (f->selection != ALL_ENTRIES)
        csr_free(&f->rows);
    free(f->blocks);
    free(f);
}

static void free_memory(void *pattern)
{
    sparse_pattern *p = pattern;
    while (p->forms) {
        form *f = p->forms;
        p->forms = f->next;
        form_free(f);
    }
    host_memory_claim(-p->claimed_bytes);
    host_memory_own(-p->claimed_bytes);
    csr_free(&p->own);
    free(p->rows_of_ranks);
    free(p->runs);
    free(p);
}

static void wait_for_streams(const tg_context *ctx)
{
    for (const double since = seconds_now(); ctx && gate_is_closed(ctx->gate);) {
        library_unlock();
        pause_after(seconds_now() - since);
        library_lock();
    }
}

sparse_pattern *pattern_create(pattern_argument given, tg_context *ctx, int64_t rows, int64_t cols, int64_t own_rows)
{
    call *c = given.call;
    sparse_pattern *p = c->stopped ? NULL : malloc(sizeof *p);
    if (!p) {
        call_out_of_memory(c);
        return NULL;
    }
    *p = (sparse_pattern){
        .rows = rows, .cols = cols, .entries = given.given->entries, .row_off_diagonal = NOT_LOOKED_FOR};
    wait_for_streams(ctx);
    library_unlock();
    const bool is_sound = convert_pattern(given, own_rows, cols, &p->own);
    library_lock();
    if (!is_sound) {
        free_memory(p);
        return NULL;
    }
    claim(p, csr_bytes(&p->own));
    return p;
}

static void retire_blocks(call *c, const sparse_pattern *p)
{
    for (const form *f = p->forms; f; f = f->next)
        for (int64_t b = 0; b < f->block_count; b++)
            row_block_retire(c, &f->blocks[b]);
}

/* Returns whether there was memory to do that. */
static bool free_after_tasks(sparse_pattern *p)
{
    call *c = call_begin_internal("tg_free");
    const bool can = !c->stopped && (c->record->callback = callback_create(NULL, free_memory, p));
    if (can)
        retire_blocks(c, p);
    call_end(c);
    return can;
}

void pattern_free(sparse_pattern *p)
{
    if (!p || (p->forms && free_after_tasks(p)))
        return;
    if (p->forms) {
        library_lock_when_idle();
        retire_blocks(NULL, p);
        library_unlock();
    }
    free_memory(p);
}

/* ---- Analysis ---- */

/* A task shares its rows among all the cores, or fills a GPU, so there are no more blocks than their size demands. */
static int64_t work_of_a_block(const call *c, const csr *A)
{
    const machine *m = planned_machine();
    const int64_t all = csr_entries(A) + A->rows;
    const int64_t room =
        m->processors[ON_GPU].count > 0 ? (int64_t)largest_gpu_task(m) / BYTES_OF_AN_ENTRY : VALUE_TILE;
    const int64_t by_size = divide_up(all, min64(max64(room, LEAST_WORK_OF_A_BLOCK), VALUE_TILE));
    const int64_t count = max64(by_size, tile_option(c) ? min64(divide_up(A->rows, tile_option(c)), 1024) : 1);
    /* A little more, lest whole rows or chunks leave a small block over. */
    const int64_t slack = tile_option(c) ? all / max64(A->rows, 1) : CHUNK_ENTRIES + CHUNK_ROWS;
    return min64(divide_up(all, max64(count, 1)) + slack, VALUE_TILE);
}

static bool cut_into_blocks(const call *c, form *f, const level_order *order)
{
    const int64_t most_work = work_of_a_block(c, &f->rows);
    int64_t count = 0;
    for (int64_t row = 0; row < f->rows.rows; row += rows_of_block(&f->rows, row, most_work, !tile_option(c)))
        count++;
    f->blocks = calloc((size_t)count + 1, sizeof *f->blocks);
    for (int64_t row = 0; f->blocks && row < f->rows.rows;) {
        const int64_t rows = rows_of_block(&f->rows, row, most_work, !tile_option(c));
        if (!row_block_create(&f->blocks[f->block_count++], &f->rows, row, rows, order))
            return false;
        row += rows;
    }
    return f->blocks != NULL;
}

static bool select_rows(const sparse_pattern *p, form *f, level_order *order)
{
    if (f->selection == ALL_ENTRIES) {
        f->rows = p->own;
        return true;
    }
    if (!(f->selection & BY_LEVELS))
        return select_entries(&p->own, p->shift, f->selection, &f->rows);
    const bool is_lower = !(f->selection & (f->selection & TURNED ? BELOW_DIAGONAL : ABOVE_DIAGONAL));
    csr triangle = {0};
    const bool is_made = select_entries(&p->own, p->shift, f->selection, &triangle) &&
                         order_by_levels(&triangle, is_lower, &f->rows, order);
    csr_free(&triangle);
    return is_made;
}

static bool has_too_long_a_row(const csr *A)
{
    for (int64_t i = 0; csr_entries(A) > LONGEST_ROW && i < A->rows; i++)
        if (A->offsets[i + 1] - A->offsets[i] > LONGEST_ROW)
            return true;
    return false;
}

static bool analyze(call *c, const sparse_pattern *p, form *f)
{
    level_order order = {0};
    const bool is_selected = select_rows(p, f, &order), is_too_long = is_selected && has_too_long_a_row(&f->rows);
    const bool is_made = is_selected && !is_too_long && cut_into_blocks(c, f, order.rows ? &order : NULL);
    level_order_free(&order);
    if (is_too_long)
        call_fail_here(c, TG_UNSUPPORTED, "one row has 2^31 - 4096 entries or more");
    else if (!is_made)
        call_fail_here(c, TG_OUT_OF_MEMORY, "the host has no memory left for the analysis of the sparse matrix");
    return is_made;
}

form *pattern_form(call *c, sparse_pattern *p, selection wanted)
{
    form *f = p->forms;
    while (f && f->selection != wanted)
        f = f->next;
    if (f || c->stopped)
        return c->stopped ? NULL : f;
    const double start = seconds_now();
    if (!(f = call_allocate(c, 1, sizeof *f)))
        return NULL;
    f->selection = wanted;
    if (!analyze(c, p, f)) {
        form_free(f);
        return NULL;
    }
    call_measure_gpu_memory(c);
    claim(p, wanted == ALL_ENTRIES ? 0 : csr_bytes(&f->rows));
    for (int64_t b = 0; b < f->block_count; b++)
        claim(p, row_block_bytes(&f->blocks[b]));
    log_line(TG_LOG_DECISIONS, "%s: analyzed %" PRId64 " entries into %" PRId64 " row blocks in %.3g ms", c->routine,
             csr_entries(&f->rows), f->block_count, 1e3 * (seconds_now() - start));
    f->next = p->forms;
    return p->forms = f;
}

void prepare_for_vectors(call *c, sparse_pattern *p, form *f)
{
    if (!f || f->was_shortened || option_number(c->ctx, OPTION_ANALYSIS) == QUICK_ANALYSIS)
        return;
    int64_t shortened = 0;
    for (row_block *b = f->blocks; b < f->blocks + f->block_count; b++) {
        shorten_columns(b);
        claim(p, b->short_columns.count * (int64_t)sizeof(int32_t));
        shortened += b->short_columns.data != NULL;
    }
    f->was_shortened = true;
    log_line(TG_LOG_DECISIONS, "%s: %" PRId64 " of %" PRId64 " row blocks get columns of 16 bits", c->routine,
             shortened, f->block_count);
}
