#include "tests/support/spread.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_MPI

enum { PADDING = 0x5A, MARGIN = 2 };

struct spread {
    spread_choice choice;
    int64_t rows, cols, ld, length; /* of the rank's array, which has a margin at each end */
    int64_t *global_rows, *global_cols;
    char *host, *device;
};

static const spread_choice *fixed_choice;

static void forget_choice(void *unused)
{
    (void)unused;
    fixed_choice = NULL;
}

void spread_as(spread_choice choice)
{
    fixed_choice = memcpy(scratch(sizeof choice), &choice, sizeof choice);
    at_test_end(forget_choice, NULL);
}

void spread_in_blocks(int64_t block)
{
    spread_as((spread_choice){test_grid, CYCLIC, {block, block, 0, 0}});
}

static void free_grid(void *grid)
{
    (void)tg_grid_free(grid);
}

tg_grid *scratch_grid(MPI_Comm comm, int rows, int cols)
{
    tg_grid **grid = (tg_grid **)scratch(sizeof(tg_grid *));
    assert_ok(tg_grid_create(context, grid, comm, rows, cols, TG_ROW_ORDER));
    at_test_end(free_grid, (void *)grid);
    return *grid;
}

/* Half of the time, tiles fit the blocks. Large matrices would take too long in the smallest blocks of their own. */
static tg_block_cyclic random_layout(const tg_grid_info *grid, int64_t rows, int64_t cols)
{
    static const int64_t blocks[] = {1, 2, 3, 5, 7, 12, 50};
    const int64_t asked = strtoll(tg_get(context, "tile"), NULL, 10), tile = asked               ? asked
                                                                             : rows + cols > 200 ? 96
                                                                                                 : 16;
    const bool fits = one_in(2);
    tg_block_cyclic layout;
    layout.block_rows = fits ? tile * (1 + random_below(2)) : blocks[random_below(COUNT(blocks))];
    layout.block_cols = fits ? tile * (1 + random_below(2)) : blocks[random_below(COUNT(blocks))];
    layout.first_row = (int)random_below(grid->rows);
    layout.first_col = (int)random_below(grid->cols);
    return layout;
}

static spread_choice random_choice(int64_t rows, int64_t cols)
{
    static const spread_kind kinds[] = {CYCLIC, CYCLIC, CYCLIC, CYCLIC, CYCLIC, DESCRIBED, ON_ONE_RANK, REPLICATED};
    spread_choice choice = {one_in(6) ? other_grid : test_grid};
    choice.kind = kinds[random_below(COUNT(kinds))];
    choice.layout = random_layout(tg_grid_describe(choice.grid), rows, cols);
    return choice;
}

/* By the definition, and not by the library's helpers. Returns how many. */
static int64_t list_own(int64_t **indices, spread_kind kind, int64_t size, int64_t block, int first, int count, int own)
{
    int64_t found = 0;
    *indices = scratch((size_t)size * sizeof **indices);
    for (int64_t index = 0; index < size; index++)
        if (kind == REPLICATED || (first + (kind == ON_ONE_RANK ? 0 : index / block)) % count == own)
            (*indices)[found++] = index;
    return found;
}

static tg_status wrap(const struct spread *s, tg_matrix *A, tg_type type, int64_t rows, int64_t cols, void *data)
{
    tg_grid *grid = s->choice.grid;
    const tg_grid_info *shape = tg_grid_describe(grid);
    const tg_block_cyclic l = s->choice.layout;
    const int descriptor[] = {1,           -1,          (int)rows, (int)cols, (int)l.block_rows, (int)l.block_cols,
                              l.first_row, l.first_col, (int)s->ld};
    const int holder = shape->order == TG_ROW_ORDER ? l.first_row * shape->cols + l.first_col
                                                    : l.first_col * shape->rows + l.first_row;
    switch (s->choice.kind) {
    case CYCLIC:
        return tg_wrap_distributed(context, A, grid, type, rows, cols, data, s->ld, l);
    case DESCRIBED:
        return tg_wrap_scalapack(context, A, grid, type, data, descriptor);
    case ON_ONE_RANK:
        return tg_wrap_on_rank(context, A, grid, type, rows, cols, data, s->ld, holder);
    default:
        return tg_wrap_replicated(context, A, grid, type, rows, cols, data, s->ld);
    }
}

static size_t bytes_in(const specimen *matrix)
{
    return (size_t)matrix->spread->length * size_of(matrix->type);
}

static void free_handles(void *arg)
{
    specimen *matrix = arg;
    (void)tg_free(&matrix->handle);
    (void)tg_free(&matrix->staging);
}

