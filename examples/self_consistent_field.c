/* Finds the ground state of repelling fermions in a trap on a line, in a mean field. The basis is hat functions, which
 * overlap, so each step solves H z = e S z for the lowest tenth of the states. S is factored only once. */
#include <tegula.h>

#include <complex.h>
#include <stdlib.h>

enum { POINTS = 400, STATES = POINTS / 10, MOST_STEPS = 100 };

static const double SPACING = 0.06, REPULSION = 2, MIXING = 0.6, TOLERANCE = 1e-9;

static void must(tg_status status)
{
    if (status != TG_OK) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        exit(EXIT_FAILURE);
    }
}

static tg_matrix zeros(int64_t rows, int64_t cols)
{
    tg_matrix A;
    must(tg_create(NULL, &A, TG_DOUBLE, rows, cols));
    return A;
}

static double element(tg_matrix column, int64_t row)
{
    tg_scalar value;
    must(tg_element(column, row, 0, &value));
    return creal(value);
}

static tg_matrix tridiagonal(double diagonal, double below)
{
    const tg_matrix T = zeros(POINTS, POINTS);
    must(tg_shift(NULL, diagonal, T));
    must(tg_laset(NULL, below, below, tg_diagonal(tg_block(T, 1, 0, POINTS - 1, POINTS - 1))));
    return T;
}

static void trap(const tg_tile *tile, const void *unused)
{
    (void)unused;
    for (int64_t i = 0; i < tile->rows; i++) {
        const double x = SPACING * ((double)(tile->row + i) - (POINTS - 1) / 2.0);
        ((double *)tile->data)[i] = x * x / 2;
    }
}

int main(void)
{
    tg_matrix kinetic = tridiagonal(1 / SPACING, -0.5 / SPACING), S = tridiagonal(2 * SPACING / 3, SPACING / 6);
    tg_matrix H = zeros(POINTS, POINTS), Z = zeros(POINTS, STATES), energies = zeros(STATES, 1);
    tg_matrix potential = zeros(POINTS, 1), density = zeros(POINTS, 1), change = zeros(POINTS, 1), size = zeros(1, 1);
    must(tg_generate(NULL, &(tg_generator){.cpu = trap}, potential));
    must(tg_potrf(NULL, tg_lower(S)));

    bool has_settled = false;
    for (int step = 1; step <= MOST_STEPS && !has_settled; step++) {
        must(tg_copy(NULL, kinetic, tg_lower(H)));
        must(tg_add(NULL, SPACING, potential, 1, tg_diagonal(H)));
        must(tg_add(NULL, SPACING * REPULSION, density, 1, tg_diagonal(H)));
        must(tg_sygvd(NULL, TG_AX_BX, TG_FACTORED, tg_lower(H), tg_lower(S), 0, energies, Z));

        /* The density of the new states is the sum of squares along each row of Z. */
        must(tg_dot(NULL, tg_transpose(Z), tg_transpose(Z), change));
        must(tg_add(NULL, -1, density, 1, change));
        must(tg_add(NULL, MIXING, change, 1, density));
        must(tg_norm(NULL, TG_NORM_MAX, change, size));

        /* The only wait of the step. */
        const double largest_change = element(size, 0);
        printf("step %2d: the density changes by %.1e\n", step, largest_change);
        has_settled = largest_change < TOLERANCE;
    }
    printf("lowest energy %.8f, highest occupied %.8f, density at the centre %.8f\n", element(energies, 0),
           element(energies, STATES - 1), element(density, POINTS / 2));

    tg_matrix *const all[] = {&kinetic, &S, &H, &Z, &energies, &potential, &density, &change, &size};
    for (size_t i = 0; i < sizeof all / sizeof(tg_matrix *); i++)
        tg_free(all[i]);
    must(tg_finalize());
    return has_settled ? EXIT_SUCCESS : EXIT_FAILURE;
}
