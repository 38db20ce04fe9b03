/* How much host memory the library's own matrices may take. */
#ifndef RUNTIME_MEMORY_H
#define RUNTIME_MEMORY_H

#include <stdint.h>

/* The least of this rank's share of the machine's memory and the limits on this process, in bytes. */
int64_t host_memory_capacity(void);
/* The capacity, less what live matrices have claimed. */
int64_t host_memory_left(void);
/* The same for all the ranks on the node together, for what one of them holds on behalf of the others. */
int64_t node_memory_left(void);
/* A negative count gives memory back. */
void host_memory_claim(int64_t bytes);
void host_memory_share(int ranks_on_node);

#endif
