/* A user's program, in C that is also C++. It passes a tg_scalar, whose type C++ has only as an extension. */
#include <tegula.h>

#include <math.h>

enum { N = 40 };

int main(void)
{
    static double a[N * N], x[N];
    tg_matrix A, X;
    if (tg_version() != TG_VERSION) {
        fprintf(stderr, "the header is of version %d, and the library of %d\n", TG_VERSION, tg_version());
        return 1;
    }
    /* Each row of A adds up to 2 N. */
    if (tg_set(NULL, "tile", "16") || tg_wrap(NULL, &A, TG_DOUBLE, N, N, a, N) ||
        tg_wrap(NULL, &X, TG_DOUBLE, N, 1, x, N) || tg_laset(NULL, 1, tg_complex(N + 1, 0), A) ||
        tg_laset(NULL, 2 * N, 2 * N, X) || tg_potrf(NULL, tg_lower(A)) || tg_potrs(NULL, tg_lower(A), X) ||
        tg_sync(X) || tg_free(&A) || tg_free(&X)) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        return 1;
    }
    for (int i = 0; i < N; i++)
        if (!(fabs(x[i] - 1) < 1e-12)) {
            fprintf(stderr, "x[%d] is %g, not 1\n", i, x[i]);
            return 1;
        }
    return 0;
}
