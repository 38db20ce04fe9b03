/* The steps of a command line: rows and options. */
#include "tools/bench/bench.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *const placements[] = {
    [PINNED] = "pinned-", [STREAMED] = "streamed-", [PAGEABLE] = "pageable-", [HOST] = "host-"};
static const char *const arithmetics[] = {[IN_FLOAT] = "float-", [IN_COMPLEX] = "complex-"};

static int round_cap = INT_MAX;

void set_option(const char *name, const char *value)
{
    if (strcmp(name, "rounds") == 0) {
        round_cap = parse_number(&value);
        if (round_cap == 0 || *value)
            give_up("rounds is a number from 1");
        return;
    }
    if (strcmp(name, "tile") != 0)
        must(tg_finalize());
    must(tg_set(NULL, name, value));
}

int rounds_within_cap(int usual)
{
    return usual < round_cap ? usual : round_cap;
}

int parse_number(const char **text)
{
    char *end = NULL;
    const long number = strtol(*text, &end, 10);
    *text = end;
    return number > 0 && number <= 1 << 24 ? (int)number : 0;
}

bool skip_prefix(const char **text, const char *prefix)
{
    const bool is_there = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

/* The factorizations and syevd of one square come in other types on the GPU, or in double in pageable memory. */
static bool has_its_variant(contest row)
{
    if (row.arithmetic == IN_DOUBLE && row.placement != PAGEABLE)
        return true;
    const bool is_placed = row.placement == (row.arithmetic == IN_DOUBLE ? PAGEABLE : DEVICE) ||
                           (row.placement == HOST && row.arithmetic == IN_COMPLEX && row.routine == SYEVD);
    return is_placed && row.m == row.n && row.count == 1 && (only_factors(row.routine) || row.routine == SYEVD);
}

static bool can_run(contest row)
{
    const bool has_shape = row.m == row.n || row.routine == GEQRF || (is_qr(row.routine) && row.m > row.n);
    /* Tegula is its own peer in one way at most, and not with a kept factor, which a restart would end. */
    const int own_peers = row.is_traced + is_pinned(row.placement);
    if (is_eigenproblem(row.routine) && (own_peers > 0 || row.count != 1))
        return false;
    return has_shape && has_its_variant(row) && smaller(row.m, row.n) >= SOLVED_COLUMNS && row.count > 0 &&
           own_peers <= !keeps_factor(row.routine);
}

bool parse_row(const char *text, contest *row)
{
    *row = (contest){.count = 1, .is_traced = skip_prefix(&text, "traced-")};
    for (placement p = PINNED; p <= HOST && row->placement == DEVICE; p++)
        row->placement = skip_prefix(&text, placements[p]) ? p : DEVICE;
    for (arithmetic in = IN_FLOAT; in <= IN_COMPLEX && row->arithmetic == IN_DOUBLE; in++)
        row->arithmetic = skip_prefix(&text, arithmetics[in]) ? in : IN_DOUBLE;
    const size_t length = strcspn(text, ":");
    while (row->routine < ROUTINE_COUNT &&
           (strlen(routines[row->routine].name) != length || strncmp(text, routines[row->routine].name, length) != 0))
        row->routine++;
    if (row->routine == ROUTINE_COUNT || !text[length])
        return false;
    text += length + 1;
    row->m = row->n = parse_number(&text);
    if (skip_prefix(&text, "by"))
        row->n = parse_number(&text);
    if (skip_prefix(&text, "x"))
        row->count = parse_number(&text);
    return !*text && can_run(*row);
}

bool selects(const char *step, const char *row)
{
    return strncmp(step, row, strlen(step)) == 0 && row[strlen(step)] == ':';
}

const char *split_option(const char *step, char name[OPTION_NAME_SIZE])
{
    const char *equals = strchr(step, '=');
    snprintf(name, OPTION_NAME_SIZE, "%.*s", (int)strcspn(step, "="), step);
    return equals ? equals + 1 : NULL;
}
