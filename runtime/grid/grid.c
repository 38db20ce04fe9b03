/* Making and freeing grids. */
#include "runtime/context.h"
#include "runtime/determinism.h"
#include "runtime/gpu.h"
#include "runtime/grid/agreement.h"
#include "runtime/grid/buffers.h"
#include "runtime/grid/nccl_queue.h"
#include "runtime/grid/node.h"
#include "runtime/grid/shipping.h"
#include "runtime/grid/transfer.h"
#include "runtime/grid/verdicts.h"
#include "runtime/library.h"
#include "runtime/log.h"
#include "runtime/memory.h"
#include "runtime/option_values.h"
#include "runtime/require.h"
#include "runtime/storage.h"
#include "runtime/workers.h"
#include "tegula/dry_run.h"

#include <inttypes.h>
#include <stdlib.h>

static atomic_int open_grids;
/* Known from the first grid on. */
static neighbourhood neighbours;

bool grids_are_open(void)
{
    return open_grids > 0 && !mpi_has_ended();
}

bool find_rank_in_world(int *rank, int *size)
{
    int started = 0, ended = 0;
    return !MPI_Initialized(&started) && started && !MPI_Finalized(&ended) && !ended &&
           !MPI_Comm_rank(MPI_COMM_WORLD, rank) && !MPI_Comm_size(MPI_COMM_WORLD, size);
}

/* Without these the ranks cannot even tell each other. */
static bool require_communicator(call *c, MPI_Comm comm)
{
    int started = 0, ended = 0, is_inter = 0;
    INSIST(MPI_Initialized(&started));
    INSIST(MPI_Finalized(&ended));
    if (!started || ended)
        return call_stop(c, TG_UNSUPPORTED, 0, "MPI %s; a grid needs MPI_Init_thread with MPI_THREAD_MULTIPLE",
                         ended ? "has ended" : "has not been started");
    if (!require_that(c, 2, comm, comm != MPI_COMM_NULL, "is MPI_COMM_NULL"))
        return false;
    const int code = MPI_Comm_test_inter(comm, &is_inter);
    if (!require_that(c, 2, comm, code != MPI_ERR_COMM, "is no communicator"))
        return false;
    mpi_keep_error(code);
    if (code != MPI_SUCCESS)
        INSIST(MPI_Comm_test_inter(comm, &is_inter));
    return require_that(c, 2, comm, !is_inter, "is an intercommunicator");
}

static bool require_threads(call *c)
{
    int level = MPI_THREAD_SINGLE;
    INSIST(MPI_Query_thread(&level));
    const char *name = level == MPI_THREAD_SINGLE ? "SINGLE" : level == MPI_THREAD_FUNNELED ? "FUNNELED" : "SERIALIZED";
    return level == MPI_THREAD_MULTIPLE ||
           call_stop(c, TG_UNSUPPORTED, 0,
                     "MPI runs at the thread level MPI_THREAD_%s, but Tegula communicates on threads of its own: "
                     "ask MPI_Init_thread for MPI_THREAD_MULTIPLE",
                     name);
}

/* Left to choose, it is as square as can be, and no taller than wide. */
static bool require_grid_shape(call *c, tg_grid_info *shape, int size)
{
    const int rows = shape->rows, cols = shape->cols;
    const tg_grid_order order = shape->order;
    if (!require_that(c, 3, rows, rows >= 0, "is %d", rows) || !require_that(c, 4, cols, cols >= 0, "is %d", cols) ||
        !require_choice(c, 5, order, TG_COLUMN_ORDER, "tg_grid_order"))
        return false;
    for (int divisor = 1; rows == 0 && cols == 0 && divisor * divisor <= size; divisor++)
        if (size % divisor == 0)
            shape->rows = divisor;
    shape->rows = shape->rows ? shape->rows : (int)divide_up(size, max64(cols, 1));
    shape->cols = cols ? cols : (int)divide_up(size, shape->rows);
    call_note(c, "rows", shape->rows);
    call_note(c, "cols", shape->cols);
    const int64_t needed = (int64_t)shape->rows * shape->cols;
    return needed == size || call_stop(c, TG_INVALID_ARGUMENT, rows ? -3 : -4,
                                       "a %d x %d grid takes %" PRId64 " rank%s, but %s %d", shape->rows, shape->cols,
                                       needed, needed == 1 ? "" : "s", size == 1 ? "there is" : "there are", size);
}

