/* How much host memory the library's matrices and workspace may take. */
#ifndef RUNTIME_MEMORY_H
#define RUNTIME_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* What StarPU keeps for each. */
enum { BYTES_OF_A_HANDLE = 7000, BYTES_OF_A_TASK = 3000 };

/* The least of this rank's share of the machine's memory and the limits on this process, in bytes. */
int64_t host_memory_capacity(void);
/* The capacity, less what live matrices have claimed, and what the program and others took at the last measurement. */
int64_t host_memory_left(void);
/* The same, measured anew if a request of that size is worth it. */
int64_t host_memory_left_for(double bytes);
/* The same for all the ranks on the node together, for what one of them holds on behalf of the others. */
int64_t node_memory_left(void);
/* A negative count gives memory back. */
void host_memory_claim(int64_t bytes);
/* Memory that is not StarPU's has come to serve a claim, so it is not the program's either. A negative count says that
 * it is freed. */
void host_memory_own(int64_t bytes);
void host_memory_share(int ranks_on_node);

/* Looks for limits on the address space, and returns whether there is one. */
bool host_memory_find_limits(void);
/* Where one was found, measures anew, since the program may have mapped anything meanwhile. */
void host_memory_follow_limits(void);
/* Whether StarPU can allocate so much for its books, and still the tiles of all claims and of a call's temporaries.
 * Needs the library's lock. */
bool host_memory_covers_books(int64_t bytes, double temporary_bytes);

#endif
