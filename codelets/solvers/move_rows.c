#include "codelets/solvers/move_rows.h"

#include "codelets/leaf.h"
#include "codelets/solvers/row_pairs.h"
#include "runtime/crew.h"

enum { COLUMNS_OF_A_SHARE = 32 };
/* The elements that a permutation holds at a time. */
enum { STAGED_ON_CPU = 1 << 18, STAGED_ON_GPU = 1 << 22 };

static void move_columns(const void *traffic, int first, int end)
{
    const row_traffic *t = traffic;
    pair_list l = {.kind = t->kind, .element_size = t->element_size, .tile_step = t->tile.col_step};
    for (int entry = 0, entries = entry_count(t); entry < entries;) {
        for (l.count = 0; entry < entries && l.count < PAIRS_AT_ONCE; entry++) {
            l.pairs[l.count] = pair_of(t, entry);
            l.count += l.pairs[l.count].in_strip != NULL;
        }
        move_pairs(&l, first, end);
    }
}

static void on_cpu(const job *j, const row_traffic *t)
{
    label_parcel(t);
    share_loop(j, move_columns, t, t->cols, COLUMNS_OF_A_SHARE);
}

row_block row_block_of(operand A, int first_row)
{
    const int64_t size = type_size(A.type), line = size * A.ld;
    return (row_block){A.data, A.seen.transposed ? line : size, A.seen.transposed ? size : line, first_row, A.rows};
}

/* As many of the strip's blocks as fit. Returns the row that follows them. */
static int take_blocks(row_traffic *t, const operand strip[], int length, int row)
{
    t->block_count = (int)min64(length, BLOCKS_AT_ONCE);
    for (int i = 0; i < t->block_count; row += strip[i++].rows)
        t->blocks[i] = row_block_of(strip[i], row);
    return row;
}

static row_traffic as_wide_as(row_traffic t, operand A)
{
    t.cols = A.cols;
    t.element_size = (int)type_size(A.type);
    return t;
}

/* The strip's neighbours are joined. */
static void run(const job *j, row_traffic t, const operand strip[], int length)
{
    for (int next = 0, row = 0; next < length; next += t.block_count) {
        t = as_wide_as(t, *strip);
        row = take_blocks(&t, strip + next, length - next, row);
        CPU_OR_GPU(j, on_cpu(j, &t), launch_row_traffic(&t, j->stream));
    }
}

static const int32_t *column_of(operand table, int column)
{
    return (const int32_t *)table.data + (int64_t)column * table.ld;
}

static void permute(job *j, operand table, direction way, operand top)
{
    const int width = (int)min64(top.cols, divide_up(j->stream ? STAGED_ON_GPU : STAGED_ON_CPU, top.rows));
    operand stage = job_scratch_tile(j, top.type, top.rows, width);
    if (!stage.data)
        return;
    if (top.seen.transposed)
        stage = (operand){stage.data, top.type, width, top.rows, width, top.seen};
    row_traffic out = {.kind = TO_TILE,
                       .destinations = column_of(table, DESTINATIONS),
                       .top_rows = top.rows,
                       .tile = row_block_of(stage, 0)};
    row_traffic back = out;
    back.kind = TO_STRIP;
    (way == FORWARD ? &back : &out)->strip_rows = out.destinations;
    for (int col = 0; col < top.cols; col += width) {
        const operand columns = operand_part(top, 0, col, top.rows, (int)min64(width, top.cols - col));
        run(j, out, &columns, 1);
        run(j, back, &columns, 1);
    }
}

/* The operands are the table, the top tile or a parcel, and a strip. */
typedef struct {
    int coordinate;
    traffic_kind kind;
    direction way;
    bool has_parcel;
} arguments;

static row_traffic listed_traffic(const job *j)
{
    const arguments *a = j->arguments;
    const operand table = j->operands[0];
    return (row_traffic){.kind = a->kind,
                         .list = column_of(table, FIRST_LIST + a->coordinate),
                         .strip_rows = column_of(table, PARTNERS),
                         .top_rows = table.rows - 1,
                         .tile = row_block_of(j->operands[1], 0)};
}