void spread_create(specimen *matrix, int64_t rows, int64_t cols)
{
    struct spread *s = matrix->spread = scratch(sizeof *s);
    s->choice = fixed_choice ? *fixed_choice : random_choice(rows, cols);
    const tg_grid_info *grid = tg_grid_describe(s->choice.grid);
    const tg_block_cyclic l = s->choice.layout;
    s->rows = list_own(&s->global_rows, s->choice.kind, rows, l.block_rows, l.first_row, grid->rows, grid->row);
    s->cols = list_own(&s->global_cols, s->choice.kind, cols, l.block_cols, l.first_col, grid->cols, grid->col);
    s->ld = (s->rows ? s->rows : 1) + (random_below(3) + own_rank) % 3;
    s->length = s->ld * s->cols + 2 * (int64_t)MARGIN;
    s->host = scratch(bytes_in(matrix));
    /* At times the ranks differ in where they keep it. */
    const bool stays_on_host = one_in(4) && own_rank % 2;
#ifdef HAVE_CUDA
    if (matrix->memory == DEVICE_MEMORY && !stays_on_host) {
        assert_cuda(cudaSetDevice(grid->gpu));
        assert_cuda(cudaMalloc(&matrix->device, bytes_in(matrix)));
    }
#endif
    (void)stays_on_host;
    s->device = matrix->device;
    at_test_end(free_handles, matrix);

    char *data = s->rows * s->cols == 0 ? NULL : (s->device ? s->device : s->host) + MARGIN * size_of(matrix->type);
    const bool is_created = matrix->memory == CREATED_MEMORY;
    assert_ok(wrap(s, is_created ? &matrix->staging : &matrix->handle, matrix->type, rows, cols, data));
    if (is_created)
        assert_ok((s->choice.kind == REPLICATED ? tg_create_replicated : tg_create_distributed)(
            context, &matrix->handle, s->choice.grid, matrix->type, rows, cols));
}

static char *own_element(const specimen *matrix, int64_t i, int64_t j)
{
    return matrix->spread->host + (size_t)(MARGIN + i + j * matrix->spread->ld) * size_of(matrix->type);
}

static size_t global_offset(const specimen *matrix, int64_t i, int64_t j)
{
    const struct spread *s = matrix->spread;
    return (size_t)(matrix->offset + s->global_rows[i] + s->global_cols[j] * matrix->ld) * size_of(matrix->type);
}

void spread_deal(const specimen *matrix)
{
    const struct spread *s = matrix->spread;
    memset(s->host, PADDING, bytes_in(matrix));
    FOR_EACH_ELEMENT (*s, i, j)
        memcpy(own_element(matrix, i, j), (char *)matrix->host + global_offset(matrix, i, j), size_of(matrix->type));
#ifdef HAVE_CUDA
    if (s->device)
        assert_cuda(cudaMemcpy(s->device, s->host, bytes_in(matrix), cudaMemcpyHostToDevice));
#endif
}

/* Each rank gives the bits in which its elements differ from matrix->host, which is the same on all. */
void spread_gather(const specimen *matrix)
{
    const struct spread *s = matrix->spread;
    const size_t size = size_of(matrix->type), whole = (size_t)matrix->length * size;
#ifdef HAVE_CUDA
    if (s->device)
        assert_cuda(cudaMemcpy(s->host, s->device, bytes_in(matrix), cudaMemcpyDeviceToHost));
#endif
    char *host = matrix->host, *changes = scratch(whole);
    FOR_EACH_ELEMENT (*s, i, j)
        for (size_t b = 0, at = global_offset(matrix, i, j); b < size; b++)
            changes[at + b] = (char)(host[at + b] ^ own_element(matrix, i, j)[b]);
    MPI_Allreduce(MPI_IN_PLACE, changes, (int)whole, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    for (size_t b = 0; b < whole; b++)
        host[b] = (char)(host[b] ^ changes[b]);

    char *found = memcpy(scratch(bytes_in(matrix)), s->host, bytes_in(matrix));
    FOR_EACH_ELEMENT (*s, i, j) {
        if (memcmp(own_element(matrix, i, j), host + global_offset(matrix, i, j), size) != 0)
            ck_abort_msg("the ranks' copies of element (%d, %d) differ", (int)s->global_rows[i],
                         (int)s->global_cols[j]);
        memset(found + (own_element(matrix, i, j) - s->host), PADDING, size);
    }
    for (size_t b = 0; b < bytes_in(matrix); b++)
        if (found[b] != PADDING)
            ck_abort_msg("byte %d of rank %d's array is padding, but has changed", (int)b, own_rank);
}

#else

void spread_create(specimen *matrix, int64_t rows, int64_t cols)
{
    (void)matrix, (void)rows, (void)cols;
}

void spread_deal(const specimen *matrix)
{
    (void)matrix;
}

void spread_gather(const specimen *matrix)
{
    (void)matrix;
}

#endif
