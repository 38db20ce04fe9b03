#include "tools/tegula/checks.h"

#include "tools/tegula/entries.h"
#include "tools/tegula/failure.h"
#include "tools/tegula/ranks.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define POSITION "(%" PRId64 ", %" PRId64 ")"

/* ---- Sizes and types ---- */

bool check_square(tg_matrix A, const char *name, const char *needed_by, const char *advice)
{
    return A.rows == A.cols || refuse("%s: the matrix is %" PRId64 " x %" PRId64 ", not square, as %s needs%s", name,
                                      A.rows, A.cols, needed_by, advice);
}

bool choose_type(const number_type *asked, tg_matrix A, const char *a_path, tg_matrix B, const char *b_path,
                 const number_type **type)
{
    const number_type *a = type_at((int)tg_type_of(A)), *b = b_path ? type_at((int)tg_type_of(B)) : a;
    const number_type *widest = type_with(a->is_complex || b->is_complex, a->is_double || b->is_double);
    *type = asked ? asked : widest;
    return (*type)->is_complex || !widest->is_complex ||
           refuse("%s: the matrix is complex, but --type %s is real; use --type %s", a->is_complex ? a_path : b_path,
                  (*type)->letter, type_with(true, (*type)->is_double)->letter);
}

bool check_memory(double elements, bool is_complex)
{
    const tg_device_info *host;
    if (!succeeded(tg_device(0, &host)))
        return false;
    double bytes = elements * (double)(is_complex ? sizeof(double complex) : sizeof(double));
    double memory = (double)host->memory * ranks_on_node();
    return bytes <= memory ||
           refuse("the problem and the copy that checks its solution need %.3g GB, but there is %.3g GB of memory",
                  bytes / 1e9, memory / 1e9);
}

/* ---- Values ---- */

typedef struct {
    char text[64];
} spelled_value;

static spelled_value spell(double complex value, bool is_complex)
{
    spelled_value spelled;
    if (is_complex)
        snprintf(spelled.text, sizeof spelled.text, "%.15g%+.15gi", creal(value), cimag(value));
    else
        snprintf(spelled.text, sizeof spelled.text, "%.15g", creal(value));
    return spelled;
}

static spelled_value spell_at(const dense *A, int64_t row, int64_t col)
{
    return spell(dense_at(A, row, col), A->is_complex);
}

/* Finds the first element that is NaN or has a part beyond `limit`. */
static bool find_beyond(const dense *A, double limit, position *found)
{
    for (int64_t col = 0; col < A->cols && A->rows > 0; col++) {
        for (int64_t row = 0; row < A->rows; row++) {
            if (!(larger_part(dense_at(A, row, col)) <= limit)) {
                *found = (position){row, col};
                return true;
            }
        }
    }
    return false;
}

bool find_non_finite(const dense *A, position *found)
{
    return find_beyond(A, DBL_MAX, found);
}

typedef struct {
    position at;
    double complex value;
} element;

static bool refuse_element(element found, const number_type *type, const char *name)
{
    const int64_t row = found.at.row + 1, col = found.at.col + 1;
    const spelled_value value = spell(found.value, type->is_complex);
    if (!isfinite(larger_part(found.value)))
        return refuse("%s: element " POSITION " is %s, not a finite number", name, row, col, value.text);
    return refuse("%s: element " POSITION " is %s, too large for %s; use --type %s", name, row, col, value.text,
                  type->name, type_with(type->is_complex, true)->letter);
}

static bool refuse_underflow(const number_type *type, const char *name)
{
    return refuse("%s: all elements are too small for %s; use --type %s", name, type->name,
                  type_with(type->is_complex, true)->letter);
}

bool check_values(const dense *A, const number_type *type, const char *name)
{
    position at;
    if (find_beyond(A, type->largest, &at))
        return refuse_element((element){at, dense_at(A, at.row, at.col)}, type, name);
    return type->is_double || find_beyond(A, type->smallest, &at) || !find_beyond(A, 0, &at) ||
           refuse_underflow(type, name);
}

