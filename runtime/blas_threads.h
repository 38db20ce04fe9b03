/* A BLAS that starts threads of its own fights the workers, so it is held to one while tasks are pending. */
#ifndef RUNTIME_BLAS_THREADS_H
#define RUNTIME_BLAS_THREADS_H

void blas_threads_hold(void);
void blas_threads_restore(void);

#endif
