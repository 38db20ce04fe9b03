#include "runtime/task.h"

#include "runtime/books.h"
#include "runtime/codelet_hooks.h"
#include "runtime/context.h"
#include "runtime/determinism.h"
#include "runtime/dry/tally.h"
#include "runtime/gate.h"
#include "runtime/grid/grid.h"
#include "runtime/idle.h"
#include "runtime/payload.h"
#include "runtime/storage.h"
#include "runtime/streaming/rounds.h"
#include "runtime/trace/trace.h"
#include "runtime/train.h"
#include "runtime/workers.h"

#include <starpu.h>

/* A core that takes a task this much slower than a GPU would only holds the graph up. */
static const double HOPELESS_SLOWDOWN = 3;

static const char NO_ROOM_ON_GPU[] = "its tasks need a GPU, and their tiles do not fit there";

work work_on(work_kind kind, tg_type type, int64_t m, int64_t n, int64_t k)
{
    return (work){kind, is_single(type) ? IN_FLOAT : IN_DOUBLE, is_complex(type), m, n, k};
}

arithmetic arithmetic_for(const call *c, tg_type type)
{
    if (type_size(type) == 2)
        return IN_HALF;
    if (!is_single(type) || c->math == MATH_DEFAULT)
        return is_single(type) || type == TG_INT32 ? IN_FLOAT : IN_DOUBLE;
    return c->math == MATH_TF32 ? IN_TF32 : IN_BFLOAT16_PARTS;
}

static int named_operands(const task *t)
{
    int count = 0;
    while (count < MOST_OPERANDS && t->operands[count].mode)
        count++;
    return count;
}

int operand_count(const task *t)
{
    return named_operands(t) + t->strip_length;
}

task_operand operand_at(const task *t, int index)
{
    const int named = named_operands(t);
    return index < named ? t->operands[index] : t->strip[index - named];
}

int output_index(const task *t)
{
    for (int i = 0, count = operand_count(t); i < count; i++)
        if (operand_at(t, i).mode != READS)
            return i;
    return 0;
}

static double expected_microseconds(struct starpu_task *t, struct starpu_perfmodel_arch *arch, unsigned implementation)
{
    (void)implementation;
    const payload *p = t->cl_arg;
    return 1e6 * p->seconds[arch->devices[0].type == STARPU_CPU_WORKER ? ON_CORE : ON_GPU];
}

static struct starpu_perfmodel model = {.type = STARPU_PER_ARCH, .arch_cost_function = expected_microseconds};

static struct starpu_codelet on_any_worker = {.name = "tegula",
                                              .cpu_funcs = {payload_run_on_host},
                                              .cuda_funcs = {payload_run_on_gpu},
                                              .cuda_flags = {STARPU_CUDA_ASYNC},
                                              .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                              .model = &model};

/* With no cores in use, the thread that drives a stream runs what a GPU cannot. */
static struct starpu_codelet *on_stream_thread(int buffers)
{
    static int nodes[MOST_OPERANDS + LONGEST_STRIP], known;
    static struct starpu_codelet cl = {.name = "tegula",
                                       .cuda_funcs = {payload_run_on_host},
                                       .cuda_flags = {STARPU_CUDA_ASYNC},
                                       .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                       .specific_nodes = 1,
                                       .dyn_nodes = nodes,
                                       .model = &model};
    while (known < buffers)
        nodes[known++] = STARPU_SPECIFIC_NODE_CPU;
    return &cl;
}

static void submit(call *c, struct starpu_task *t)
{
    if (c->ctx)
        gate_hold(c->ctx->gate, t);
    for (int i = 0; i < c->use_count; i++)
        gate_hold(c->uses[i].view.storage->gate, t);
    latch_hold(c->earlier_batch, t);
    c->record->outstanding++;
    workers_wake();
    count_heavy_tasks(1);
    train_flush();
    if (starpu_task_submit(t) == 0)
        return;
    record_fail(c->record, TG_DEVICE_ERROR, 0, NO_WORKER_FOR_TASK);
    t->callback_func(t->callback_arg);
    t->destroy = 0;
    starpu_task_destroy(t);
}

