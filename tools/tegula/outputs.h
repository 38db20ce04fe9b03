/* The files that a subcommand writes, which its first `count` flags name. Each tells its own failure. */
#ifndef TOOLS_TEGULA_OUTPUTS_H
#define TOOLS_TEGULA_OUTPUTS_H

#include "tegula.h"
#include "tools/tegula/arguments.h"

/* That tg_write can be expected to write them, and that none is an operand or another of them. */
bool check_outputs(const subcommand *command, const arguments *given, int count);
/* The first flag's comes last, so that it is there only if all are. */
bool write_outputs(const arguments *given, const tg_matrix *results, int count);

#endif
