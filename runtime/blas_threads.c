#include "runtime/blas_threads.h"

#include "runtime/types.h"

/* Weak, since any CBLAS will do. */
extern int openblas_get_num_threads(void) __attribute__((weak));
extern void openblas_set_num_threads(int count) __attribute__((weak));
extern int MKL_Get_Max_Threads(void) __attribute__((weak));
extern void MKL_Set_Num_Threads(int count) __attribute__((weak));

static struct {
    int (*get)(void);
    void (*set)(int count);
    int application_count;
} libraries[] = {{openblas_get_num_threads, openblas_set_num_threads, 0},
                 {MKL_Get_Max_Threads, MKL_Set_Num_Threads, 0}};

void blas_threads_hold(void)
{
    for (int i = 0; i < COUNT_OF(libraries); i++) {
        libraries[i].application_count = libraries[i].get ? libraries[i].get() : 0;
        if (libraries[i].application_count > 1)
            libraries[i].set(1);
    }
}

void blas_threads_restore(void)
{
    for (int i = 0; i < COUNT_OF(libraries); i++)
        if (libraries[i].application_count > 1)
            libraries[i].set(libraries[i].application_count);
}