/* Returns the tile's slot, with a handle. Sets *mode to what the task does to the whole of it. */
static tile_slot *prepare_tile(call *c, task_operand o, enum starpu_data_access_mode *mode, view *stored)
{
    storage *s = o.tile.storage;
    const int64_t i = o.tile.row / s->tiling.size, j = o.tile.col / s->tiling.size;
    tile_slot *slot = slot_at(&s->tiling, i, j);
    *stored = stored_tile(s, i, j);
    /* What a new parcel holds matters as little as what a used one does. */
    const bool is_blank = s->is_parcel && !s->kept_for && !slot->is_used;
    const bool replaces_all =
        o.mode == OVERWRITES && (is_blank || (is_full(o.tile) && view_bytes(o.tile) == view_bytes(*stored)));
    *mode = o.mode == READS ? STARPU_R : replaces_all ? STARPU_W : STARPU_RW;
    if (!slot->is_used && !s->data && !replaces_all) {
        const bool had_written = c->has_written;
        task_laset(c, 0, 0, *stored);
        c->has_written = had_written;
    } else if (!slot->is_used) {
        register_tile(s, i, j);
    }
    /* It has no handle if zeroing it has run out of memory. */
    if (slot->is_used)
        slot->state = (*mode & STARPU_W) || slot->state == WAS_WRITTEN ? WAS_WRITTEN : WAS_READ;
    return slot;
}

static int add_buffer(struct starpu_task *t, starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    starpu_data_handle_t *handles = STARPU_TASK_GET_HANDLES(t);
    /* Tiles of a strip differ from each other, so only the first few can come again. */
    const int searched = (int)min64(t->nbuffers, STARPU_NMAXBUFS);
    int buffer = 0;
    while (buffer < searched && handles[buffer] != handle)
        buffer++;
    if (buffer == searched)
        buffer = t->nbuffers++;
    handles[buffer] = handle;
    (t->dyn_modes ? t->dyn_modes : t->modes)[buffer] |= mode;
    return buffer;
}

/* What the tiles would take on a GPU that they do not live on. */
static double gpu_bytes(const task *t)
{
    double bytes = 0;
    for (int i = 0, count = operand_count(t); i < count; i++) {
        const view v = operand_at(t, i).tile;
        const int64_t size = v.storage->tiling.size;
        if (takes_gpu_memory(v.storage))
            bytes += view_bytes(stored_tile(v.storage, v.row / size, v.col / size));
    }
    return bytes;
}

static bool can_run_on_gpu(const call *c, const task *t, double bytes)
{
    return t->codelet->gpu && !c->stays_on_cores && first_gpu() != NO_GPU &&
           (bytes == 0 || fits_on_gpu(planned_machine(), bytes));
}

/* A deterministic task does not move to the cores when others have taken its memory. */
static bool has_a_place(const call *c, const task *t, double bytes)
{
    return can_run_on_gpu(c, t, bytes) ? bytes == 0 || fits_on_gpu(workers_machine(), bytes) : t->codelet->cpu != NULL;
}

static void attach_operands(call *c, const task *t, struct starpu_task *made, payload *p)
{
    const int count = operand_count(t);
    if (count > STARPU_NMAXBUFS) {
        made->dyn_handles = (starpu_data_handle_t *)call_allocate(c, count, sizeof(starpu_data_handle_t));
        made->dyn_modes = call_allocate(c, count, sizeof *made->dyn_modes);
    }
    for (int i = 0; i < count && !c->stopped; i++) {
        const view v = operand_at(t, i).tile;
        enum starpu_data_access_mode mode = STARPU_NONE;
        view stored;
        tile_slot *slot = prepare_tile(c, operand_at(t, i), &mode, &stored);
        if (c->stopped)
            break;
        p->bindings[i] = (binding){add_buffer(made, slot->handle, mode), v.row - stored.row, v.col - stored.col, NULL};
        p->job.operands[p->job.operand_count++] = (operand){NULL, v.type, 0, (int)v.rows, (int)v.cols, v.look};
    }
}

static bool is_hopeless_on_a_core(double on_core, double on_gpu, double bytes)
{
    return on_core > HOPELESS_SLOWDOWN * (on_gpu + transfer_time(bytes));
}

