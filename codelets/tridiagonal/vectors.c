/* The tasks that make eigenvectors, from the top of the tree down or from its leaves up. */
#include "codelets/tridiagonal/vectors.h"

#include "codelets/elements/assign.h"
#include "codelets/leaf.h"

/* Of a block of U on a GPU, whose products keep their full rate. */
static int64_t longest_side_of_u(level l)
{
    return clamped(l.order / 4, 1024, 4096);
}

static void write_on_cpu(const block_of_u *u)
{
    for (int col = 0; col < u->block.cols; col++) {
        if (u->block.type == TG_DOUBLE)
            write_column_of_u(u, TG_DOUBLE, col, 0, 1);
        else
            write_column_of_u(u, TG_FLOAT, col, 0, 1);
    }
}

static void write_block(const job *j, block_of_u u)
{
    CPU_OR_GPU(j, write_on_cpu(&u), launch_block_of_u(&u, j->stream));
}

/* ---- Down ---- */

static void start_body(job *j)
{
    write_block(j, (block_of_u){table_in(j->operands[1], 0, 0), .slots = j->operands[2].data, .block = j->operands[0]});
}

void task_start_vectors(call *c, view top_table, view slots, view X)
{
    static const codelet named = {.name = "start_vectors", .cpu = start_body, .gpu = GPU_BODY(start_body)};
    task_submit(c, &(task){&named,
                           {{X, OVERWRITES}, {top_table, READS}, {slots, READS}},
                           .work = work_on(ELEMENTWISE, X.type, X.rows, X.cols, 0),
                           .stays_with_output = true});
}

typedef struct {
    level level;
    bool is_of_leaves;
} arguments;

static void fill_block(const job *j, int start, int row, int col, operand block)
{
    const operand source = j->operands[1];
    if (((const arguments *)j->arguments)->is_of_leaves)
        copy_operand(j, operand_part(source, start + row, col, block.rows, block.cols), block);
    else
        write_block(j, (block_of_u){table_in(source, 0, 0), start, start + row, start + col, NULL, block});
}

/* X = U X in a node's rows. `before` has the shape of X, and `room` takes a block of U. */
static void multiply_node(job *j, int start, operand X, operand before, operand room)
{
    copy_operand(j, X, before);
    for (int row = 0; row < X.rows; row += room.rows) {
        for (int col = 0; col < X.rows; col += room.cols) {
            const operand U =
                operand_part(room, 0, 0, (int)min64(room.rows, X.rows - row), (int)min64(room.cols, X.rows - col));
            fill_block(j, start, row, col, U);
            multiply(j, 1, U, operand_part(before, col, 0, U.cols, X.cols), col > 0,
                     operand_part(X, row, 0, U.rows, X.cols));
        }
    }
}

/* In scratch memory: so many of X's columns in a node's rows, and a block of U. */
typedef struct {
    int64_t node_rows, columns, rows, depth;
} merge_blocks;

static merge_blocks blocks_for(processor_kind where, level l, int64_t columns)
{
    enum { CORE_ROWS = 1024, CORE_DEPTH = 256, SHARE_OF_X = 8 };
    const int64_t rows = divide_up(l.order, 1 << l.depth), side = longest_side_of_u(l);
    const int64_t parts = min64(divide_up(columns, side), divide_up(SHARE_OF_X, 1 << l.depth));
    return (merge_blocks){rows, divide_up(columns, parts), min64(rows, where == ON_GPU ? side : CORE_ROWS),
                          min64(rows, where == ON_GPU ? side : CORE_DEPTH)};
}

static double bytes_of_blocks(processor_kind where, level l, view X)
{
    const merge_blocks b = blocks_for(where, l, X.cols);
    return (double)((b.node_rows * b.columns + b.rows * b.depth) * type_size(X.type));
}

static void multiply_body(job *j)
{
    const level l = ((const arguments *)j->arguments)->level;
    const operand X = j->operands[0];
    const merge_blocks b = blocks_for(j->stream ? ON_GPU : ON_CORE, l, X.cols);
    const operand before = job_scratch_tile(j, X.type, (int)b.node_rows, (int)b.columns);
    const operand room = job_scratch_tile(j, X.type, (int)b.rows, (int)b.depth);
    for (int node = 0; before.data && room.data && node < 1 << l.depth; node++) {
        const int start = node_start(l, node), rows = node_start(l, node + 1) - start;
        for (int col = 0; col < X.cols; col += before.cols) {
            const int cols = (int)min64(before.cols, X.cols - col);
            multiply_node(j, start, operand_part(X, start, col, rows, cols), operand_part(before, 0, 0, rows, cols),
                          room);
        }
    }
}

