/* LAPACK's operands: arrays in this process. */
#include "compat/dialect.h"

#include "compat/arguments.h"
#include "compat/policy.h"

#include <pthread.h>
#include <string.h>

void xerbla_(const char *name, const int *number, size_t name_length);

/* docs/lapack.md has the measurements. */
const struct dialect dialect = {.library = "libtegula-lapack",
                                .thresholds = {[PRODUCTS] = {NEVER, 2048},
                                               [SOLVES] = {NEVER, 2048},
                                               [CHOLESKY] = {NEVER, 2048},
                                               [LU] = {NEVER, 2048},
                                               [INVERSES] = {2048, 1024},
                                               [QR] = {2048, 1024},
                                               [REFLECTIONS] = {2048, 1024},
                                               [EIGENPROBLEMS] = {2048, 1024},
                                               [SVD] = {NEVER, 1024}}};

static bool can_run, found_gpu;

void read_layout(request *r, operand *matrix)
{
    matrix->ld = read_integer(r);
    insist(r, matrix->ld >= greater(matrix->rows, 1));
}

bool all_agree(const request *r, bool holds)
{
    (void)r;
    return holds;
}

static void start_workers(void)
{
    const tg_device_info *gpu = NULL;
    can_run = has_started(tg_device(1, &gpu));
    found_gpu = gpu != NULL;
}

bool start_for(request *r, bool *has_gpu)
{
    (void)r;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_workers);
    *has_gpu = found_gpu;
    return can_run;
}

bool wrap_operands(request *r)
{
    for (operand *o = r->operands; o < r->operands + r->operand_count; o++) {
        if (o->use == UNUSED)
            continue;
        if (tg_wrap(r->ctx, &o->whole, o->type, o->rows, o->cols, o->data, o->ld))
            return false;
        o->view = o->whole;
    }
    return true;
}

void hand_back(const request *r, operand *o)
{
    (void)r, (void)o;
}

void raise_error(const request *r, const char *name, int number)
{
    (void)r;
    xerbla_(name, &number, strlen(name));
}
