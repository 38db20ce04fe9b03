#include "codelets/eigen/packet.h"

#include "codelets/elements/element.h"
#include "codelets/widest_vectors.h"

#include <string.h>

enum { SIDE = IN_A_PACKET };

#define FOR_EACH_REFLECTOR(r) _Pragma("GCC unroll 8") for (int r = 0; (r) < SIDE; (r)++)        /* NOLINT */
#define FOR_EACH_VECTOR(k, count) _Pragma("GCC unroll 2") for (int k = 0; (k) < (count); (k)++) /* NOLINT */

/* The real 1 x 1 or 2 x 2 block of a number. */
ALWAYS_INLINE void put_number(double (*M)[SIDE], int parts, int row, int col, number x)
{
    const int top = parts * row, left = parts * col;
    M[top][left] = x.re;
    if (parts == 2) {
        M[top + 1][left + 1] = x.re;
        M[top + 1][left] = x.im;
        M[top][left + 1] = -x.im;
    }
}

ALWAYS_INLINE void read_reflectors(const operand *stored, tg_type type, int block, int first, double (*V)[SIDE],
                                   double (*tau)[SIDE])
{
    const int parts = is_complex(type) ? 2 : 1;
    for (int r = 0; r < SIDE / parts; r++) {
        const int64_t top = reflector_at(stored, block, first + r);
        put_number(tau, parts, r, r, load_as((element_format)type, stored->data, top));
        put_number(V, parts, r, r, make_number(1, 0));
        for (int i = 1; i < BAND; i++)
            put_number(V, parts, r + i, r, load_as((element_format)type, stored->data, top + i));
    }
}

/* T = (I - T N) tau, a column or two at a time, where N is V^T V above the blocks on its diagonal. */
ALWAYS_INLINE void find_triangle(int parts, double (*products)[SIDE], double (*tau)[SIDE], double (*T)[SIDE])
{
    for (int first = 0; first < SIDE; first += parts) {
        for (int row = 0; row < first + parts; row++) {
            for (int k = first; k < first + parts; k++) {
                double element = row == k;
                for (int before = 0; before < first; before++)
                    element -= T[row][before] * products[before][k];
                for (int col = first; col < first + parts; col++)
                    T[row][col] += element * tau[k][col];
            }
        }
    }
}

FOR_WIDEST_VECTORS static void weigh_reflectors(packet *p, int parts, double (*tau)[SIDE])
{
    double products[SIDE][SIDE] = {{0}}, T[SIDE][SIDE] = {{0}};
    for (int i = 0; i < p->rows; i++)
        FOR_EACH_REFLECTOR (r)
            for (int col = 0; col < SIDE; col++)
                products[r][col] += p->V[i][r] * p->V[i][col];
    find_triangle(parts, products, tau, T);
    for (int i = 0; i < p->rows; i++) {
        double row[SIDE] = {0};
        FOR_EACH_REFLECTOR (r)
            for (int col = 0; col < SIDE; col++)
                row[col] += p->V[i][r] * T[r][col];
        memcpy(p->Y[i], row, sizeof row);
    }
}

void write_packet(const operand *reflectors, int block, int index, packet *p)
{
    const int parts = is_complex(reflectors->type) ? 2 : 1, first = index * SIDE / parts;
    double tau[SIDE][SIDE] = {{0}};
    p->top = index * SIDE;
    p->rows_of_block = parts * BAND;
    p->rows = p->rows_of_block + SIDE - parts;
    memset(p->V, 0, SIDE * sizeof *p->V);
    memset(p->V[p->rows_of_block], 0, SIDE * sizeof *p->V);
    if (reflectors->type == TG_DOUBLE)
        read_reflectors(reflectors, TG_DOUBLE, block, first, p->V, tau);
    else
        read_reflectors(reflectors, reflectors->type, block, first, p->V, tau);
    weigh_reflectors(p, parts, tau);
}

/* Keeps W = V^T Z in registers, for COUNT vectors of so many bytes. Compilers split a vector that is wider than the
 * registers through memory, so each width has a function of its own. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_KERNEL(name, attributes, BYTES, COUNT)                                                           \
    attributes static void name(const packet *p, bool adjoint, double *upper, double *lower)                    \
    {                                                                                                           \
        typedef double lanes __attribute__((vector_size(BYTES), may_alias));                                    \
        enum { IN_A_ROW = STRIP * sizeof(double) / BYTES };                                                     \
        const double(*V)[SIDE] = adjoint ? p->Y : p->V, (*Y)[SIDE] = adjoint ? p->V : p->Y;                     \
        const int in_upper = p->rows_of_block - p->top;                                                         \
        for (int lane = 0; lane < IN_A_ROW; lane += COUNT) {                                                    \
            lanes W[SIDE][COUNT] = {{{0}}};                                                                     \
            lanes *const top = (lanes *)upper + (ptrdiff_t)p->top * IN_A_ROW + lane, *const rest =              \
                                                                                         (lanes *)lower + lane; \
            lanes *z = top;                                                                                     \
            for (int i = 0; i < p->rows; i++, z = i == in_upper ? rest : z + IN_A_ROW)                          \
                FOR_EACH_REFLECTOR (r)                                                                          \
                    FOR_EACH_VECTOR (k, COUNT)                                                                  \
                        W[r][k] += V[i][r] * z[k];                                                              \
            z = top;                                                                                            \
            for (int i = 0; i < p->rows; i++, z = i == in_upper ? rest : z + IN_A_ROW) {                        \
                lanes row[COUNT];                                                                               \
                FOR_EACH_VECTOR (k, COUNT)                                                                      \
                    row[k] = z[k];                                                                              \
                FOR_EACH_REFLECTOR (r)                                                                          \
                    FOR_EACH_VECTOR (k, COUNT)                                                                  \
                        row[k] -= Y[i][r] * W[r][k];                                                            \
                FOR_EACH_VECTOR (k, COUNT)                                                                      \
                    z[k] = row[k];                                                                              \
            }                                                                                                   \
        }                                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_KERNEL(apply_plainly, , 16, 1)
#ifdef __x86_64__
DEFINE_KERNEL(apply_with_avx2, __attribute__((target("avx2,fma"))), 32, 1)
DEFINE_KERNEL(apply_with_avx512, __attribute__((target("avx512f"))), 64, 2)
#endif

packet_kernel *fastest_packet_kernel(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return apply_with_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return apply_with_avx2;
#endif
    return apply_plainly;
}
