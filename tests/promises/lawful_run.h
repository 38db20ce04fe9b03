/* One call of a routine from the table, among sentinels. */
#ifndef TESTS_PROMISES_LAWFUL_RUN_H
#define TESTS_PROMISES_LAWFUL_RUN_H

#include "scaling_laws.h"

typedef struct {
    const lawful_routine *routine;
    tg_type type;
    int64_t extents[EXTENT_COUNT];
} lawful_problem;

/* Zeros for elements that do not count, and no values for an operand that has none at that time. */
typedef struct {
    dense of[MOST_LAW_OPERANDS];
} operand_values;

typedef struct {
    tg_status refusal, statuses[MOST_LAW_OPERANDS];
    operand_values values;
} lawful_outcome;

#define FOR_EACH_OPERAND(problem, o, operand)                                                \
    for (int(o) = 0; (o) < MOST_LAW_OPERANDS && (problem)->routine->operands[o].name; (o)++) \
        for (const lawful_operand *(operand) = &(problem)->routine->operands[o]; (operand); (operand) = NULL)

tg_type type_of_operand(const lawful_problem *p, const lawful_operand *operand);
bool element_counts(const lawful_operand *operand, int64_t i, int64_t j);
/* Well conditioned, below 2 in magnitude, and multiples of `quantum`. */
operand_values tame_inputs(const lawful_problem *p, double quantum);
/* `what` describes the case. Nothing but the outputs may change. */
lawful_outcome run_lawfully(const lawful_problem *p, operand_values inputs, const char *what);

#endif
