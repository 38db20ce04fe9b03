/* A pattern by rows, in host memory: the one format that analysis works on. */
#ifndef RUNTIME_SPARSE_CSR_H
#define RUNTIME_SPARSE_CSR_H

#include "runtime/thread.h"
#include "runtime/types.h"

typedef struct {
    int64_t rows, cols;
    int64_t *offsets;
    int32_t *columns;
    int64_t *sources; /* the number of each entry's value; NULL if that is the entry's own */
} csr;

static inline int64_t csr_entries(const csr *A)
{
    return A->offsets[A->rows];
}

static inline int64_t source_of(const csr *A, int64_t entry)
{
    return A->sources ? A->sources[entry] : entry;
}

/* For free, with room for one more. NULL when the host has no memory left for them. */
void *allocate_indices(int64_t count, size_t size);
/* Shares out a loop whose rounds have so much work in all. */
void analyze_in_parallel(range_body *body, void *arg, int64_t count, int64_t work_in_all);

/* Those that return a bool give false when memory runs out. What they have made is then still to be freed. */

/* With offsets of zero. */
bool csr_begin(csr *A, int64_t rows, int64_t cols);
/* Given the length of each row i in offsets[i + 1], sets the offsets and makes room for columns and sources. */
bool csr_make_room(csr *A);
/* The entries of each new row keep their order. */
bool csr_transpose(const csr *A, csr *transposed);
int64_t csr_bytes(const csr *A);
void csr_free(csr *A);

#endif
