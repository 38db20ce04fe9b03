#include "runtime/grid/agreement.h"

#include "runtime/library.h"
#include "runtime/memory.h"
#include "runtime/options.h"
#include "runtime/storage.h"

#include <complex.h>
#include <inttypes.h>
#include <starpu_hash.h>
#include <string.h>

enum { BOOKS_OF_A_ROUTINE = 16 << 20 };

typedef struct {
    char text[MESSAGE_SIZE / 2 - 64];
} description;

static void append(description *d, const char *format, ...) PRINTF_LIKE(2);

static void append(description *d, const char *format, ...)
{
    const size_t used = strlen(d->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(d->text + used, sizeof d->text - used, format, arguments);
    va_end(arguments);
}

static void append_view(description *d, view A)
{
    append(d, "%" PRId64 " x %" PRId64 " at (%" PRId64 ", %" PRId64 ") of matrix %" PRId64 "%s%s%s", A.rows, A.cols,
           A.row, A.col, A.storage->layout.number, A.look.transposed ? " transposed" : "",
           A.look.conjugated ? " conjugated" : "", A.look.unit ? " unit" : "");
    if (is_diagonal(A))
        append(d, A.course == DOWN_A_DIAGONAL ? " down a diagonal" : " down a unit diagonal");
    if (A.look.highest < A.cols - 1)
        append(d, " up to diagonal %" PRId64, A.look.highest);
    if (A.look.lowest > 1 - A.rows)
        append(d, " from diagonal %" PRId64, A.look.lowest);
}

static description describe(const call *c)
{
    description d = {""};
    const char *separator = "";
    append(&d, "%s(", c->routine);
    for (int i = 0; i < c->argument_count; i++, separator = ", ") {
        append(&d, "%s%s: ", separator, c->arguments[i].name);
        append_view(&d, c->arguments[i].view);
    }
    for (int i = 0; i < c->note_count; i++, separator = ", ") {
        append(&d, "%s%s: %.17g", separator, c->notes[i].name, creal(c->notes[i].value) + 0.0);
        if (cimag(c->notes[i].value) != 0)
            append(&d, "%+.17gi", cimag(c->notes[i].value));
    }
    append(&d, ")");
    return d;
}

static tg_status adopt_refusal(MPI_Comm comm, const char *routine, int refuser, bool all_refuse)
{
    const tg_error *own = tg_last_error();
    const char *colon = strstr(own->message, ": ");
    struct {
        tg_status status;
        int64_t info;
        char reason[MESSAGE_SIZE];
    } refusal = {own->status, own->info, ""};
    snprintf(refusal.reason, sizeof refusal.reason, "%s", colon ? colon + 2 : own->message);
    hear_from(comm, refuser, &refusal, sizeof refusal);
    if (all_refuse)
        return report(refusal.status, refusal.info, routine, "%s", refusal.reason);
    return report(refusal.status, refusal.info, routine, "%s (on rank %d)", refusal.reason, refuser);
}

static void find_difference(MPI_Comm comm, int rank, description own, char difference[MESSAGE_SIZE])
{
    description first = own;
    hear_from(comm, 0, &first, sizeof first);
    int64_t dissenter = strcmp(first.text, own.text) != 0 ? rank : INT32_MAX;
    take_least(comm, &dissenter, 1);
    hear_from(comm, (int)dissenter, &own, sizeof own);
    snprintf(difference, MESSAGE_SIZE, "rank 0 called %s, but rank %d called %s", first.text, (int)dissenter, own.text);
}

/* Leaves the error to the caller when the calls differ. */
static tg_status vote(MPI_Comm comm, const char *routine, tg_status status, description own, least_facts *facts,
                      char difference[MESSAGE_SIZE])
{
    int rank = 0;
    INSIST(MPI_Comm_rank(comm, &rank));
    const int64_t hash = starpu_hash_crc32c_string(own.text, 0);
    enum {
        REFUSER,
        ALL_REFUSE,
        LEAST_HASH,
        LARGEST_HASH,
        MEMORY,
        ON_GPUS,
        PINNED,
        IS_UNLIMITED,
        OF_CALLER,
        ERRORS,
        COUNT
    };
    int64_t votes[COUNT] = {status ? rank : INT32_MAX, status != TG_OK, hash,          -hash,
                            facts->memory_left,        facts->on_gpus,  facts->pinned, facts->is_unlimited,
                            facts->of_caller};
    char reason[MPI_REASON_SIZE];
    *facts = (least_facts){0};
    if (take_least_or_error(comm, votes, COUNT, reason))
        return report(TG_COMMUNICATION_ERROR, 0, routine, "%s", reason);
    *facts = (least_facts){votes[MEMORY], votes[ON_GPUS], votes[PINNED], votes[IS_UNLIMITED], votes[OF_CALLER]};
    if (votes[REFUSER] != INT32_MAX)
        return adopt_refusal(comm, routine, (int)votes[REFUSER], votes[ALL_REFUSE]);
    if (difference && votes[LEAST_HASH] != -votes[LARGEST_HASH])
        find_difference(comm, rank, own, difference);
    return TG_OK;
}

/* Without room for a difference, the calls are not compared. */
static void vote_on_call(call *c, MPI_Comm comm, least_facts *facts, char difference[MESSAGE_SIZE])
{
    const description own = difference ? describe(c) : (description){""};
    least_facts none = {0};
    library_unlock();
    c->refusal = vote(comm, c->routine, c->refusal, own, facts ? facts : &none, difference);
    library_lock();
    c->stopped = c->refusal != TG_OK;
    c->is_checked = true;
    c->stopped_alone = false;
}

bool agree_over(call *c, MPI_Comm comm, least_facts *facts)
{
    char difference[MESSAGE_SIZE] = "";
    vote_on_call(c, comm, facts, difference);
    return *difference ? call_stop(c, TG_INVALID_ARGUMENT, 0, "the ranks differ: %s", difference) : !c->stopped;
}

static void note_planning_options(call *c)
{
    static const struct {
        option_id option;
        const char *name;
        int64_t usual;
    } options[] = {{OPTION_TILE, "option tile", AUTO},
                   {OPTION_SPLIT_K, "option split_k", AUTO},
                   {OPTION_MATH, "option math", MATH_DEFAULT},
                   {OPTION_MAX_ITERATIONS, "option max_iterations", AUTO}};
    for (int i = 0; i < COUNT_OF(options); i++) {
        const int64_t value = option_number(c->ctx, options[i].option);
        if (value != options[i].usual)
            call_note(c, options[i].name, (double)value);
    }
}

bool agree(call *c, least_facts *facts)
{
    tg_grid *grid = c->grid;
    if (c->ctx)
        note_planning_options(c);
    if (!grid->checks_calls)
        return agree_over(c, grid->comms->of[FOR_CALLS], facts);
    if (!*grid->difference) {
        grid->calls_checked++;
        vote_on_call(c, grid->comms->of[FOR_CALLS], facts, grid->difference);
    }
    if (*grid->difference)
        call_stop(c, TG_INVALID_ARGUMENT, 0, "the ranks differ at call %" PRId64 " on the grid: %s",
                  grid->calls_checked, grid->difference);
    return !c->stopped;
}

/* The program may have taken any memory since the last call, and from its first task on a rank cannot stop alone. */
static void agree_on_memory(call *c)
{
    if (!host_memory_covers_books(BOOKS_OF_A_ROUTINE, 0))
        call_out_of_memory(c);
    least_facts all = {.memory_left = host_memory_left()};
    if (c->grid->checks_calls)
        agree(c, &all);
    else
        vote_on_call(c, c->grid->comms->of[FOR_CALLS], &all, NULL);
    c->grid->terms.memory_left = all.memory_left;
}

void grid_check_call(call *c)
{
    const tg_grid *grid = c->grid;
    const bool may_wait = !c->dry && !c->is_checked && !mpi_has_ended();
    if (may_wait && c->ctx && grid->terms.is_limited)
        agree_on_memory(c);
    /* After a difference, routines are refused, and what only cleans up goes through. */
    else if (may_wait && grid->checks_calls && (c->ctx || !*grid->difference))
        agree(c, NULL);
    c->is_checked = true;
}

bool grid_agree(call *c, bool fact)
{
    least_facts all = {.of_caller = fact};
    const bool was_checked = c->is_checked;
    if (mpi_has_ended() || !agree(c, &all))
        return false;
    c->is_checked = was_checked;
    return all.of_caller;
}

void tell_all(const call *c, const void *own, void *of_all, int bytes)
{
    MPI_Comm comm = c->grid->comms->of[FOR_CALLS];
    MPI_Request request = MPI_REQUEST_NULL;
    library_unlock();
    INSIST_ON_START(MPI_Iallgather(own, bytes, MPI_BYTE, of_all, bytes, MPI_BYTE, comm, &request));
    wait_politely(&request);
    library_lock();
}

void grid_follow_first_rank(const call *c, void *data, size_t bytes)
{
    hear_from(c->grid->comms->of[FOR_CALLS], 0, data, bytes);
    mpi_pass_error_to(c->record);
}

tg_status grid_share_outcome(tg_grid *grid, const char *routine, tg_status status, int64_t values[], int count)
{
    call *c = call_begin_refused(routine, status);
    if (require_grid(c, 0, grid))
        agree(c, NULL);
    status = call_end(c);
    if (!status && count > 0)
        hear_from(grid->comms->of[FOR_CALLS], 0, values, (size_t)count * sizeof *values);
    return status;
}
