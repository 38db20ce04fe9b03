/* Makes calls of CUDA, NCCL and MPI return an error, by standing between them and their callers. No error is more than
 * a returned code: work that is meant for the GPU is still done, and only NCCL's is left out. */
#ifndef TESTS_PROMISES_INJECTION_H
#define TESTS_PROMISES_INJECTION_H

#include <stdbool.h>

typedef enum { OF_MPI = 1, OF_NCCL = 2, OF_CUDA = 4, OF_CUBLAS = 8, OF_CUSOLVER = 16 } family;

typedef struct {
    unsigned families;
    const char *only;   /* a function's name, which then takes the place of the families */
    bool is_for_starpu; /* and not for the calls that Tegula makes */
    int spared;         /* calls before the one that fails. A run of polls counts as one */
    bool is_new_site;   /* the call is made from a place where none has failed since forget_sites */
    bool lasts;         /* all later calls of that function fail too */
    bool loses_request; /* MPI_Test does not leave it to be tested again */
    bool is_announced;  /* with ANNOUNCEMENT on stdout */
} injection;

#define ANNOUNCEMENT "the failure comes now\n"

/* For one call, on any thread. */
void inject(injection next);
/* The name of the function that has failed, or NULL. */
const char *stop_injecting(void);
void forget_sites(void);

/* ---- For the stand-ins ---- */

/* The error for a call that returns to `site`, or 0. */
int error_for(family of, const char *function, const void *site);

#endif