static bool list_processes(tg_grid *grid, MPI_Comm comm)
{
    int world_size = 0;
    INSIST(MPI_Comm_size(MPI_COMM_WORLD, &world_size));
    grid->process_of_rank = calloc((size_t)grid->size, sizeof(int));
    grid->rank_of_process = calloc((size_t)world_size, sizeof(int));
    if (!grid->process_of_rank || !grid->rank_of_process)
        return false;
    MPI_Group group, world;
    INSIST(MPI_Comm_group(comm, &group));
    INSIST(MPI_Comm_group(MPI_COMM_WORLD, &world));
    for (int process = 0; process < world_size; process++)
        grid->rank_of_process[process] = MPI_UNDEFINED;
    for (int rank = 0; rank < grid->size; rank++) {
        INSIST(MPI_Group_translate_ranks(group, 1, &rank, world, &grid->process_of_rank[rank]));
        if (grid->process_of_rank[rank] != MPI_UNDEFINED)
            grid->rank_of_process[grid->process_of_rank[rank]] = rank;
    }
    mpi_keep_error(MPI_Group_free(&group));
    mpi_keep_error(MPI_Group_free(&world));
    return true;
}

static void dismantle(tg_grid *grid)
{
    if (!grid)
        return;
    verdicts_stop(grid->verdicts);
    buffers_free_all(grid);
    nccl_queue_stop(grid->nccl);
    traffic_free(grid->traffic);
    communicators_give_back(grid->comms);
    free(grid->process_of_rank);
    free(grid->rank_of_process);
    grid->is_freed = true;
    grid_release(grid);
}

static tg_grid *assemble(tg_grid_info shape, communicators *comms)
{
    tg_grid *grid = calloc(1, sizeof *grid);
    if (!grid) {
        communicators_give_back(comms);
        return NULL;
    }
    *grid = (tg_grid){.references = 1, .info = shape, .size = shape.rows * shape.cols, .comms = comms};
    INSIST(MPI_Comm_rank(comms->of[FOR_CALLS], &grid->info.rank));
    grid->info.row = row_of_rank(&shape, grid->info.rank);
    grid->info.col = col_of_rank(&shape, grid->info.rank);
    grid->traffic = traffic_create(grid->size);
    grid->verdicts = verdicts_start(comms);
    if (grid->traffic && grid->verdicts && list_processes(grid, comms->of[FOR_CALLS]))
        return grid;
    dismantle(grid);
    return NULL;
}

/* Workers that started on the whole node start again on their share of it. */
static tg_status take_share(const char *routine, communicators *comms, int chosen_gpu)
{
    if (!comms->is_new)
        return TG_OK;
    comms->is_new = false;
    neighbourhood found = survey_node(comms->of[FOR_CALLS]);
    found.share.chosen_gpu = chosen_gpu;
    if (neighbours.ranks > 0)
        return TG_OK;
    const tg_status status = share_is_partial(found.share) ? library_finalize(routine) : TG_OK;
    if (!status) {
        neighbours = found;
        share_set(found.share);
        host_memory_share(found.ranks);
    }
    return status;
}

static void agree_on_machine(tg_grid *grid)
{
    MPI_Comm comm = grid->comms->of[FOR_CALLS];
    machine *m = &grid->terms.machine;
    *m = *planned_machine();
    int64_t least[] = {m->processors[ON_CORE].count, m->processors[ON_GPU].count, m->gpu_memory, tg_host_memory_left()};
    take_least(comm, least, COUNT_OF(least));
    hear_from(comm, 0, m, sizeof *m);
    m->processors[ON_CORE].count = (int)max64(least[0], least[1] == 0);
    m->processors[ON_GPU].count = (int)least[1];
    m->gpu_memory = least[2];
    grid->terms.memory_left = least[3];
}

/* NCCL refuses ranks that share a GPU, unless they pose as different hosts. */
static const char *why_not_nccl(const tg_grid *grid, toggle wanted, bool is_given)
{
    int64_t own_gpu = neighbours.share.at_gpus.count <= gpu_count() || getenv("NCCL_HOSTID");
    take_least(grid->comms->of[FOR_CALLS], &own_gpu, 1);
    if (wanted == TOGGLE_OFF)
        return "the option nccl is off";
    if (grid->terms.machine.processors[ON_GPU].count == 0)
        return "not every rank has a GPU";
    if (wanted == TOGGLE_AUTO && !is_given && (grid->size == 1 || !own_gpu))
        return grid->size == 1 ? "there is one rank" : "ranks share a GPU";
    return NULL;
}

/* Returns why MPI carries the tiles, or NULL. */
static const char *connect_gpus(tg_grid *grid, toggle wanted, void *nccl_comm)
{
    const char *reason = why_not_nccl(grid, wanted, nccl_comm);
    if (!reason)
        reason = nccl_queue_start(&grid->nccl, grid->comms, grid->info.gpu, nccl_comm);
    grid->info.uses_nccl = !reason;
    grid->terms.machine.grid = describe_grid(grid->info.rows, grid->info.cols, grid->info.uses_nccl);
    return reason;
}

