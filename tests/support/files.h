/* Files under test, and the matrices that they should hold, written column by column. */
#ifndef TESTS_SUPPORT_FILES_H
#define TESTS_SUPPORT_FILES_H

#include "tests/support/dense.h"
#include "tests/support/support.h"

#include <complex.h>

typedef struct {
    const char *data;
    size_t size;
} bytes;

#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define BANNER "%%MatrixMarket matrix "
#define ARRAY BANNER "array real general\n"
#define COORDINATE BANNER "coordinate real general\n"
#define TIDY BANNER "coordinate real symmetric\n2 2 3\n1 1 2\n2 1 -1.5\n2 2 30\n"
#define MIXED_CASE "%%matrixmarket MATRIX Coordinate REAL SYMMETRIC\n2 2 3\n1 1 2\n2 1 -1.5\n2 2 30\n"
#define HEADER(descr, order, shape) "{'descr': '" descr "', 'fortran_order': " order ", 'shape': " shape ", }"

typedef struct {
    tg_type type;
    int64_t rows, cols;
    double complex values[9];
} small_matrix;

/* What TIDY holds. */
extern const small_matrix tidy;

bytes text_bytes(const char *text);
const char *save_in(const char *folder, const char *name, bytes contents);
const char *save(bytes contents);
const char *text_of_file(const char *path);
tg_matrix *scratch_matrix(void);
tg_matrix read_as(tg_format format, const char *path);
tg_matrix read_matrix(const char *path);
dense dense_in_file(const char *path);
/* From the folder of test matrices. */
dense collected_matrix(const char *name);
void *values_as(tg_type type, tg_matrix A);
void assert_is_small_matrix(tg_matrix A, const small_matrix *expected);
/* These two read the file in every format. */
void assert_reads_as(const char *path, const small_matrix *expected);
void assert_refused(const char *path, tg_status status, int line, const char *cause);
void assert_refused_as(tg_format format, const char *path, tg_status status, int line, const char *cause);

#endif
