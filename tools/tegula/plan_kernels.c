#include "tools/tegula/plan_kernels.h"

#include "tools/tegula/failure.h"
#include "tools/tegula/report.h"

static const char *const split_names[] = {[TG_SPLIT_NONE] = "none",
                                          [TG_SPLIT_IN_PLACE] = "in-place",
                                          [TG_SPLIT_OUT_OF_PLACE] = "out-of-place",
                                          [TG_SPLIT_STREAM_K] = "stream-k",
                                          [TG_SPLIT_SEGMENT_K] = "segment-k"};

bool rank_kernels(const tg_hardware *hardware, tg_target target, const tg_matmul_problem *problem, unsigned flags,
                  ranking *ranked)
{
    tg_backend backend;
    tg_heuristics *engine = NULL;
    bool is_ranked = succeeded(tg_backend_of(target, &backend)) &&
                     succeeded(tg_heuristics_create(&engine, hardware, &backend)) &&
                     succeeded(tg_matmul_best(engine, problem, flags, ranked->configs, &ranked->count));
    for (int i = 0; is_ranked && i < ranked->count; i++)
        is_ranked = succeeded(tg_matmul_estimate(engine, problem, &ranked->configs[i], &ranked->estimates[i]));
    tg_heuristics_free(engine);
    return is_ranked;
}

static void report_extents(const char *name, int width, tg_extents e)
{
    char text[48];
    snprintf(text, sizeof text, "%dx%dx%d", e.m, e.n, e.k);
    say(" %-*s", width, text);
    json_open_list(name);
    json_integer(NULL, e.m);
    json_integer(NULL, e.n);
    json_integer(NULL, e.k);
    json_close();
}

static void report_config(const tg_matmul_config *c)
{
    const char *order = c->order == TG_DOWN_COLUMNS ? "columns" : "rows";
    char split[32], cluster[32];
    snprintf(split, sizeof split, c->split_k > 1 ? "%s %d" : "%s", split_names[c->split_kind], c->split_k);
    snprintf(cluster, sizeof cluster, "%dx%d", c->cluster_m, c->cluster_n);
    report_extents("block", 11, c->block);
    report_extents("warp", 11, c->warp);
    report_extents("instruction", 11, c->instruction);
    say(" %6d %-16s %2d %-7s %-7s", c->stages, split, c->swizzle, order, cluster);
    json_integer("stages", c->stages);
    json_integer("split_k", c->split_k);
    json_text("split_kind", split_names[c->split_kind]);
    json_integer("swizzle", c->swizzle);
    json_text("order", order);
    json_integer("cluster_m", c->cluster_m);
    json_integer("cluster_n", c->cluster_n);
    json_integer("variant", c->variant);
}

static void report_estimates(const tg_matmul_estimates *e, double flops)
{
    say(" %9.4g %8.4g %9.4g %9.4g %5.0f%% %9.3g\n", 1e3 * e->seconds, 1e-12 * flops / e->seconds,
        1e3 * e->compute_seconds, 1e3 * e->load_seconds, 100 * e->l2_hit_rate, e->energy);
#define NUMBER(member) json_number(#member, e->member)
#define INTEGER(member) json_integer(#member, e->member)
    NUMBER(seconds), NUMBER(compute_seconds), NUMBER(load_seconds), NUMBER(store_seconds), NUMBER(launch_seconds);
    NUMBER(memory_read), NUMBER(memory_written), NUMBER(l2_read), NUMBER(l2_far_read), NUMBER(l2_hit_rate);
    NUMBER(shared_read), NUMBER(shared_written), NUMBER(energy), NUMBER(energy_delay);
    INTEGER(blocks), INTEGER(concurrent_blocks), INTEGER(shared_memory), INTEGER(workspace);
}

void report_kernels(const tg_matmul_problem *problem, const ranking *ranked)
{
    const bool is_complex = *problem->precision == 'C' || *problem->precision == 'Z';
    const double flops =
        (is_complex ? 8 : 2) * (double)problem->m * (double)problem->n * (double)problem->k * (double)problem->batch;
    say("%4s %-11s %-11s %-11s %6s %-16s %-10s %-7s %9s %8s %9s %9s %6s %9s\n", "", "block", "warp", "instruction",
        "stages", "split-k", "swizzle", "cluster", "ms", "TFLOP/s", "compute", "load", "in L2", "joules");
    json_open_list("kernels");
    for (int i = 0; i < ranked->count; i++) {
        say("%4d", i + 1);
        json_open_object(NULL);
        report_config(&ranked->configs[i]);
        report_estimates(&ranked->estimates[i], flops);
        json_close();
    }
    json_close();
}
