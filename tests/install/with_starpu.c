/* A user's program that calls StarPU too. Tegula must have started the very StarPU that it sees. */
#include <tegula.h>

#include <starpu.h>

int main(void)
{
    tg_matrix A;
    if (tg_create(NULL, &A, TG_DOUBLE, 8, 8) || tg_laset(NULL, 0, 1, A) || tg_free(&A)) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        return 1;
    }
    if (!starpu_is_initialized()) {
        fputs("Tegula runs on another StarPU\n", stderr);
        return 1;
    }
    return 0;
}
