/* The time that a computation takes, and where its tasks run. */
#ifndef TOOLS_TEGULA_MEASURE_H
#define TOOLS_TEGULA_MEASURE_H

#include "tegula.h"

typedef struct {
    double seconds;
    int64_t cpu_tasks, gpu_tasks;
    int cores, gpus;
    const char *first_gpu;
    bool gpus_differ;
} measurement;

/* Each waits for the calls before it and tells their failure. Starting the workers is not timed. */
bool start_measuring(measurement *measured);
bool stop_measuring(measurement *measured);
void print_measurement(const measurement *measured);

/* The ending of a noun. */
const char *plural(int64_t count);

#endif
