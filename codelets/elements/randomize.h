#ifndef CODELETS_ELEMENTS_RANDOMIZE_H
#define CODELETS_ELEMENTS_RANDOMIZE_H

#include "codelets/elements/element.h"
#include "codelets/elements/noise.h"

#include <math.h>

HOST_AND_GPU uint64_t scrambled(uint64_t bits)
{
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 29;
}

HOST_AND_GPU double shaken(const noise *how, double x, uint32_t bits)
{
    return x + (how->spread + how->relative_spread * fabs(x)) * ((bits + 0.5) * 0x1p-31 - 1);
}

HOST_AND_GPU void randomize_element(const operand *A, const noise *how, int64_t i, int64_t j)
{
    const uint64_t place = (uint64_t)(how->col + j) << 32 | (uint64_t)(how->row + i);
    const uint64_t bits = scrambled(scrambled((uint64_t)how->seed + 1) + place);
    const number x = how->relative_spread > 0 ? load(A, i, j) : make_number(0, 0);
    store_as((element_format)A->type, A->data, offset_in(A, i, j),
             make_number(shaken(how, x.re, (uint32_t)(bits >> 32)), shaken(how, x.im, (uint32_t)bits)));
}

C_LINKAGE void launch_randomizing(const operand *A, const noise *how, void *stream);

#endif
