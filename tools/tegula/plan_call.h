/* The dry run of one call of a routine, on matrices that exist only for it. */
#ifndef TOOLS_TEGULA_PLAN_CALL_H
#define TOOLS_TEGULA_PLAN_CALL_H

#include "tegula/dry_run.h"

enum { MOST_SIZES = 3 };

typedef struct {
    int routine;
    int64_t sizes[MOST_SIZES]; /* in the routine's order */
    tg_type type, result_type;
    tg_side side;
    tg_matmul_layout layout; /* of gemm */
    double beta;
} planned_call;

/* NULL past the last. */
const char *routine_name(int index);
/* Takes the routine and its sizes from the words, or refuses them. Those that are left out are NULL. */
bool read_call(const char *const words[1 + MOST_SIZES], planned_call *call);
/* "side" or "beta" */
bool routine_takes(int routine, const char *argument);
void print_routines(void);
/* "gemm 4 x 5 x 6" */
void report_call(const planned_call *call);
/* A NULL machine is this one. The options of the thread's context apply. */
bool dry_run(const planned_call *call, const tg_machine *machine, tg_plan *plan);

#endif
