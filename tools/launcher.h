/* For the programs: whether this process is one of several that an MPI launcher has started. */
#ifndef TOOLS_LAUNCHER_H
#define TOOLS_LAUNCHER_H

#include <stdbool.h>
#include <stdlib.h>

/* Starting MPI only to find one rank would cost every other run a fraction of a second. */
static inline bool is_one_of_several(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const char *size = getenv(sizes[i]);
        if (size)
            return strtol(size, NULL, 10) > 1;
    }
    return false;
}

/* "2x3" */
static inline bool parse_grid_shape(const char *text, int *rows, int *cols)
{
    enum { MOST = 1 << 20 };
    char *end = NULL;
    const long first = strtol(text, &end, 10), second = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : 0;
    if (*end || first < 1 || first > MOST || second < 1 || second > MOST)
        return false;
    *rows = (int)first;
    *cols = (int)second;
    return true;
}

#endif
