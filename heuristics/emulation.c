#include "heuristics/emulation.h"

#include <math.h>

enum { RUN_FACTOR = 6, LONGEST_RUN = 1024 };

/* Fitted on an H200. For each sum, a product reads and writes 8 bytes, some of them while it computes. */
static const double LAUNCH_SECONDS = 5e-6, BYTES_OF_A_PASS = 6, PLAIN_SHARE = 0.9;
/* For each element, a float and its parts; and a sum, and C twice. */
static const double BYTES_OF_A_SPLIT = 10, BYTES_OF_A_DELIVERY = 12, TERMS = 6;

int even_share(int64_t count, int most, int multiple)
{
    return (int)pieces_in(pieces_in(count, pieces_in(count, most)), multiple) * multiple;
}

emulated_block block_to_emulate(int64_t m, int64_t n, int64_t k)
{
    return (emulated_block){even_share(m, EMULATED_SIDE, PARTS_PADDING), even_share(n, EMULATED_SIDE, PARTS_PADDING),
                            even_share(k, EMULATED_DEPTH, PARTS_PADDING)};
}

/* The matrix units cut their sums off where float rounds them. So their error grows with the length of a sum, and
 * float's only with its root. Runs of this length, added up in float, keep it at float's. */
int emulated_run(int64_t k)
{
    return (int)fmin(fmax(RUN_FACTOR * sqrt((double)k), RUN_MULTIPLE), LONGEST_RUN) / RUN_MULTIPLE * RUN_MULTIPLE;
}

emulated_times time_emulation(const processor *p, int64_t m, int64_t n, int64_t k)
{
    const emulated_block block = block_to_emulate(m, n, k);
    const double area = (double)block.rows * block.cols, passes = 2 + (double)pieces_in(block.depth, emulated_run(k));
    const double bytes = BYTES_OF_A_SPLIT * (block.rows + block.cols) * block.depth + BYTES_OF_A_PASS * area * passes;
    const double of_panel = 2 * TERMS * area * block.depth / p->rates[IN_HALF] + bytes / p->bandwidth;
    const double panels = (double)pieces_in(k, block.depth),
                 blocks = (double)pieces_in(m, block.rows) * (double)pieces_in(n, block.cols);
    return (emulated_times){blocks * (panels * of_panel + BYTES_OF_A_DELIVERY * area / p->bandwidth),
                            blocks * panels * (2 + passes) * LAUNCH_SECONDS};
}

bool is_faster_emulated(const processor *p, int64_t m, int64_t n, int64_t k)
{
    const emulated_times times = time_emulation(p, m, n, k);
    const double flops = 2.0 * (double)m * (double)n * (double)k;
    return times.working + times.launching < flops / (PLAIN_SHARE * p->rates[IN_FLOAT]);
}
