/* Tegula communicates on threads of its own, so MPI must start at MPI_THREAD_MULTIPLE whatever the program asks for. */
#include "compat/entry.h"
#include "compat/next.h"

#include <mpi.h>

EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)required;
    int (*const next)(int *, char ***, int, int *) = AS_FUNCTION(next, next_definition("MPI_Init_thread"));
    return next(argc, argv, MPI_THREAD_MULTIPLE, provided);
}

EXPORTED int MPI_Init(int *argc, char ***argv)
{
    int provided = 0;
    return MPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, &provided);
}

static void init_for_fortran(const char *symbol, MPI_Fint *provided, MPI_Fint *error)
{
    const MPI_Fint required = MPI_THREAD_MULTIPLE;
    void (*const next)(const MPI_Fint *, MPI_Fint *, MPI_Fint *) = AS_FUNCTION(next, next_definition(symbol));
    next(&required, provided, error);
}

/* Open MPI's Fortran bindings do not go through the functions of C. */
#define FORTRAN_BINDING(suffix)                                                                           \
    EXPORTED void mpi_init##suffix(MPI_Fint *error);                                                      \
    EXPORTED void mpi_init_thread##suffix(const MPI_Fint *required, MPI_Fint *provided, MPI_Fint *error); \
    void mpi_init##suffix(MPI_Fint *error)                                                                \
    {                                                                                                     \
        init_for_fortran("mpi_init_thread" #suffix, &(MPI_Fint){0}, error);                               \
    }                                                                                                     \
    void mpi_init_thread##suffix(const MPI_Fint *required, MPI_Fint *provided, MPI_Fint *error)           \
    {                                                                                                     \
        (void)required;                                                                                   \
        init_for_fortran("mpi_init_thread" #suffix, provided, error);                                     \
    }

FORTRAN_BINDING(_)
FORTRAN_BINDING(_f08_)
