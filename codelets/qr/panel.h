/* QR of a panel. A recursion leaves most of the work to GEMM, and a few columns at a time to the leaves. */
#ifndef CODELETS_QR_PANEL_H
#define CODELETS_QR_PANEL_H

#include "runtime/job.h"

/* All are plain. Meanwhile R is kept apart and A holds V with its ones and zeros, so every product is a GEMM. */
typedef struct {
    job *j;
    operand A, R, T, spare;
    void *mail; /* on a GPU, for so many blocks */
    int blocks;
} qr_panel;

/* A leaf factors `count` columns from `first`, moves all of their R out of A, sets their triangle on T's diagonal, and
 * sets the job's info. */
enum { QR_LEAF_ON_CPU = 16 };
void factor_qr_leaf_on_cpu(const qr_panel *p, int first, int count);

C_LINKAGE int widest_qr_leaf_on_gpu(tg_type type);
C_LINKAGE bool open_qr_mail(qr_panel *p);
C_LINKAGE void launch_qr_leaf(const qr_panel *p, int first, int count);

#endif
