/* Solves A x = b by conjugate gradients with a symmetric Gauss-Seidel preconditioner, for the positive definite A in a
 * Matrix Market file and b = A times ones. The step lengths are 1 x 1 matrices, so the iterations form one graph, and
 * the host waits only now and then, to look at the residual. */
#include <tegula.h>

#include <complex.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum { BETWEEN_LOOKS = 10, MOST_ITERATIONS = 5000 };

static const double TOLERANCE = 1e-10;

typedef struct {
    tg_matrix A, diagonal, b;
    tg_matrix x, r, z, p, q;                   /* z = M^-1 r and q = A p */
    tg_matrix rho, last_rho, curvature, ratio; /* rho = r^H z, and the curvature is p^H q */
} solver;

static void must(tg_status status)
{
    if (status != TG_OK) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        exit(EXIT_FAILURE);
    }
}

static tg_matrix zeros(tg_type type, int64_t rows)
{
    tg_matrix column;
    must(tg_create(NULL, &column, type, rows, 1));
    return column;
}

/* Waits. */
static double norm_of(tg_norm_kind kind, tg_matrix column)
{
    tg_matrix norm = zeros(TG_DOUBLE, 1);
    tg_scalar value;
    must(tg_norm(NULL, kind, column, norm));
    must(tg_element(norm, 0, 0, &value));
    tg_free(&norm);
    return creal(value);
}

/* The residual may vanish between two looks, and 0 / 0 would then spoil the solution. */
static void divide(tg_matrix numerator, tg_matrix denominator, tg_matrix ratio)
{
    must(tg_shift(NULL, DBL_MIN, denominator));
    must(tg_divide(NULL, numerator, denominator, ratio));
}

/* M = (D + L) D^-1 (D + U), whose factors are views of A. */
static void precondition(const solver *s)
{
    must(tg_spsm(NULL, 1, tg_lower(s->A), s->r, s->z));
    must(tg_scale(NULL, 1, s->diagonal, s->z, 0, s->z));
    must(tg_spsm(NULL, 1, tg_upper(s->A), s->z, s->z));
}

static void swap(tg_matrix *a, tg_matrix *b)
{
    const tg_matrix kept = *a;
    *a = *b;
    *b = kept;
}

static void iterate(solver *s)
{
    precondition(s);
    swap(&s->rho, &s->last_rho);
    must(tg_dot(NULL, s->r, s->z, s->rho));

    /* The new direction, z + (rho / last_rho) p, is made in z. */
    divide(s->rho, s->last_rho, s->ratio);
    must(tg_scale(NULL, 1, s->ratio, s->p, 1, s->z));
    swap(&s->p, &s->z);

    must(tg_spmv(NULL, 1, s->A, s->p, 0, TG_NONE, s->q));
    must(tg_dot(NULL, s->p, s->q, s->curvature));
    divide(s->rho, s->curvature, s->ratio);
    must(tg_scale(NULL, 1, s->ratio, s->p, 1, s->x));
    must(tg_scale(NULL, -1, s->ratio, s->q, 1, s->r));
}

static bool solve(solver *s)
{
    must(tg_copy(NULL, tg_diagonal(s->A), s->diagonal));
    must(tg_copy(NULL, s->b, s->r));
    must(tg_laset(NULL, 1, 1, s->rho));
    const double size = norm_of(TG_NORM_FROBENIUS, s->b);
    double residual = 1;
    for (int done = 1; done <= MOST_ITERATIONS && residual > TOLERANCE; done++) {
        iterate(s);
        if (done % BETWEEN_LOOKS == 0) {
            residual = norm_of(TG_NORM_FROBENIUS, s->r) / size;
            printf("iteration %4d: residual %.3e\n", done, residual);
        }
    }
    return residual <= TOLERANCE;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: conjugate-gradients A.mtx\n", stderr);
        return EXIT_FAILURE;
    }
    solver s;
    must(tg_read(NULL, &s.A, TG_SPARSE, argv[1]));
    printf("%" PRId64 " x %" PRId64 ", %" PRId64 " entries\n", s.A.rows, s.A.cols, tg_entries(s.A));
    tg_matrix ones;
    tg_matrix *const vectors[] = {&ones, &s.diagonal, &s.b, &s.x, &s.r, &s.z, &s.p, &s.q, NULL};
    tg_matrix *const scalars[] = {&s.rho, &s.last_rho, &s.curvature, &s.ratio, NULL};
    for (int i = 0; vectors[i]; i++)
        *vectors[i] = zeros(tg_type_of(s.A), s.A.rows);
    for (int i = 0; scalars[i]; i++)
        *scalars[i] = zeros(tg_type_of(s.A), 1);
    must(tg_laset(NULL, 1, 1, ones));
    must(tg_spmv(NULL, 1, s.A, ones, 0, TG_NONE, s.b));

    const bool has_converged = solve(&s);
    if (has_converged) {
        /* The residual that the iteration updates drifts from the true one. */
        must(tg_spmv(NULL, -1, s.A, s.x, 1, s.b, s.r));
        must(tg_add(NULL, -1, ones, 1, s.x));
        printf("true residual %.3e, largest error %.3e\n",
               norm_of(TG_NORM_FROBENIUS, s.r) / norm_of(TG_NORM_FROBENIUS, s.b), norm_of(TG_NORM_MAX, s.x));
    } else {
        fputs("no convergence: the matrix may not be symmetric and positive definite\n", stderr);
    }

    for (int i = 0; vectors[i]; i++)
        tg_free(vectors[i]);
    for (int i = 0; scalars[i]; i++)
        tg_free(scalars[i]);
    tg_free(&s.A);
    must(tg_finalize());
    return has_converged ? EXIT_SUCCESS : EXIT_FAILURE;
}
