/* A request for each public routine that takes memory, with operands that are known before and after it. */
#ifndef TESTS_PROMISES_REQUESTS_H
#define TESTS_PROMISES_REQUESTS_H

#include "tests/support/dense.h"

enum { MOST_OPERANDS = 5 };

typedef enum { WRAPPED_IN_TILES, CREATED_AND_CUT_ANEW, IN_ONE_TILE, ARRANGEMENT_COUNT } arrangement;

typedef struct {
    tg_matrix m[MOST_OPERANDS], under[MOST_OPERANDS];
    int count;
    tg_type type;
    tg_pattern pattern;
    const char *path;
    /* What a request may make. */
    tg_matrix made;
    tg_factor *F;
    tg_reflectors *Q;
    tg_context *ctx;
} operands;

/* The last brings what the call has made into the operands. */
typedef enum { PREPARATION, CALL, COMPLETION } stage;

typedef struct {
    const char *name;
    const char *kinds; /* a letter for each operand */
    tg_status (*run)(stage which, operands *o);
} request;

/* The dense routines come first, and then the other requests that suit a grid. */
extern const request requests[];
extern const int dense_request_count, grid_request_count, request_count;

typedef struct {
    const request *request;
    tg_type type;
    int64_t order;
    arrangement arrangement;
    void *start[MOST_OPERANDS], *memory[MOST_OPERANDS], *seen[MOST_OPERANDS];
    tg_pattern pattern;
    const char *folder;
} plot;

/* With random values, until the next clean_up. */
plot plot_for(const request *r, arrangement how, int64_t order);
/* The same each time, and prepared. */
operands open_operands(const plot *p);
/* Created in double, and neither filled nor prepared. */
operands blank_operands(const request *r, int64_t order);
void free_what_was_made(operands *o);
void close_operands(operands *o);

/* The operand's failure or, if it has none, its elements in `into`, an array like p->seen[index]. */
tg_status look_at(const plot *p, const operands *o, int index, void *into);
void overwrite(const plot *p, const operands *o, int index, void *values);
void *array_for(const plot *p, int index);
/* Up to rounding, and to the signs of vectors. */
bool are_alike(const plot *p, int index, const void *a, const void *b);

#endif
