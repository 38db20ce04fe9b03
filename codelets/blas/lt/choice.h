/* Which kernel a product gets: the engine's pick, or cuBLASLt's own where the model sees too little to gain. */
#ifndef CODELETS_BLAS_LT_CHOICE_H
#define CODELETS_BLAS_LT_CHOICE_H

#include "codelets/blas/lt/settings.h"

typedef enum { NO_KERNEL, SUGGESTED, PICKED } lt_origin;

typedef struct {
    lt_origin origin;
    lt_kernel kernel;
} lt_choice;

/* The same for the same question, so that results are the same from run to run. */
lt_choice lt_choose(cublasLtHandle_t lt, const tg_hardware *gpu, const lt_shape *shape, lt_problem *problem);

/* The latest choices of one GPU, for any number of threads. */
typedef struct lt_choices lt_choices;

/* NULL when memory runs out. */
lt_choices *lt_choices_create(void);
void lt_choices_free(lt_choices *kept);
bool lt_choices_find(lt_choices *kept, const lt_shape *shape, lt_choice *found);
void lt_choices_keep(lt_choices *kept, const lt_shape *shape, const lt_choice *choice);

#endif
