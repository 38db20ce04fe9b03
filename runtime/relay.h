/* CUDA moves ordinary host memory at a fraction of the bus's speed. So large tiles of it pass through a little pinned
 * memory, which idle cores help to fill and to empty while the bus works on the piece before. */
#ifndef RUNTIME_RELAY_H
#define RUNTIME_RELAY_H

struct starpu_data_interface_ops;

/* StarPU's operations on a matrix, for a tile whose home is in ordinary host memory. */
struct starpu_data_interface_ops *relayed_matrix_ops(void);
/* On that GPU worker. One that cannot open its relay does without. */
void relay_open(int worker);
void relay_close(int worker);

#endif
