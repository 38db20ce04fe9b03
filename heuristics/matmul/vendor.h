/* The kernels that cuBLASLt has for compute capability 9.0, which are the configurations with a variant. For a
 * row-major problem cuBLASLt runs the transposed one, so its tiles, clusters and order are the mirror images of ours.
 */
#ifndef HEURISTICS_MATMUL_VENDOR_H
#define HEURISTICS_MATMUL_VENDOR_H

#include "heuristics/matmul/candidates.h"
#include "heuristics/matmul/kernel.h"

/* False if the product has none that are listed one by one. */
bool offer_vendor_kernels(const product *p, candidate_sink *sink);
/* Those for 16 bits come in any tile that fits. 0 for other products. */
int vendor_variant_of_warpgroups(const product *p, bool has_m_in_warpgroups, int groups);

bool vendor_has_m_in_warpgroups(const product *p, int variant);
bool vendor_sums_in_last_block(int variant);
/* Makes the variant agree with the split and the order. */
void vendor_complete(const product *p, kernel *k, bool sums_in_last_block);

/* As in kernel.h. */
const char *describe_vendor_kernel(const product *p, kernel *k);
const char *vendor_launch_fault(const product *p, const kernel *k);

#endif
