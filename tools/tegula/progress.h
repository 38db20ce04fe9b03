/* A bar on stderr, where that is a terminal, which a thread draws while this one submits and waits. */
#ifndef TOOLS_TEGULA_PROGRESS_H
#define TOOLS_TEGULA_PROGRESS_H

#include "tegula.h"

void show_progress(tg_context *ctx, const char *label);
/* Leaves the line as it found it. */
void hide_progress(void);

#endif
