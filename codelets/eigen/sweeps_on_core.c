/* Several groups of sweeps go down a slab together, a step apart, through a window of rows that stays in the cache.
 * The window holds real numbers in double, in strips of columns that lie along the lanes of a vector. A complex row is
 * two rows there, and a complex reflector v is the two real ones v and i v.
 *
 * BLAS reaches a quarter of this speed, since the products are thin and the columns of a slab lie pages apart. */
#include "codelets/eigen/packet.h"
#include "codelets/eigen/sweeps.h"
#include "codelets/elements/element.h"

#include <string.h>

enum { ALIGNMENT = 64, COLUMNS_AHEAD = 4, CACHE_LINE = 64 };

typedef struct {
    const sweep_product *product;
    int parts, strips, slots;
    double *window;
    packet *packets;
    packet_kernel *apply;
} sweep_run;

static double *strip_in(const sweep_run *r, int block, int strip)
{
    return r->window + ((int64_t)(block % r->slots) * r->strips + strip) * r->parts * BAND * STRIP;
}

static void prefetch_column(const char *top, int64_t bytes)
{
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        __builtin_prefetch(top + at);
}

ALWAYS_INLINE void move_column(char *column, double *lane, int rows, tg_type real, bool enters)
{
    for (int64_t i = 0; i < rows; i++) {
        if (enters)
            lane[i * STRIP] = load_as((element_format)real, column, i).re;
        else
            store_as((element_format)real, column, i, make_number(lane[i * STRIP], 0));
    }
}

/* BAND rows, between the slab and the window. The block past the last is zeros. */
static void move_block(const sweep_run *r, int block, bool enters)
{
    const operand Z = r->product->slab;
    const int64_t size = type_size(Z.type);
    if (block == r->product->batch.groups) {
        if (enters)
            memset(strip_in(r, block, 0), 0, (size_t)r->strips * (size_t)r->parts * BAND * STRIP * sizeof(double));
        return;
    }
    for (int col = 0; col < Z.cols; col++) {
        char *column = (char *)Z.data + ((int64_t)col * Z.ld + (int64_t)block * BAND) * size;
        double *lane = strip_in(r, block, col / STRIP) + col % STRIP;
        if (col + COLUMNS_AHEAD < Z.cols)
            prefetch_column(column + (int64_t)COLUMNS_AHEAD * Z.ld * size, BAND * size);
        if (is_single(Z.type))
            move_column(column, lane, r->parts * BAND, TG_FLOAT, enters);
        else
            move_column(column, lane, r->parts * BAND, TG_DOUBLE, enters);
    }
}

/* In the rows of `block` and of the next. */
static void apply_step(const sweep_run *r, int group, int block)
{
    const sweep_product *p = r->product;
    const int count = r->parts * BAND / IN_A_PACKET, stored = block_of_step(p->batch, group, block - group);
    for (int i = 0; i < count; i++)
        write_packet(&p->reflectors, stored, p->adjoint ? i : count - 1 - i, &r->packets[i]);
    for (int strip = 0; strip < r->strips; strip++)
        for (int i = 0; i < count; i++)
            r->apply(&r->packets[i], p->adjoint, strip_in(r, block, strip), strip_in(r, block + 1, strip));
}

/* For Q, the last group leads and is at the block `lead`. For Q^H, all happens in the opposite order. */
static void apply_groups(const sweep_run *r, int first, int end)
{
    const bool adjoint = r->product->adjoint;
    const int blocks = r->product->batch.groups, count = end - first, leads = blocks - first;
    int entering = adjoint ? blocks : first, leaving = entering;
    const int way = adjoint ? -1 : 1;
    for (int turn = 0; turn < leads; turn++) {
        const int lead = end - 1 + (adjoint ? leads - 1 - turn : turn);
        const int top = lead - count + 1, bottom = (int)min64(lead + 1, blocks);
        for (; leaving != (adjoint ? bottom : top); leaving += way)
            move_block(r, leaving, false);
        for (; entering != (adjoint ? top : bottom) + way; entering += way)
            move_block(r, entering, true);
        for (int i = 0; i < count; i++) {
            const int behind = adjoint ? count - 1 - i : i;
            if (lead - behind < blocks)
                apply_step(r, end - 1 - behind, lead - behind);
        }
    }
    for (; leaving != entering; leaving += way)
        move_block(r, leaving, false);
}

static int groups_at_once(tg_type type, int64_t columns)
{
    enum { WINDOW_BYTES = 768 << 10, FEWEST = 3, MOST = 12 };
    return clamped((int)(WINDOW_BYTES / (BAND * columns * type_size(wide_type(type)))) - 1, FEWEST, MOST);
}

static int64_t bytes_of_window(tg_type type, int64_t columns)
{
    return (groups_at_once(type, columns) + 1) * divide_up(columns, STRIP) * STRIP * BAND * type_size(wide_type(type));
}

int64_t scratch_on_core(tg_type type, int64_t columns)
{
    return ALIGNMENT + bytes_of_window(type, columns) + 2 * BAND / IN_A_PACKET * (int64_t)sizeof(packet);
}

void apply_sweeps_on_core(job *j, const sweep_product *p)
{
    const operand Z = p->slab;
    char *room = job_scratch(j, scratch_on_core(Z.type, Z.cols));
    if (!room)
        return;
    room += ALIGNMENT - (uintptr_t)room % ALIGNMENT;
    const int64_t window_bytes = bytes_of_window(Z.type, Z.cols);
    const int most = groups_at_once(Z.type, Z.cols), groups = p->batch.end - p->batch.first;
    const sweep_run r = {p,
                         is_complex(Z.type) ? 2 : 1,
                         (int)divide_up(Z.cols, STRIP),
                         most + 1,
                         memset(room, 0, (size_t)window_bytes),
                         (packet *)(room + window_bytes),
                         fastest_packet_kernel()};
    const int passes = (int)divide_up(groups, most);
    for (int turn = 0; turn < passes; turn++) {
        const int pass = p->adjoint ? turn : passes - 1 - turn;
        apply_groups(&r, p->batch.first + groups * pass / passes, p->batch.first + groups * (pass + 1) / passes);
    }
}
