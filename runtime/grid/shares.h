/* For work that treats a matrix's rows alike, so that each rank can take its own, in whatever blocks they are dealt. */
#ifndef RUNTIME_GRID_SHARES_H
#define RUNTIME_GRID_SHARES_H

#include "runtime/call.h"

/* Whether all ranks of the call's grid share the rows of A, as it is seen, and each row lies on one. */
bool is_dealt_by_rows(const call *c, view A);
/* Of two such views, whether each rank has the same rows. */
bool are_dealt_alike(view A, view B);
/* Ranks are counted down A's rows. */
int64_t rows_in_share(view A, int holder);
/* Room for them on that rank, stored as A is. */
view temporary_for_share(call *c, view A, int holder, tg_type type, int64_t nb);
void copy_from_share(call *c, view A, int holder, view share);
void copy_to_share(call *c, view share, view A, int holder);

#endif
