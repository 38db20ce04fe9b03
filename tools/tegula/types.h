/* The four types that the command computes in. */
#ifndef TOOLS_TEGULA_TYPES_H
#define TOOLS_TEGULA_TYPES_H

#include "tegula.h"
#include "tools/tegula/arguments.h"

typedef struct {
    tg_type tag;
    const char *letter, *name;
    bool is_complex, is_double;
    double epsilon, smallest, largest; /* the last two of normal numbers */
    int digits;                        /* that tell any two numbers apart */
} number_type;

/* By tg_type. The letters are LAPACK's; type_letter gives NULL past the last. */
const number_type *type_at(int index);
const char *type_letter(int index);
const number_type *type_with(bool is_complex, bool is_double);

#define TYPE_FLAG                                                                          \
    {                                                                                      \
        "--type", NULL, NULL, type_letter,                                                 \
            "float, double, complex float or complex double; by default that of the files" \
    }
/* NULL unless that flag is given. */
const number_type *asked_type(const arguments *given, int type_flag);

#endif
