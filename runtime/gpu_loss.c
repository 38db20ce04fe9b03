#include "runtime/gpu_loss.h"

static _Atomic(const char *) noted;

void gpu_note_loss(const char *reason)
{
    noted = reason;
}

const char *gpu_loss(void)
{
    return noted;
}
