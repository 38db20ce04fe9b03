/* A layer of attention on a graph, in which each node attends to its neighbours alone: Y = softmax(Q K^T / sqrt(d)) V,
 * where the scores exist only on the edges. Its dense and sparse calls form one graph of tasks, with one wait at the
 * end. Plain loops then check the result. */
#include <tegula.h>

#include <math.h>
#include <stdlib.h>

enum { NODES = 3000, FEATURES = 48, HEAD = 32, MOST_DEGREE = 16 };
enum { QUERY, KEY, VALUE, ROLES };

/* Node 0 is a hub, which attends to all. */
static int32_t offsets[NODES + 1], neighbours[NODES + NODES * MOST_DEGREE];
/* By rows, as a framework keeps them. */
static float features[NODES][FEATURES], weights[ROLES][FEATURES][HEAD], output[NODES][HEAD];
static float attention[NODES + NODES * MOST_DEGREE];

static void must(tg_status status)
{
    if (status != TG_OK) {
        fprintf(stderr, "%s\n", tg_last_error()->message);
        exit(EXIT_FAILURE);
    }
}

static int random_below(int limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)(state >> 33) % limit;
}

static float random_within(float bound)
{
    return bound * (float)(random_below(2001) - 1000) / 1000;
}

/* A node's edges go to itself and, by strides that add up to less than a round, to distinct others. */
static void make_input(void)
{
    for (int node = 0; node < NODES; node++) {
        offsets[node + 1] = offsets[node] + (node == 0 ? NODES : 1 + random_below(MOST_DEGREE));
        for (int edge = offsets[node], other = node; edge < offsets[node + 1]; edge++) {
            neighbours[edge] = other % NODES;
            other += node == 0 ? 1 : 1 + random_below(NODES / MOST_DEGREE);
        }
        for (int f = 0; f < FEATURES; f++)
            features[node][f] = random_within(1);
    }
    for (int role = 0; role < ROLES; role++)
        for (int f = 0; f < FEATURES; f++)
            for (int h = 0; h < HEAD; h++)
                weights[role][f][h] = random_within(0.5F);
}

static tg_matrix by_rows(int64_t rows, int64_t cols, void *data)
{
    tg_matrix transposed;
    must(tg_wrap(NULL, &transposed, TG_FLOAT, cols, rows, data, cols));
    return tg_transpose(transposed);
}

static void attend(void)
{
    const tg_pattern edges = {.format = TG_CSR,
                              .index_type = TG_INT32,
                              .entries = offsets[NODES],
                              .offsets = offsets,
                              .col_indices = neighbours};
    tg_matrix S, X = by_rows(NODES, FEATURES, features), Y = by_rows(NODES, HEAD, output), W[ROLES], projected[ROLES];
    must(tg_wrap_sparse(NULL, &S, TG_FLOAT, NODES, NODES, &edges, attention));
    for (int role = 0; role < ROLES; role++) {
        W[role] = by_rows(FEATURES, HEAD, weights[role]);
        must(tg_create(NULL, &projected[role], TG_FLOAT, NODES, HEAD));
        must(tg_gemm(NULL, 1, X, W[role], 0, projected[role]));
    }
    must(tg_sddmm(NULL, 1 / sqrt(HEAD), projected[QUERY], tg_transpose(projected[KEY]), 0, S));
    must(tg_softmax(NULL, S));
    must(tg_spmm(NULL, 1, S, projected[VALUE], 0, TG_NONE, Y));
    must(tg_sync(Y));

    /* Freeing wrapped memory hands it back. */
    for (int role = 0; role < ROLES; role++) {
        must(tg_free(&W[role]));
        tg_free(&projected[role]);
    }
    must(tg_free(&S));
    must(tg_free(&X));
    must(tg_free(&Y));
}

static double plain[ROLES][NODES][HEAD];

static void project_plainly(int role)
{
    for (int node = 0; node < NODES; node++)
        for (int f = 0; f < FEATURES; f++)
            for (int h = 0; h < HEAD; h++)
                plain[role][node][h] += (double)features[node][f] * (double)weights[role][f][h];
}

/* The sum of the errors in a node's output, which keeps a NaN. */
static double error_at(int node)
{
    double total = 0, mixed[HEAD] = {0}, error = 0;
    for (int edge = offsets[node]; edge < offsets[node + 1]; edge++) {
        double score = 0;
        for (int h = 0; h < HEAD; h++)
            score += plain[QUERY][node][h] * plain[KEY][neighbours[edge]][h];
        const double weight = exp(score / sqrt(HEAD));
        total += weight;
        for (int h = 0; h < HEAD; h++)
            mixed[h] += weight * plain[VALUE][neighbours[edge]][h];
    }
    for (int h = 0; h < HEAD; h++)
        error += fabs((double)output[node][h] - mixed[h] / total);
    return error;
}

int main(void)
{
    make_input();
    attend();
    must(tg_finalize());

    for (int role = 0; role < ROLES; role++)
        project_plainly(role);
    double worst = 0;
    for (int node = 0; node < NODES && !isnan(worst); node++) {
        const double error = error_at(node) / HEAD;
        worst = error <= worst ? worst : error;
    }
    printf("%d nodes, %d edges: a node's output differs from that of plain loops by at most %.1e\n", NODES,
           offsets[NODES], worst);
    return worst < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