static void submit(call *c, arguments a, view source, view X)
{
    static const codelet named = {.name = "merge_vectors", .cpu = multiply_body, .gpu = GPU_BODY(multiply_body)};
    task_submit(c, &(task){&named,
                           {{X, UPDATES}, {source, READS}},
                           &a,
                           sizeof a,
                           work_on(GEMM, X.type, X.rows, X.cols, divide_up(X.rows, 1 << a.level.depth)),
                           .stays_with_output = true,
                           .scratch = {bytes_of_blocks(ON_CORE, a.level, X), bytes_of_blocks(ON_GPU, a.level, X)}});
}

void task_apply_merges(call *c, level l, view table_of_level, view X)
{
    submit(c, (arguments){l, false}, table_of_level, X);
}

void task_apply_leaves(call *c, level leaves, view vectors, view X)
{
    submit(c, (arguments){leaves, true}, vectors, X);
}

/* ---- Up ---- */

typedef struct {
    level level;
    int first_of_source, first_of_target;
} extension;

/* X += Q U in the rows of one child, which `u` starts at. `room` takes a block of U. */
static void extend_child(job *j, block_of_u u, operand Q, bool adds, operand X, operand room)
{
    for (int col = 0; col < X.cols; col += room.cols) {
        for (int row = 0; row < Q.cols; row += room.rows) {
            const operand U =
                operand_part(room, 0, 0, (int)min64(room.rows, Q.cols - row), (int)min64(room.cols, X.cols - col));
            write_block(j, (block_of_u){u.own, u.start, u.row + row, u.slot + col, u.slots ? u.slots + col : NULL, U});
            multiply(j, 1, operand_part(Q, 0, row, Q.rows, U.rows), U, adds || row > 0,
                     operand_part(X, 0, col, X.rows, U.cols));
        }
    }
}

/* Its job has the target, the source, the table and perhaps the slots. */
static void extend_body(job *j)
{
    const extension *e = j->arguments;
    const operand X = j->operands[0], Q = j->operands[1];
    const int64_t side = longest_side_of_u(e->level);
    const operand room = job_scratch_tile(j, X.type, (int)min64(Q.cols, side), (int)min64(X.cols, side));
    const level below = level_below(e->level);
    for (int child = 0; room.data && child < 1 << below.depth; child++) {
        const node_rows node = rows_of_node(e->level, child / 2);
        const int top = node_start(below, child), rows = node_start(below, child + 1) - top;
        const int depth = clamped(rows - e->first_of_source, 0, Q.cols);
        const int cols = clamped(node.end - node.start - e->first_of_target, 0, X.cols);
        const block_of_u u = {table_in(j->operands[2], 0, 0), node.start, top + e->first_of_source,
                              node.start + e->first_of_target,
                              .slots = j->operand_count > 3 ? j->operands[3].data : NULL};
        extend_child(j, u, operand_part(Q, top, 0, rows, depth), e->first_of_source > 0,
                     operand_part(X, top, 0, rows, cols), room);
    }
}

void task_extend_vectors(call *c, level l, view table_of_level, view slots, stacked_vectors source,
                         stacked_vectors target)
{
    static const codelet named = {.name = "merge_vectors", .cpu = extend_body, .gpu = GPU_BODY(extend_body)};
    const view X = target.columns, Q = source.columns;
    const int64_t side = longest_side_of_u(l);
    const double scratch = view_bytes(part(X, 0, 0, min64(Q.cols, side), min64(X.cols, side)));
    task_submit(c, &(task){&named,
                           {{X, UPDATES}, {Q, READS}, {table_of_level, READS}, {slots, slots.storage ? READS : UNUSED}},
                           &(extension){l, (int)source.first, (int)target.first},
                           sizeof(extension),
                           work_on(GEMM, X.type, X.rows, X.cols, Q.cols),
                           .stays_with_output = true,
                           .scratch = {scratch, scratch}});
}
