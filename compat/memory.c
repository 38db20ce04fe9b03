#include "compat/memory.h"

#include "compat/dialect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { LINE_SIZE = 128 };

/* Less than this is not worth reading two files for. */
static const double NEGLIGIBLE_BYTES = 4e6;

static double bytes_in(const char *path, const char *label, double otherwise)
{
    FILE *file = fopen(path, "re");
    double bytes = otherwise;
    for (char line[LINE_SIZE]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            bytes = 1024 * (double)strtoll(line + strlen(label), NULL, 10);
    if (file)
        fclose(file);
    return bytes;
}

/* The host's memory is this rank's share of the node, or of a control group. */
static double spare_bytes(void)
{
    const tg_device_info *host = NULL;
    if (tegula.device(0, &host))
        return 0;
    double spare = fmin((double)host->memory - bytes_in("/proc/self/status", "VmRSS:", 0),
                        bytes_in("/proc/meminfo", "MemAvailable:", INFINITY));
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        spare = fmin(spare, (double)addresses.rlim_cur - bytes_in("/proc/self/status", "VmSize:", 0));
    return spare;
}

bool has_room_for(const request *r)
{
    double elements = 0;
    for (const operand *o = r->operands; o < r->operands + r->operand_count; o++)
        elements += dialect.copies_of_operands * (double)o->rows * (double)o->cols;
    const double order = (double)lesser(r->operands[0].rows, r->operands[0].cols);
    elements += dialect.families[r->entry->routine->family].squares * order * order;
    const double bytes = elements * (double)bytes_of(r->entry->type) / r->processes;
    return bytes < NEGLIGIBLE_BYTES || bytes <= spare_bytes();
}
