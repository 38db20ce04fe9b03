#include "tools/tegula/ranks.h"

#include "tools/launcher.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/report.h"

#ifdef HAVE_MPI
#include "tegula/mpi.h"
#endif

static int rank, neighbours = 1;

bool is_leader(void)
{
    return rank == 0;
}

int ranks_on_node(void)
{
    return neighbours;
}

bool read_grid_shape(const char *shape, int *rows, int *cols)
{
    return !shape || parse_grid_shape(shape, rows, cols) ||
           refuse("--grid is '%s', but must be rows by columns, such as 2x3", shape);
}

static int64_t leading_dimension(int64_t rows)
{
    return rows > 0 ? rows : 1;
}

#ifdef HAVE_MPI

static bool has_mpi;
static tg_grid *grid;

void join_ranks(void)
{
    int level = 0;
    has_mpi = is_one_of_several() && MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level) == MPI_SUCCESS;
    if (!has_mpi)
        return;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    if (!is_leader() && !freopen("/dev/null", "w", stdout))
        MPI_Abort(MPI_COMM_WORLD, BAD_INPUT);
}

int leave_ranks(int status)
{
    if (has_mpi) {
        MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Finalize();
    }
    return status;
}

bool open_grid(const char *shape)
{
    int rows = 0, cols = 0;
    if (!read_grid_shape(shape, &rows, &cols))
        return false;
    if (!has_mpi)
        return (rows <= 1 && cols <= 1) ||
               refuse("--grid %s needs as many ranks: start it with mpirun -n %lld", shape, (long long)rows * cols);
    return succeeded(tg_grid_create(NULL, &grid, MPI_COMM_WORLD, rows, cols, TG_ROW_ORDER)) &&
           succeeded(tg_set_grid(NULL, grid));
}

bool close_grid(void)
{
    return succeeded(tg_set_grid(NULL, NULL)) && succeeded(tg_grid_free(&grid));
}

void report_grid(const char *label)
{
    const tg_grid_info *info = tg_grid_describe(grid);
    if (!info)
        return;
    const char *link = info->uses_nccl ? "NCCL" : "MPI";
    say("%s%d x %d ranks, linked by %s\n", label, info->rows, info->cols, link);
    json_open_object("grid");
    json_integer("rows", info->rows);
    json_integer("cols", info->cols);
    json_text("link", link);
    json_close();
}

bool leaders_answer(bool answer)
{
    if (has_mpi)
        MPI_Bcast(&answer, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    return answer;
}

int64_t total_over_ranks(int64_t own)
{
    if (has_mpi)
        MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return own;
}

bool first_finding(bool has_found, void *finding, int bytes)
{
    if (!has_mpi)
        return has_found;
    int finder = has_found ? rank : INT32_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &finder, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (finder != INT32_MAX)
        MPI_Bcast(finding, bytes, MPI_BYTE, finder, MPI_COMM_WORLD);
    return finder != INT32_MAX;
}

tg_status wrap_on_leader(tg_matrix *A, tg_type type, int64_t rows, int64_t cols, void *data)
{
    return grid ? tg_wrap_on_rank(NULL, A, grid, type, rows, cols, data, leading_dimension(rows), 0)
                : tg_wrap(NULL, A, type, rows, cols, data, leading_dimension(rows));
}

#else

void join_ranks(void)
{
}

int leave_ranks(int status)
{
    return status;
}

bool open_grid(const char *shape)
{
    int rows = 1, cols = 1;
    return read_grid_shape(shape, &rows, &cols) &&
           ((rows == 1 && cols == 1 && !is_one_of_several()) ||
            refuse("several ranks need MPI, and this tegula was built without it"));
}

bool close_grid(void)
{
    return true;
}

void report_grid(const char *label)
{
    (void)label;
}

bool leaders_answer(bool answer)
{
    return answer;
}

int64_t total_over_ranks(int64_t own)
{
    return own;
}

bool first_finding(bool has_found, void *finding, int bytes)
{
    (void)finding, (void)bytes;
    return has_found;
}

tg_status wrap_on_leader(tg_matrix *A, tg_type type, int64_t rows, int64_t cols, void *data)
{
    return tg_wrap(NULL, A, type, rows, cols, data, leading_dimension(rows));
}

#endif
