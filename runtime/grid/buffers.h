/* The memory that a grid has allocated, or registered with NCCL. */
#ifndef RUNTIME_GRID_BUFFERS_H
#define RUNTIME_GRID_BUFFERS_H

#include "runtime/grid/layout.h"

void buffers_free_all(tg_grid *grid);

#endif