static bool find_entry_beyond(const own_entries *entries, double limit, element *found)
{
    position at;
    const bool has_found = find_beyond(&entries->values, limit, &at);
    if (has_found)
        *found = (element){{entries->rows[at.row], entries->cols[at.row]}, dense_at(&entries->values, at.row, 0)};
    return first_finding(has_found, found, sizeof *found);
}

static bool check_entries(const own_entries *entries, const number_type *type, const char *name)
{
    element found = {0};
    if (find_entry_beyond(entries, type->largest, &found))
        return refuse_element(found, type, name);
    return type->is_double || find_entry_beyond(entries, type->smallest, &found) ||
           !find_entry_beyond(entries, 0, &found) || refuse_underflow(type, name);
}

bool check_sparse_values(tg_matrix S, const number_type *type, const char *name)
{
    own_entries entries;
    const bool is_sound = entries_from_matrix(S, type->is_complex, &entries) && check_entries(&entries, type, name);
    entries_free(&entries);
    return is_sound;
}

/* A product such as Q D Q^T is symmetric only to rounding. Without `sizes`, the diagonal gives those of the rows. */
static bool is_asymmetric_at(const dense *A, const number_type *type, const double *sizes, int64_t row, int64_t col)
{
    double complex value = dense_at(A, row, col), mirror = conj(dense_at(A, col, row));
    if (value == mirror)
        return false;
    double size = sizes ? sqrt(sizes[row]) * sqrt(sizes[col])
                        : sqrt(larger_part(dense_at(A, row, row))) * sqrt(larger_part(dense_at(A, col, col)));
    return larger_part(value - mirror) > 16 * type->epsilon * fmax(size, larger_part(value));
}

/* Finds an element that differs from the conjugate of its mirror image by more than the rounding of `type`.
 * A few columns at a time, so that their mirror images share cache lines. */
static bool find_asymmetry(const dense *A, const number_type *type, const double *sizes, position *found)
{
    enum { BAND = 32 };
    for (int64_t first = 0; first < A->cols; first += BAND) {
        for (int64_t row = first; row < A->rows; row++) {
            for (int64_t col = first; col < first + BAND && col <= row; col++) {
                if (is_asymmetric_at(A, type, sizes, row, col)) {
                    *found = (position){row, col};
                    return true;
                }
            }
        }
    }
    return false;
}

bool is_hermitian(const dense *A, const number_type *type)
{
    position at;
    return !find_asymmetry(A, type, NULL, &at);
}

bool check_hermitian(const dense *A, const number_type *type, rounding_scale scale, const char *name,
                     const char *needed_by)
{
    double *sizes = scale == BY_DIAGONAL ? NULL : calloc((size_t)A->cols + 1, sizeof *sizes);
    if (scale != BY_DIAGONAL && !sizes)
        return refuse("out of memory for the check of symmetry");
    for (int64_t col = 0; sizes && col < A->cols; col++)
        for (int64_t row = 0; row < A->rows; row++)
            sizes[col] = fmax(sizes[col], larger_part(dense_at(A, row, col)));
    position at;
    const bool is_asymmetric = find_asymmetry(A, type, sizes, &at);
    free(sizes);
    if (!is_asymmetric)
        return true;
    spelled_value value = spell_at(A, at.row, at.col), mirror = spell_at(A, at.col, at.row);
    if (at.row == at.col)
        return refuse("%s: the matrix is not Hermitian, as %s needs: element " POSITION " is %s, not real", name,
                      needed_by, at.row + 1, at.col + 1, value.text);
    return refuse("%s: the matrix is not %s, as %s needs: element " POSITION " is %s, but " POSITION " is %s", name,
                  A->is_complex ? "Hermitian" : "symmetric", needed_by, at.row + 1, at.col + 1, value.text, at.col + 1,
                  at.row + 1, mirror.text);
}
