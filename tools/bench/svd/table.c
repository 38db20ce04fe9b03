#include "tools/bench/svd/svd.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *step;
    double least_ratio;
} table[] = {{"gesvd:16384", 1.3},
             {"gesvd:8192", 1},
             {"gesvd-values:8192", 1},
             {"gesvd:1048576by256", 2},
             {"polar:16384", 1.3},
             {"newton-schulz:4096", 0.95},
             {"newton-schulz:16384by4096", 1.3},
             {"newton-schulz:65536by2048", 2},
             {"newton-schulz:4096by1024x96", 1.5}};

static const svd_contest *const contests[] = {&gesvd_contest, &gesvd_values_contest, &polar_contest,
                                              &newton_schulz_contest};

enum { ROWS = sizeof table / sizeof *table };

typedef struct {
    double times[SIDES][MOST_CONTEST_ROUNDS], errors[SIDES], workspace;
    int64_t tasks;
    int rounds;
} score;

static void take_turn(const svd_contest *with, side_id side, score *s)
{
    with->reset(side);
    gpu_peer.finish();
    const double start = seconds();
    with->run(side);
    gpu_peer.finish();
    s->times[side][s->rounds] = seconds() - start;
}

/* Fresh workers hold no memory from earlier rows. */
static void warm_up(const svd_contest *with, score *s)
{
    must(tg_finalize());
    require_gpu();
    s->tasks = -tasks_so_far();
    s->workspace = -gpu_peer.bytes_in_use();
    begin_watching(gpu_peer.bytes_in_use);
    take_turn(with, OURS, s);
    s->workspace += end_watching();
    s->tasks += tasks_so_far();
}

static score compete(const svd_contest *with)
{
    score s = {0};
    warm_up(with, &s);
    for (const double start = seconds(); needs_more_rounds(s.rounds, start, 1); s.rounds++) {
        take_turn(with, THEIRS, &s);
        s.errors[THEIRS] = worse(s.errors[THEIRS], with->error(THEIRS));
        take_turn(with, OURS, &s);
        s.errors[OURS] = worse(s.errors[OURS], with->error(OURS));
    }
    return s;
}

static const svd_contest *parse_step(const char *text, extents *size)
{
    const svd_contest *with = NULL;
    for (size_t i = 0; i < sizeof contests / sizeof(const svd_contest *); i++)
        with = selects(contests[i]->name, text) ? contests[i] : with;
    text = with ? strchr(text, ':') + 1 : "";
    size->m = size->n = parse_number(&text);
    if (strncmp(text, "by", 2) == 0 && (text += 2))
        size->n = parse_number(&text);
    size->count = *text == 'x' && with == &newton_schulz_contest && ++text ? parse_number(&text) : 1;
    if (*text || size->n < 16 || size->m < size->n || size->count == 0 || (with == &polar_contest && size->m > size->n))
        give_up("svd takes options, and rows such as gesvd:4096by512, polar:2048 or newton-schulz:1024x8");
    return with;
}

static bool run_row(const char *step)
{
    extents size;
    const svd_contest *with = parse_step(step, &size);
    const char *peer_name = with->open(size);
    score s = compete(with);
    const bool is_right = with->is_right(s.errors);
    with->close();
    const double ours = median(s.times[OURS], s.rounds), theirs = median(s.times[THEIRS], s.rounds);
    char target[32] = "";
    for (int i = 0; i < ROWS; i++)
        if (strcmp(table[i].step, step) == 0)
            snprintf(target, sizeof target, "%.2fx %s", table[i].least_ratio,
                     theirs / ours >= table[i].least_ratio ? "met" : "MISSED");
    printf("| %s | %s | %.3f | %.3f | %.2fx | %s | %" PRId64 " | %.2f m n | %.0e | %.0e%s |\n", step, peer_name,
           1e3 * theirs, 1e3 * ours, theirs / ours, target, s.tasks,
           s.workspace / with->element_bytes / size.m / size.n / size.count, s.errors[THEIRS], s.errors[OURS],
           is_right ? "" : " WRONG");
    fflush(stdout);
    return is_right;
}

static bool run_rows_named(const char *name)
{
    bool are_right = true, is_known = false;
    for (int i = 0; i < ROWS; i++) {
        if (name && !selects(name, table[i].step))
            continue;
        is_known = true;
        are_right &= run_row(table[i].step);
    }
    return is_known ? are_right : run_row(name);
}

int run_svd(char **arguments)
{
    bool are_right = true, has_rows = false;
    require_gpu();
    puts("| Work | Peer | Peer, ms | Ours, ms | Ratio | Target | Tasks | Workspace | Peer's error | Ours |\n"
         "|---|---|--:|--:|--:|---|--:|--:|--:|--:|");
    for (; *arguments; arguments++) {
        char name[OPTION_NAME_SIZE];
        const char *value = split_option(*arguments, name);
        if (value)
            set_option(name, value);
        else
            are_right &= run_rows_named(*arguments);
        has_rows |= !value;
    }
    are_right &= has_rows || run_rows_named(NULL);
    const tg_device_info *gpu = NULL;
    must(tg_device(1, &gpu));
    printf("\n%s\n", gpu ? gpu->name : "");
    return !are_right;
}
