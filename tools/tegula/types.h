/* The four types that the command computes in. */
#ifndef TOOLS_TEGULA_TYPES_H
#define TOOLS_TEGULA_TYPES_H

#include "tegula.h"

typedef struct {
    tg_type tag;
    const char *letter, *name;
    bool is_complex, is_double;
    double epsilon, smallest, largest; /* the last two of normal numbers */
} number_type;

/* By tg_type. The letters are LAPACK's; type_letter gives NULL past the last. */
const number_type *type_at(int index);
const char *type_letter(int index);
const number_type *type_with(bool is_complex, bool is_double);

#endif
