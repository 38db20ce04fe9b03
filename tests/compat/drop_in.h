/* Calls a Fortran symbol in a drop-in library, or in the library that it stands in front of. */
#ifndef TESTS_COMPAT_DROP_IN_H
#define TESTS_COMPAT_DROP_IN_H

#include "compat/fortran.h"
#include "tests/support/dense.h"

typedef enum { THEIRS, OURS } provider;

/* The addresses of the arguments, and then the lengths of the letters. */
#define WORDS(...) ((const void *const[MOST_WORDS]){__VA_ARGS__, LETTER_LENGTHS})
#define INT(value) (&(int){value})

/* The type's letter takes the place of the question mark, as in "p?gesv_". */
void *fortran_symbol(provider from, tg_type type, const char *pattern);
/* Returns whether any routine of Tegula's was called for it, apart from those that only look at the input. */
bool call_fortran(provider from, tg_type type, const char *pattern, const void *const words[]);

/* Column-major, with no gaps. */
void *array_of(tg_type type, dense A);
dense dense_of(tg_type type, const void *array, int64_t rows, int64_t cols);

#endif
