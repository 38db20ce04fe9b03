/* Applies the reflectors of a batch of sweeps to a slab. */
#ifndef CODELETS_EIGEN_SWEEPS_H
#define CODELETS_EIGEN_SWEEPS_H

#include "codelets/eigen/band.h"

/* Reflectors are applied in packets of so many. A GPU first writes out all of them, shifted to their rows and with
 * their triangle. */
enum { IN_A_PACKET = 8, PACKET_ROWS = BAND + IN_A_PACKET, PACKET_SIZE = IN_A_PACKET * (PACKET_ROWS + IN_A_PACKET) };

typedef struct {
    operand slab, reflectors;
    sweep_batch batch;
    bool adjoint;
} sweep_product;

static inline int64_t bytes_of_packets(sweep_batch batch, tg_type type)
{
    return (int64_t)blocks_before(batch, batch.end) * (BAND / IN_A_PACKET) * PACKET_SIZE * type_size(wide_type(type));
}

int64_t scratch_on_core(tg_type type, int64_t columns);
void apply_sweeps_on_core(job *j, const sweep_product *p);
C_LINKAGE void launch_sweep_product(job *j, const sweep_product *p);

#endif
