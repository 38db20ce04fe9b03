/* LAPACK's operands: arrays in this process. */
#include "compat/dialect.h"

#include "compat/arguments.h"
#include "compat/next.h"
#include "compat/policy.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* docs/lapack.md has the measurements. */
const struct dialect dialect = {.library = "libtegula-lapack",
                                .copies_of_operands = 1,
                                .families = {[PRODUCTS] = {NEVER, 2048, 0},
                                             [SOLVES] = {NEVER, 2048, 0},
                                             [CHOLESKY] = {NEVER, 2048, 0},
                                             [LU] = {NEVER, 2048, 0},
                                             [INVERSES] = {NEVER, 2048, 0},
                                             [QR] = {2048, 1024, 0},
                                             [REFLECTIONS] = {1024, 1024, 0},
                                             [PENCILS] = {2048, 2048, 0},
                                             [EIGENPROBLEMS] = {2048, 1024, 3},
                                             [SVD] = {NEVER, 1024, 6}}};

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
    can_run = has_started(tegula.device(1, &gpu));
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
        if (tegula.wrap(r->ctx, &o->whole, o->type, o->rows, o->cols, o->data, o->ld))
            return false;
        o->view = o->whole;
    }
    return true;
}

/* Without memory, no task may have set a lost result to NaN. One with all bits set serves every type. */
void hand_back(const request *r, operand *o)
{
    if (r->status != TG_OUT_OF_MEMORY || o->use != OUTPUT || o->kind == PIVOTS)
        return;
    const size_t size = bytes_of(o->type);
    for (int64_t j = 0; j < o->cols; j++) {
        const int64_t first = o->triangle == tegula.lower ? lesser(j, o->rows) : 0;
        const int64_t end = o->triangle == tegula.upper ? lesser(j + 1, o->rows) : o->rows;
        memset((char *)o->data + (size_t)(j * o->ld + first) * size, 0xff, (size_t)(end - first) * size);
    }
}

void raise_error(const request *r, const char *name, int number)
{
    (void)r;
    void *of_program = dlsym(RTLD_DEFAULT, "xerbla_");
    void (*const xerbla)(const char *, const int *, size_t) =
        AS_FUNCTION(xerbla, of_program ? of_program : next_definition("xerbla_"));
    xerbla(name, &number, strlen(name));
}
