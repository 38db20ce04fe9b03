#include "compat/memory.h"

#include "compat/dialect.h"

/* Less than this is not worth a measurement. */
static const double NEGLIGIBLE_BYTES = 4e6;

bool has_room_for(const request *r)
{
    double elements = 0;
    for (const operand *o = r->operands; o < r->operands + r->operand_count; o++)
        elements += dialect.copies_of_operands * (double)o->rows * (double)o->cols;
    const double order = (double)lesser(r->operands[0].rows, r->operands[0].cols);
    elements += dialect.families[r->entry->routine->family].squares * order * order;
    const double bytes = elements * (double)bytes_of(r->entry->type) / r->processes;
    return bytes < NEGLIGIBLE_BYTES || bytes <= (double)tegula.host_memory_left();
}
