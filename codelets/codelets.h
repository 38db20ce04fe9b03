/* Operations on tiles. Each submits one task, and takes any transposition or conjugation of its operands. */
#ifndef CODELETS_CODELETS_H
#define CODELETS_CODELETS_H

#include "codelets/blas/tasks.h"
#include "codelets/eigen/tasks.h"
#include "codelets/elements/tasks.h"
#include "codelets/factors/tasks.h"
#include "codelets/polar/tasks.h"
#include "codelets/qr/tasks.h"
#include "codelets/solvers/tasks.h"
#include "codelets/tridiagonal/tasks.h"

#endif
