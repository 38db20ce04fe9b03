/* The README's program: solves a positive definite system in the caller's own arrays. */
#include <tegula.h>

#include <math.h>
#include <stdlib.h>

enum { ORDER = 1200 };

static void solve(int n, double *a, double *b)
{
    tg_matrix A = {0}, B = {0};
    if (tg_wrap(NULL, &A, TG_DOUBLE, n, n, a, n) || /* host or device memory */
        tg_wrap(NULL, &B, TG_DOUBLE, n, 1, b, n) || /* the right-hand side */
        tg_potrf(NULL, tg_lower(A)) ||              /* returns at once */
        tg_potrs(NULL, tg_lower(A), B) ||           /* starts as soon as the first tiles are factored */
        tg_sync(B))                                 /* b now holds the solution */
        fprintf(stderr, "%s\n", tg_last_error()->message);
    tg_free(&A);
    tg_free(&B);
}

int main(void)
{
    static double a[ORDER * ORDER], b[ORDER];
    for (int j = 0; j < ORDER; j++) {
        for (int i = 0; i < ORDER; i++) {
            a[i + j * ORDER] = 1.0 / (1 + abs(i - j));
            b[i] += a[i + j * ORDER] * cos(j);
        }
    }

    solve(ORDER, a, b);

    double error = 0;
    for (int i = 0; i < ORDER; i++)
        error = hypot(error, b[i] - cos(i));
    printf("the solution is off by %.1e\n", error);
    return error < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
