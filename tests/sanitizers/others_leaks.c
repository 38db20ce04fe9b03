/* Preloaded by scripts/check-sanitizers, to tell other libraries' leaks from ours. Their stacks have no frame pointers,
 * so suppressions by name would have to be as wide as asprintf. */
#include <dlfcn.h>

/* Programs without the sanitizers load this too. */
__attribute__((weak)) void __lsan_disable(void); /* NOLINT(bugprone-reserved-identifier) */
__attribute__((weak)) void __lsan_enable(void);  /* NOLINT(bugprone-reserved-identifier) */

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);

/* Open MPI and hwloc unload their plugins before the check, which would then miss what those still point to. */
int dlclose(void *handle) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    (void)handle;
    return 0;
}

/* Open MPI never frees some of what it starts with. */
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (__lsan_disable)
        __lsan_disable();
    const int error = PMPI_Init_thread(argc, argv, required, provided);
    if (__lsan_enable)
        __lsan_enable();
    return error;
}
