/* All that differs between the two libraries. Each defines these once. */
#ifndef COMPAT_DIALECT_H
#define COMPAT_DIALECT_H

#include "compat/request.h"

#define NEVER INT64_MAX

extern const struct dialect {
    const char *library;
    bool is_distributed;
    /* The workspace is within so many copies of the operands, and so many squares of the first one's shorter side. */
    int copies_of_operands;
    struct {
        int64_t least_on_cores, least_with_gpu; /* the sizes that gain */
        int squares;
    } families[FAMILY_COUNT];
} dialect;

/* Reads what follows a matrix's address: a leading dimension, or offsets and a descriptor. */
void read_layout(request *r, operand *matrix);
/* Whether it holds for every process of the call. */
bool all_agree(const request *r, bool holds);
/* Gives false if Tegula cannot serve this call's processes. */
bool start_for(request *r, bool *has_gpu);
bool wrap_operands(request *r);
/* For an operand whose matrix has been freed. */
void hand_back(const request *r, operand *o);
/* Through xerbla or its like. */
void raise_error(const request *r, const char *name, int number);

#endif
