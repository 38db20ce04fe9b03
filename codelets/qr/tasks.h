/* Householder reflectors on tiles. A panel V holds them below its diagonal, and the top square of V lies in one tile.
 * Together they are I - V T V^H, for an upper triangle T. */
#ifndef CODELETS_QR_TASKS_H
#define CODELETS_QR_TASKS_H

#include "heuristics/reflections.h"
#include "runtime/row_groups.h"

/* Factors columns of tiles that stand one above another, have one look, and are not wide. T is a plain square, on the
 * rank that does it. Without `needs_triangle`, only its diagonal is right, which is tau. */
void task_geqrf(call *c, const view stacked[], int count, bool needs_triangle, view T);
void task_geqrf_of_group(call *c, row_group g, view A, view T);
/* Turns V^H V, a plain square, into T. tau is a plain tile. */
void task_find_triangle(call *c, view tau, view T);

/* These take the group's rows of V and of C, which are cut alike. W has the look of C. */
/* W = V^H C, where W lies. */
void task_project(call *c, row_group g, view V, view C, view W);
/* W = V^H V */
void task_project_reflectors(call *c, row_group g, view V, view W);
/* C = C - V W */
void task_subtract_reflected(call *c, row_group g, view V, view W, view C);

/* Columns of tiles that are cut alike. Their W stand side by side. */
typedef struct {
    view columns[MOST_IN_A_BUNDLE];
    int count;
} bundle;

/* Copies the group's rows of V, with their ones and zeros, into one tile that has the look of C. */
void task_stack_reflectors(call *c, row_group g, view V, view stack);
/* The same two products with such a stack, on cores. */
void task_project_bundle(call *c, row_group g, view stack, const bundle *C, view W);
void task_subtract_from_bundle(call *c, row_group g, view stack, view W, const bundle *C);

#endif
