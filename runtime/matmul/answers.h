/* An engine's latest answers, for any number of threads. */
#ifndef RUNTIME_MATMUL_ANSWERS_H
#define RUNTIME_MATMUL_ANSWERS_H

#include "heuristics/matmul/search.h"

typedef struct answers answers;

/* NULL when memory runs out. */
answers *answers_create(void);
void answers_free(answers *a);

/* Copies at most `room` configurations. Returns how many, or 0 if the answer is not there. The problem is sound. */
int answers_find(answers *a, const tg_matmul_problem *problem, unsigned flags, tg_matmul_config *configs, int room);
/* At most USUAL_RESULTS. */
void answers_keep(answers *a, const tg_matmul_problem *problem, unsigned flags, const ranked *results, int count);

#endif