static bool connect_ranks(call *c, tg_grid *grid, toggle wanted, void *nccl_comm)
{
    grid->info.gpu = first_gpu();
    transfers_start(grid->comms);
    library_unlock();
    agree_on_machine(grid);
    const char *reason = connect_gpus(grid, wanted, nccl_comm);
    library_lock();
    if (!agree_over(c, grid->comms->of[FOR_CALLS], NULL))
        return false;
    if (reason && (wanted == TOGGLE_ON || (nccl_comm && wanted == TOGGLE_AUTO)))
        return call_stop(c, TG_UNSUPPORTED, 0, "NCCL cannot be used: %s", reason);
    log_line(TG_LOG_DECISIONS, "%s: rank %d is at (%d, %d) of a %d x %d grid, and %s carries the tiles%s%s", c->routine,
             grid->info.rank, grid->info.row, grid->info.col, grid->info.rows, grid->info.cols, reason ? "MPI" : "NCCL",
             reason ? ": " : "", reason ? reason : "");
    return true;
}

static tg_status check_request(const char *routine, tg_grid **grid, MPI_Comm comm, tg_grid_info *shape,
                               bool needs_nccl_comm, void *nccl_comm, int *chosen_gpu)
{
    call *c = call_begin_internal(routine);
    if (!require_communicator(c, comm))
        return call_end(c);
    int size = 0;
    INSIST(MPI_Comm_size(comm, &size));
    if (require_threads(c) && require_that(c, 1, grid, grid, "is NULL") && require_grid_shape(c, shape, size) &&
        needs_nccl_comm && require_that(c, 6, nccl_comm, nccl_comm, "is NULL")) {
        const char *fault = nccl_inspect(nccl_comm, comm, chosen_gpu);
        require_that(c, 6, nccl_comm, !fault, "%s", fault);
    }
    agree_over(c, comm, NULL);
    return call_end(c);
}

static tg_status create(const char *routine, tg_context *ctx, tg_grid **grid, MPI_Comm comm, tg_grid_info shape,
                        bool needs_nccl_comm, void *nccl_comm)
{
    int chosen_gpu = NO_GPU;
    tg_status status = check_request(routine, grid, comm, &shape, needs_nccl_comm, nccl_comm, &chosen_gpu);
    communicators *comms = status ? NULL : communicators_take(comm);
    if (!comms)
        return status ? status : report_no_memory(routine);
    status = take_share(routine, comms, chosen_gpu);
    tg_grid *made = assemble(shape, comms);

    call *c = status ? call_begin_refused(routine, status) : call_begin_for_real(ctx, routine);
    const toggle nccl = (toggle)option_number(c->ctx, OPTION_NCCL);
    const bool checks_calls = option_number(c->ctx, OPTION_CHECK_CALLS);
    call_note(c, "option nccl", nccl);
    call_note(c, "option check_calls", checks_calls);
    call_note(c, "option deterministic", is_deterministic());
    if (!made)
        call_out_of_memory(c);
    if (chosen_gpu != NO_GPU && nccl != TOGGLE_OFF && gpu_node(chosen_gpu) == NO_NODE)
        refuse(c, TG_UNSUPPORTED, 6, "nccl_comm", "is on GPU %d, which is not in use", chosen_gpu);
    if (agree_over(c, comm, NULL) && made && connect_ranks(c, made, nccl, nccl_comm)) {
        made->checks_calls = checks_calls;
        open_grids++;
        *grid = made;
        made = NULL;
    }
    status = call_end(c);
    dismantle(made);
    return status;
}

tg_status tg_grid_create(tg_context *ctx, tg_grid **grid, MPI_Comm comm, int rows, int cols, tg_grid_order order)
{
    return create(__func__, ctx, grid, comm, (tg_grid_info){.rows = rows, .cols = cols, .order = order}, false, NULL);
}

tg_status tg_grid_create_with_nccl(tg_context *ctx, tg_grid **grid, MPI_Comm comm, int rows, int cols,
                                   tg_grid_order order, void *nccl_comm)
{
    return create(__func__, ctx, grid, comm, (tg_grid_info){.rows = rows, .cols = cols, .order = order}, true,
                  nccl_comm);
}

tg_status tg_grid_free(tg_grid **grid)
{
    call *c = call_begin_internal(__func__);
    if (!require_that(c, 1, grid, grid, "is NULL") || !*grid)
        return call_end(c);
    tg_grid *freed = c->grid = *grid;
    const bool had_differed = *freed->difference;
    require_that(c, 1, grid, freed->matrices_alive == 0, "still has %" PRId64 " %s; free them first",
                 freed->matrices_alive, freed->matrices_alive == 1 ? "matrix" : "matrices");
    if (!had_differed)
        grid_check_call(c);
    const tg_status status = call_end(c);
    if (status)
        return status;
    verdicts_wait(freed->verdicts);
    dismantle(freed);
    open_grids--;
    *grid = NULL;
    return TG_OK;
}
