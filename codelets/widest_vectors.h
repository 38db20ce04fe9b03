/* For a function whose loops are compiled for each width of vector, of which the loader picks one. */
#ifndef CODELETS_WIDEST_VECTORS_H
#define CODELETS_WIDEST_VECTORS_H

#ifdef __x86_64__
#define FOR_WIDEST_VECTORS __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define FOR_WIDEST_VECTORS
#endif

#endif