/* Rows move just before a product, so their tiles will cross the bus anyway if that runs on a GPU. */
static bool precedes_gpu_product(const machine *m, work w)
{
    if (w.kind != ROW_MOVES)
        return false;
    w.kind = GEMM;
    w.k = w.m;
    return is_hopeless_on_a_core(task_time(&m->processors[ON_CORE], w), task_time(&m->processors[ON_GPU], w),
                                 work_bytes(w));
}

/* A mask on the task, and not can_execute, with which many schedulers hang. Returns whether only a GPU runs it. */
static bool place(const call *c, const task *t, struct starpu_task *made, payload *p, double bytes)
{
    const machine *m = workers_machine();
    const bool has_cores = m->processors[ON_CORE].count > 0;
    const bool on_gpu = can_run_on_gpu(c, t, bytes);
    work w = t->work;
    w.arithmetic = w.kind == GEMM ? arithmetic_for(c, operand_at(t, 0).tile.type) : w.arithmetic;
    const processor *core = &m->processors[ON_CORE];
    p->seconds[ON_CORE] = t->codelet->shares_loops && has_cores ? core->task_latency + busy_time(core, w) / core->count
                                                                : task_time(core, w);
    p->seconds[ON_GPU] = on_gpu ? task_time(&m->processors[ON_GPU], w) : p->seconds[ON_CORE];
    const bool hopeless =
        on_gpu && (is_hopeless_on_a_core(p->seconds[ON_CORE], p->seconds[ON_GPU], bytes) || precedes_gpu_product(m, w));

    p->open_to_cores = has_cores && t->codelet->cpu && !(on_gpu && (c->stays_on_gpu || hopeless || is_deterministic()));
    made->cl = on_gpu || p->open_to_cores ? &on_any_worker : on_stream_thread(made->nbuffers);
    made->where = (int32_t)((p->open_to_cores ? STARPU_CPU : 0) | (on_gpu || !p->open_to_cores ? STARPU_CUDA : 0));
    return on_gpu && !p->open_to_cores;
}

static void note_effects(call *c, const task *t, payload *p, bool gpu_only)
{
    for (int i = 0; i < p->job.operand_count; i++) {
        const task_operand o = operand_at(t, i);
        storage *s = o.tile.storage;
        c->has_written |= o.mode != READS && !s->is_temporary;
        if (!storage_is_on_gpu(s))
            continue;
        s->may_have_left |= !gpu_only || takes_gpu_memory(s);
        s->unlaunched++;
        p->bindings[i].awaits_launch = s;
    }
    c->record->can_fail |= t->codelet->failure != TG_OK;
    if (p->open_to_cores)
        count_core_tasks(1);
    p->batch = latch_raise(c->batch);
    p->workload = workload_add_task(c, t->work);
}

/* A trace shows each task by itself. The algorithms that are planned order their tasks with care. */
static bool is_light(const call *c, const task *t, const struct starpu_task *made)
{
    return t->codelet->is_light && made->cl == &on_any_worker && !c->expects_arithmetic && !c->grid && !c->traced_as &&
           !c->precedence.urgent && !call_is_gated(c);
}

static void rehearse(call *c, const task *t)
{
    const machine *m = call_machine(c);
    const double bytes = t->codelet->cpu ? 0 : gpu_bytes(t);
    if (bytes > 0 && !fits_on_gpu(m, bytes))
        call_fail_here(c, TG_OUT_OF_MEMORY, NO_ROOM_ON_GPU);
    for (int i = 0, count = operand_count(t); i < count && !c->stopped; i++) {
        const task_operand o = operand_at(t, i);
        if (!slot_of(o.tile)->is_used)
            task_claim_tile(c, o.tile, o.mode);
    }
    tally_task(c, t);
}

