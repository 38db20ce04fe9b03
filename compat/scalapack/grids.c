#include "compat/scalapack/grids.h"

#include "compat/loader.h"
#include "compat/policy.h"

#include <pthread.h>
#include <stdlib.h>

void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_get(int context, int what, int *value);
MPI_Comm Cblacs2sys_handle(int handle);

enum { SYSTEM_HANDLE_OF_CONTEXT = 10 };

typedef struct {
    tg_grid *grid;
    bool all_have_gpus;
} attached_grid;

/* BLACS reuses the numbers of contexts, so a grid hangs on the communicator, and is freed with it. */
static int attribute = MPI_KEYVAL_INVALID;

blacs_grid blacs_grid_of(int context)
{
    blacs_grid g = {-1, -1, -1, -1};
    Cblacs_gridinfo(context, &g.rows, &g.cols, &g.row, &g.col);
    return g;
}

MPI_Comm communicator_of(int context)
{
    int handle = 0;
    Cblacs_get(context, SYSTEM_HANDLE_OF_CONTEXT, &handle);
    return Cblacs2sys_handle(handle);
}

void require_mpi_success(int code)
{
    if (code == MPI_SUCCESS)
        return;
    fprintf(stderr, "tegula-scalapack: MPI has returned the error %d, which ends the job\n", code);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

bool holds_on_all(int context, bool holds)
{
    int vote = holds;
    require_mpi_success(MPI_Allreduce(MPI_IN_PLACE, &vote, 1, MPI_INT, MPI_MIN, communicator_of(context)));
    return vote;
}

static int detach(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)extra;
    attached_grid *attached = value;
    tegula.grid_free(&attached->grid);
    free(attached);
    return MPI_SUCCESS;
}

static int free_attribute(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    return MPI_Comm_free_keyval(&attribute);
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static void create_attribute(void)
{
    int at_the_end = MPI_KEYVAL_INVALID;
    require_mpi_success(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, detach, &attribute, NULL));
    require_mpi_success(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_attribute, &at_the_end, NULL));
    require_mpi_success(MPI_Comm_set_attr(MPI_COMM_SELF, at_the_end, NULL));
    require_mpi_success(MPI_Comm_free_keyval(&at_the_end));
}

static attached_grid *attach(int context)
{
    attached_grid *attached = calloc(1, sizeof *attached);
    if (!holds_on_all(context, attached != NULL) || !attached) {
        free(attached);
        return NULL;
    }
    MPI_Comm comm = communicator_of(context);
    const blacs_grid shape = blacs_grid_of(context);
    if (has_started(tegula.grid_create(own_context(), &attached->grid, comm, shape.rows, shape.cols, TG_ROW_ORDER)))
        attached->all_have_gpus = holds_on_all(context, tegula.grid_describe(attached->grid)->gpu >= 0);
    require_mpi_success(MPI_Comm_set_attr(comm, attribute, attached));
    return attached;
}

tg_grid *grid_for(int context, bool *all_have_gpus)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_attribute);
    attached_grid *attached = NULL;
    int is_attached = 0;
    require_mpi_success(MPI_Comm_get_attr(communicator_of(context), attribute, (void *)&attached, &is_attached));
    if (!is_attached)
        attached = attach(context);
    *all_have_gpus = attached && attached->all_have_gpus;
    return attached ? attached->grid : NULL;
}
