/* The bits that every routine gives on fixed inputs. */
#ifndef TESTS_PROMISES_DIGESTS_H
#define TESTS_PROMISES_DIGESTS_H

#include "tests/support/support.h"

/* Writes a line for each result, with its name and a hash of it. `waits` has the random pipelines make their calls one
 * at a time. */
void write_digests(FILE *file, bool waits);

#endif
