/* Times what the workers do, through the public interface. They must be of one kind: cores, or one GPU. */
#ifndef TOOLS_TEGULA_PROBES_H
#define TOOLS_TEGULA_PROBES_H

#include "tegula/heuristics.h"

/* Each tells its own failure, and takes about a second. Units are those of tg_hardware. */
bool probe_products(const tg_hardware *hardware, tg_type type, const char *math, double *rate);
bool probe_memory(const tg_hardware *hardware, double *bandwidth);
bool probe_bus(double *bandwidth);
bool probe_tasks(double *seconds);

#endif
