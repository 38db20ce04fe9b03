/* Where things run: this process among the ranks of its job, and each of its workers. */
#ifndef RUNTIME_TRACE_PLACES_H
#define RUNTIME_TRACE_PLACES_H

#include "heuristics/share.h"

typedef struct {
    int gpu;   /* the CUDA device, or NO_GPU for a core */
    int index; /* among the cores, or the streams of that GPU. Negative for a kind of worker that Tegula does not use */
    char name[32];
} worker_place;

/* In MPI_COMM_WORLD, or else by the launcher. Alone, it is the first of one. */
turn rank_in_job(void);

/* Once the workers have started. The rest describes them until they start again. */
void places_survey(void);
int worker_count(void);
const worker_place *place_of(int worker);

#endif
