/* The cards that have a name, the rates of any other, and what makes a description of hardware sound. */
#ifndef HEURISTICS_HARDWARE_HARDWARE_H
#define HEURISTICS_HARDWARE_HARDWARE_H

#include "tegula/heuristics.h"

enum { MOST_MULTIPROCESSORS = 65536 };

/* NULL past the last. */
const tg_hardware *known_gpu(int index);
/* In any letter case. NULL when there is none. */
const tg_hardware *known_gpu_named(const char *name);
/* The card that calls itself so to CUDA, or of which that is a variant or a part. NULL when there is none. */
const tg_hardware *recognise_gpu(const char *device_name, bool *is_that_very_card);

/* Of one multiprocessor that is not cut down. An architecture that is not known is taken for the one before it. */
tg_rates rates_per_cycle(int major, int minor);
tg_rates scaled_rates(tg_rates rates, double factor);
/* Adds the peak rates, the power and is_checked to what CUDA tells of a card. */
void complete_gpu(tg_hardware *gpu);

/* What is wrong with it, as a clause such as "its clock must be ...", or NULL when it is sound. */
const char *hardware_fault(const tg_hardware *hardware);

#endif
