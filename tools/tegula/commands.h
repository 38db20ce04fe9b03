/* The subcommands, a file each. main.c lists them. */
#ifndef TOOLS_TEGULA_COMMANDS_H
#define TOOLS_TEGULA_COMMANDS_H

#include "tools/tegula/arguments.h"

extern const subcommand solve_command, eig_command, svd_command, polar_command, multiply_command, plan_command,
    tune_command, info_command;

#endif
