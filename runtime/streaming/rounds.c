#include "runtime/streaming/rounds.h"

#include "runtime/books.h"
#include "runtime/plan.h"
#include "runtime/storage.h"
#include "runtime/streaming/blocks.h"

#include <starpu.h>
#include <stdlib.h>

/* Shares of the memory. Short steps go together in a round. A step that overflows is cut into several. */
static const double LEAST_ROUND = 1.0 / 8, OVERFLOWING_STEP = 0.9, ROUND_OF_SUCH_A_STEP = 1.0 / 4;
/* A temporary below this share is a workspace, which is soon overwritten or dropped. */
static const double LEAST_SENT_BACK = 1.0 / 128;

enum { NO_STEP = -1, LATCHES = 3 };
/* Within a round, tasks keep the order that their algorithm wants, and urgent ones overtake the round before. */
enum { PRIORITIES_OF_A_ROUND = 256, MOST_PRIORITIES = 1 << 28 };

typedef struct {
    view tile;
    int64_t serial; /* of its storage, which a call may drop meanwhile */
} written_tile;

typedef struct {
    written_tile *tiles;
    size_t count, capacity;
} written_list;

/* One for all calls, since they share the memory. */
static struct {
    int64_t call, step; /* of the latest task */
    int64_t round, first_step_of_round, first_round_of_step, round_after_rest;
    double round_bytes, step_bytes;
    bool is_open, overflows;
    latch *latches[LATCHES]; /* the latest round's first */
    written_list written, written_before;
} stream = {.round = 1};

static double share_of_memory(const call *c, double share)
{
    const machine *m = call_machine(c);
    return share * (double)m->gpu_memory * (double)max64(m->processors[ON_GPU].count, 1);
}

static void send_back_round_before(call *c, bool with_temporaries)
{
    for (size_t i = 0; i < stream.written_before.count && !c->stopped; i++) {
        const written_tile w = stream.written_before.tiles[i];
        const storage *s = w.tile.storage;
        const bool is_wanted = s->serial == w.serial && s->tiling.slots && (with_temporaries || !s->is_temporary);
        if (is_wanted && slot_of(w.tile)->written_in_round == stream.round - 1)
            task_fetch(c, slot_of(w.tile)->handle, STARPU_MAIN_RAM, false);
    }
    const written_list emptied = {stream.written_before.tiles, 0, stream.written_before.capacity};
    stream.written_before = stream.written;
    stream.written = emptied;
    stream.round++;
}

static void close_round(call *c, bool call_goes_on)
{
    if (!stream.is_open)
        return;
    stream.is_open = false;
    latch_lower(stream.latches[0]);
    send_back_round_before(c, call_goes_on);
}

static void open_round(call *c)
{
    if (!latch_is_closed(stream.latches[0]) && !latch_is_closed(stream.latches[1]))
        stream.round_after_rest = stream.round;
    latch_release(stream.latches[LATCHES - 1]);
    for (int i = LATCHES - 1; i > 0; i--)
        stream.latches[i] = stream.latches[i - 1];
    stream.latches[0] = c->grid ? NULL : latch_create();
    if (!c->grid && !stream.latches[0])
        call_out_of_memory(c);
    stream.is_open = true;
    stream.round_bytes = 0;
    stream.first_step_of_round = c->step;
}

static view whole_tile_of(view A)
{
    const int64_t size = A.storage->tiling.size;
    return stored_tile(A.storage, A.row / size, A.col / size);
}

static double bytes_unused_since(const task *t, int64_t round)
{
    double bytes = 0;
    for (int i = 0, count = operand_count(t); i < count; i++) {
        const view A = operand_at(t, i).tile;
        if (takes_gpu_memory(A.storage) && slot_of(A)->used_in_round < round)
            bytes += view_bytes(whole_tile_of(A));
    }
    return bytes;
}

