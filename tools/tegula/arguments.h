/* A subcommand is one table, which both parses its arguments and prints its help. */
#ifndef TOOLS_TEGULA_ARGUMENTS_H
#define TOOLS_TEGULA_ARGUMENTS_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_OPERANDS = 4, MOST_FLAGS = 20 }; /* those that every subcommand has included */

/* The values that a flag takes, one for each index from 0, and then NULL. */
typedef const char *choice_names(int index);

typedef struct {
    const char *name, *short_name;
    const char *placeholder; /* for a free value; otherwise there are choices, or it takes no value */
    choice_names *choices;
    const char *purpose;
} flag;

typedef struct {
    bool wants_help;
    const char *operands[MOST_OPERANDS]; /* NULL where not given */
    const char *values[MOST_FLAGS];      /* in the order of the flags, NULL where not given */
    int choices[MOST_FLAGS];             /* the indices of those values that are choices */
    const char *grid, *json;             /* the flags that subcommands share */
} arguments;

typedef struct {
    const char *name, *purpose, *details;
    const char *operands[MOST_OPERANDS];
    int required_operands;
    bool takes_files;   /* as its operands */
    bool needs_no_grid; /* and has no --grid, unless that is one of its own flags */
    flag flags[MOST_FLAGS];
    void (*print_details)(void); /* those that come from a table, or NULL */
    bool (*run)(const arguments *given);
} subcommand;

bool is_help_flag(const char *word);
/* Without parsing them, so that a mistake in them can be told in JSON too. */
bool mentions_json(char *const *words);
/* Gives the index of word, or refuses it as a `role`, naming the valid ones, and gives -1. */
int choose(const char *word, choice_names *names, const char *role);
/* Or refuses it by that name. */
bool read_count(const char *word, const char *name, int64_t least, int64_t most, int64_t *count);
/* Of the library's options, which come from their variables. */
bool option_is(const char *option, const char *value);
/* words follow the subcommand's name and end with NULL. */
bool parse_arguments(const subcommand *command, char *const *words, arguments *given);
void print_usage(const subcommand *command);
void print_help(const subcommand *command);

#endif
