/* Copies within a running job, wherever that is. */
#ifndef CODELETS_ELEMENTS_ASSIGN_H
#define CODELETS_ELEMENTS_ASSIGN_H

#include "codelets/elements/element.h"

void copy_operand(const job *j, operand source, operand target);

#endif
