/* On a core, a few real reflectors of one step as I - Y V^T. */
#ifndef CODELETS_EIGEN_PACKET_H
#define CODELETS_EIGEN_PACKET_H

#include "codelets/eigen/sweeps.h"

/* The columns that lie side by side in each row of a window. */
enum { STRIP = 16 };

/* Its rows start `top` rows into one block of the window, and end in the next. */
typedef struct {
    _Alignas(64) double V[2 * BAND + IN_A_PACKET][IN_A_PACKET], Y[2 * BAND + IN_A_PACKET][IN_A_PACKET];
    int top, rows, rows_of_block;
} packet;

/* Of a stored block, which has one for each IN_A_PACKET real rows. */
void write_packet(const operand *reflectors, int block, int index, packet *p);

/* Takes a strip of each of the two blocks. */
typedef void packet_kernel(const packet *p, bool adjoint, double *upper, double *lower);
packet_kernel *fastest_packet_kernel(void);

#endif