static bool is_worth_sending_back(const call *c, view tile)
{
    const storage *s = tile.storage;
    return !storage_is_on_gpu(s) && !s->is_parcel &&
           (!s->is_temporary || view_bytes(whole(tile.storage)) >= share_of_memory(c, LEAST_SENT_BACK));
}

static void list_as_written(call *c, view tile)
{
    written_list *list = &stream.written;
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 64;
        written_tile *grown = NULL;
        TRY_FOR_MEMORY(c, grown = realloc(list->tiles, capacity * sizeof *grown));
        if (!grown)
            return;
        *list = (written_list){grown, list->count, capacity};
    }
    list->tiles[list->count++] = (written_tile){tile, tile.storage->serial};
    slot_of(tile)->written_in_round = stream.round;
}

static void note_tiles(call *c, const task *t)
{
    for (int i = 0, count = operand_count(t); i < count; i++) {
        const task_operand o = operand_at(t, i);
        tile_slot *slot = slot_of(o.tile);
        slot->used_in_round = stream.round;
        if (o.mode != READS && slot->written_in_round != stream.round && is_worth_sending_back(c, o.tile))
            list_as_written(c, whole_tile_of(o.tile));
    }
}

/* Steps are alike, so each is expected to overflow if the last did. Work by element has no steps, and no tile twice. */
static void begin_step(call *c)
{
    const bool is_new_call = stream.call != c->record->serial;
    if (is_new_call || stream.step == NO_STEP || stream.round_bytes >= share_of_memory(c, LEAST_ROUND))
        close_round(c, true);
    stream.overflows = is_new_call ? !c->expects_arithmetic : stream.step_bytes > share_of_memory(c, OVERFLOWING_STEP);
    stream.call = c->record->serial;
    stream.step = c->step;
    stream.step_bytes = 0;
    stream.first_round_of_step = stream.round;
}

static int priority_in_round(const call *c)
{
    const int64_t due = -(int64_t)c->precedence.priority - stream.first_step_of_round;
    const int64_t delay = PRIORITIES_OF_A_ROUND * (stream.round - stream.round_after_rest) +
                          min64(max64(due, 0), PRIORITIES_OF_A_ROUND - 1);
    return -(int)min64(delay, MOST_PRIORITIES) + (c->precedence.urgent ? 3 * PRIORITIES_OF_A_ROUND / 2 : 0);
}

/* With no GPU, the option gpu_memory still orders the tasks as it would with one. */
pace pace_task(call *c, const task *t, bool runs_on_gpu)
{
    const bool is_for_cores = (has_gpu(c) && !runs_on_gpu) || (c->stays_on_host && !c->stays_on_gpu);
    if (c->stopped || is_for_cores || !exceeds_gpu_memory(c))
        return (pace){0};
    if (stream.call != c->record->serial || stream.step != c->step)
        begin_step(c);
    stream.step_bytes += bytes_unused_since(t, stream.first_round_of_step);
    stream.overflows |= stream.step_bytes > share_of_memory(c, OVERFLOWING_STEP);
    const double more = bytes_unused_since(t, stream.round);
    if (stream.overflows && more > 0 && stream.round_bytes + more > share_of_memory(c, ROUND_OF_SUCH_A_STEP))
        close_round(c, true);
    if (!stream.is_open)
        open_round(c);
    stream.round_bytes += bytes_unused_since(t, stream.round);
    note_tiles(c, t);
    return (pace){stream.latches[0], stream.latches[0] ? stream.latches[LATCHES - 1] : NULL, priority_in_round(c)};
}

void begin_streamed_part(const call *c)
{
    if (c->dry)
        return;
    stream.step = NO_STEP;
    stream.step_bytes = 0;
}

void end_rounds(call *c)
{
    if (!stream.is_open || !c->record || stream.call != c->record->serial)
        return;
    close_round(c, false);
    send_back_round_before(c, false);
    free(stream.written.tiles);
    free(stream.written_before.tiles);
    stream.written = stream.written_before = (written_list){0};
}