void task_submit(call *c, const task *t)
{
    if (c->stopped)
        return;
    if (operand_at(t, 0).tile.storage->layout.grid) {
        const task *outer = c->being_routed;
        c->being_routed = t;
        grid_route(c, t);
        c->being_routed = outer;
        return;
    }
    if (c->dry) {
        rehearse(c, t);
        return;
    }
    const double bytes = gpu_bytes(t);
    if (!has_a_place(c, t, bytes)) {
        call_fail_here(c, TG_OUT_OF_MEMORY, NO_ROOM_ON_GPU);
        return;
    }
    payload *p = payload_create(c, t);
    if (!p)
        return;

    struct starpu_task *made = starpu_task_create();
    made->name = t->codelet->name;
    made->priority = RANKS * c->precedence.priority + t->codelet->rank;
    made->flops = work_flops(t->work);
    made->cl_arg = made->callback_arg = p;
    made->cl_arg_free = 1;
    made->callback_func = payload_finish;
    attach_operands(c, t, made, p);
    const pace paced = pace_task(c, t, can_run_on_gpu(c, t, bytes));
    if (c->stopped) {
        made->destroy = 0;
        starpu_task_destroy(made);
        return;
    }
    note_effects(c, t, p, place(c, t, made, p, bytes));
    if (p->event)
        trace_add_task(c, t, made, p->event);
    if (paced.round) {
        made->priority = RANKS * paced.priority + t->codelet->rank;
        p->batch = latch_raise(paced.round);
        latch_hold(paced.earlier_round, made);
    }
    p->is_heavy = paced.round || !is_light(c, t, made);
    if (p->is_heavy) {
        submit(c, made);
        return;
    }
    c->record->outstanding++;
    workers_wake();
    train_board(made, bytes);
}

static void finish_ordering(void *r)
{
    count_heavy_tasks(-1);
    record_step(r);
}

static void do_nothing(void *buffers[], void *arg)
{
    (void)buffers;
    (void)arg;
}

/* Its first tile is brought to the node, if one is given. */
static struct starpu_task *ordering_task(const call *c, int node, bool on_a_worker)
{
    static struct starpu_codelet codelets[2][STARPU_MAXNODES + 1];
    struct starpu_codelet *cl = &codelets[on_a_worker][node - NO_NODE];
    if (!cl->name)
        *cl = (struct starpu_codelet){.name = "tegula_order",
                                      .where = on_a_worker ? STARPU_CPU | STARPU_CUDA : STARPU_NOWHERE,
                                      .cpu_funcs = {on_a_worker ? do_nothing : NULL},
                                      .cuda_funcs = {on_a_worker ? do_nothing : NULL},
                                      .cuda_flags = {STARPU_CUDA_ASYNC},
                                      .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                      .specific_nodes = node != NO_NODE,
                                      .nodes = {node}};
    struct starpu_task *made = starpu_task_create();
    made->cl = cl;
    made->priority = RANKS;
    made->callback_func = finish_ordering;
    made->callback_arg = c->record;
    return made;
}

tile_handle task_claim_tile(call *c, view tile, access_mode mode)
{
    enum starpu_data_access_mode whole_mode = STARPU_NONE;
    view stored;
    train_flush();
    tile_handle handle = prepare_tile(c, (task_operand){tile, mode}, &whole_mode, &stored)->handle;
    if (mode == OVERWRITES && latch_is_closed(c->earlier_batch)) {
        struct starpu_task *made = ordering_task(c, NO_NODE, false);
        add_buffer(made, handle, STARPU_W);
        submit(c, made);
    }
    return handle;
}

void task_fetch(call *c, tile_handle handle, int node, bool exclusive)
{
    struct starpu_task *made = ordering_task(c, node, false);
    add_buffer(made, handle, exclusive ? STARPU_RW : STARPU_R);
    submit(c, made);
}

/* StarPU ends a chain of tasks that run nowhere by recursion. So the readers here stand side by side, and the writer
 * after them goes to a worker, lest retiling again and again overflow a stack. */
void task_after(call *c, tile_handle held, int home, const tile_handle *others, int count)
{
    if (c->traced_as)
        trace_add_retiling(held, others, count);
    for (int next = 0; next < count;) {
        struct starpu_task *made = ordering_task(c, NO_NODE, false);
        add_buffer(made, held, STARPU_R);
        while (next < count && made->nbuffers < STARPU_NMAXBUFS)
            add_buffer(made, others[next++], STARPU_R);
        submit(c, made);
    }
    struct starpu_task *last = ordering_task(c, home, true);
    add_buffer(last, held, STARPU_RW);
    submit(c, last);
}
