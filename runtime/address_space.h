/* What the limits RLIMIT_AS and RLIMIT_DATA leave for the process to map. Under them StarPU and BLAS would abort or
 * spin, so all that they may ask for is provided for first. */
#ifndef RUNTIME_ADDRESS_SPACE_H
#define RUNTIME_ADDRESS_SPACE_H

#include <stdbool.h>
#include <stdint.h>

/* Kept back from matrices and workspace: for tasks, handles, the workers' scratch memory and a call's overdraft. */
enum { RESERVED_ADDRESSES = 128 << 20 };

/* In bytes. Both are INT64_MAX where there is no limit. */
typedef struct {
    int64_t limit, unmapped;
} address_space;

/* Under a limit it keeps some addresses mapped, and gives them up once the program has taken all the others. That
 * leaves StarPU enough to end the tasks and free the matrices. */
address_space address_space_measure(void);

/* How many workers there is room to start, if `wanted` is too many. */
int address_space_workers(int wanted);
/* For so many workers, once they run. False if there is no room. */
bool address_space_provide_for(int workers);

#endif
