/* The time that a computation takes, and where its tasks run. */
#ifndef TOOLS_TEGULA_MEASURE_H
#define TOOLS_TEGULA_MEASURE_H

#include "tegula.h"

typedef struct {
    tg_context *ctx; /* for the calls that are measured */
    double seconds;
    int64_t cpu_tasks, gpu_tasks;
    int cores, gpus;
    const char *first_gpu;
    bool gpus_differ;
} measurement;

/* Waits for earlier calls, tells its own failure, and shows a progress bar with the label. Starting the workers is not
 * timed. */
bool start_measuring(measurement *measured, const char *label);
/* After a start that succeeded. Waits for the calls, and gives the status of their submission or else their own, which
 * it does not tell. */
tg_status stop_measuring(measurement *measured, tg_status submitted);
void report_measurement(const measurement *measured);

double seconds_now(void);
/* The ending of a noun. */
const char *plural(int64_t count);

#endif
