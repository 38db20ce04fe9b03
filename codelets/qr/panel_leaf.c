#include "codelets/qr/panel.h"

#include "codelets/elements/assign.h"
#include "codelets/leaf.h"
#include "codelets/solvers/finite.h"

#include <lapacke.h>

void factor_qr_leaf_on_cpu(const qr_panel *p, int first, int count)
{
    const int end = first + count;
    const operand A = operand_part(p->A, first, first, p->A.rows - first, count);
    const operand T = operand_part(p->T, first, first, count, count);
#define CALL(routine) routine(LAPACK_COL_MAJOR, A.rows, A.cols, A.data, A.ld, T.data, T.ld)
    BY_TYPE(A.type, CALL(LAPACKE_sgeqrt3_work), CALL(LAPACKE_dgeqrt3_work), CALL(LAPACKE_cgeqrt3_work),
            CALL(LAPACKE_zgeqrt3_work));
#undef CALL
    const operand top = operand_part(p->A, 0, first, end, count), R = operand_part(p->R, 0, first, end, count);
    copy_operand(p->j, top, R);
    copy_operand(p->j, operand_part(unit_lower_operand(p->A), 0, first, end, count), top);
    for (int col = 0; col < count; col++) {
        const operand column = operand_part(R, 0, col, end, 1), tau = operand_part(T, col, col, 1, 1);
        if (!are_finite(&column, 0, 1) || !are_finite(&tau, 0, 1))
            *p->j->info = INFO_NOT_FINITE;
    }
}