static int join_strip(job *j)
{
    return join_neighbours(j->operands + 2, j->operand_count - 2);
}

#ifdef HAVE_CUDA
static bool moves_in_one_pass(const job *j, direction way, int length)
{
    row_traffic t = as_wide_as(listed_traffic(j), j->operands[1]);
    take_blocks(&t, j->operands + 2, length, 0);
    return t.block_count == length &&
           launch_swaps_and_permutation(&t, column_of(j->operands[0], DESTINATIONS), way, j->stream);
}
#endif

static void swap_and_permute(job *j)
{
    const direction way = ((const arguments *)j->arguments)->way;
    const int length = join_strip(j);
    if (CPU_OR_GPU(j, false, moves_in_one_pass(j, way, length)))
        return;
    if (way == BACKWARD)
        permute(j, j->operands[0], way, j->operands[1]);
    run(j, listed_traffic(j), j->operands + 2, length);
    if (way == FORWARD)
        permute(j, j->operands[0], way, j->operands[1]);
}

static row_traffic parcel_traffic(const job *j)
{
    row_traffic t = listed_traffic(j);
    const row_block parcel = t.tile;
    t.parcel_header = j->operands[1].data;
    t.tile =
        (row_block){.data = parcel.data + parcel.col_step, .row_step = parcel.col_step, .col_step = parcel.row_step};
    return t;
}

static void pack_or_unpack(job *j)
{
    run(j, parcel_traffic(j), j->operands + 2, join_strip(j));
}

static void trade(job *j)
{
    row_traffic t = parcel_traffic(j);
    t.strip_rows = NULL; /* the strip is the top tile */
    run(j, t, j->operands + 2, 1);
}

static void submit(call *c, const codelet *named, arguments a, view table, task_operand tile, task_operand strip)
{
    const int64_t moving_rows = table.rows / (a.has_parcel ? table.cols - FIRST_LIST : 1);
    task_submit_on_strip(c,
                         (task){.codelet = named,
                                .operands = {{table, READS}, tile},
                                .arguments = &a,
                                .arguments_size = sizeof a,
                                .work = work_on(ROW_MOVES, tile.tile.type, moving_rows, strip.tile.cols, 0)},
                         &strip, 1);
}

void task_move_rows(call *c, view table, int coordinate, direction way, view top, view below)
{
    static const codelet named = {
        .name = "move_rows", .cpu = swap_and_permute, .gpu = GPU_BODY(swap_and_permute), .rank = 2};
    submit(c, &named, (arguments){coordinate, BOTH_WAYS, .way = way}, table, (task_operand){top, UPDATES},
           (task_operand){below, UPDATES});
}

void task_pack_rows(call *c, view table, int coordinate, view below, view parcel)
{
    static const codelet named = {
        .name = "pack_rows", .cpu = pack_or_unpack, .gpu = GPU_BODY(pack_or_unpack), .rank = 3};
    submit(c, &named, (arguments){coordinate, TO_TILE, .has_parcel = true}, table, (task_operand){parcel, OVERWRITES},
           (task_operand){below, READS});
}

void task_trade_rows(call *c, view table, int coordinate, view parcel, view top)
{
    static const codelet named = {.name = "trade_rows", .cpu = trade, .gpu = GPU_BODY(trade), .rank = 3};
    submit(c, &named, (arguments){coordinate, BOTH_WAYS, .has_parcel = true}, table, (task_operand){parcel, UPDATES},
           (task_operand){top, UPDATES});
}

void task_unpack_rows(call *c, view table, int coordinate, view parcel, view below)
{
    static const codelet named = {
        .name = "unpack_rows", .cpu = pack_or_unpack, .gpu = GPU_BODY(pack_or_unpack), .rank = 2};
    submit(c, &named, (arguments){coordinate, TO_STRIP, .has_parcel = true}, table, (task_operand){parcel, READS},
           (task_operand){below, UPDATES});
}
