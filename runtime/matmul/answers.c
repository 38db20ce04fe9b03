#include "runtime/matmul/answers.h"

#include "runtime/hash.h"
#include "runtime/types.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SETS = 256, WAYS = 4 };

typedef struct {
    int64_t sizes[4];
    int32_t choices[6];
    char precision[8];
} question;

typedef struct {
    question question;
    int count;
    tg_matmul_config configs[USUAL_RESULTS];
} answer;

typedef struct {
    pthread_mutex_t lock;
    answer *ways[WAYS];
    unsigned kept;
} set;

struct answers {
    set sets[SETS];
};

answers *answers_create(void)
{
    answers *a = calloc(1, sizeof *a);
    for (int i = 0; a && i < SETS; i++)
        pthread_mutex_init(&a->sets[i].lock, NULL);
    return a;
}

void answers_free(answers *a)
{
    for (int i = 0; a && i < SETS; i++) {
        pthread_mutex_destroy(&a->sets[i].lock);
        for (int way = 0; way < WAYS; way++)
            free(a->sets[i].ways[way]);
    }
    free(a);
}

static question question_of(const tg_matmul_problem *p, unsigned flags)
{
    question q = {
        {p->m, p->n, p->k, p->batch},
        {(int32_t)p->layout, (int32_t)p->beta, p->alignment_a, p->alignment_b, p->alignment_c, (int32_t)flags},
        ""};
    memcpy(q.precision, p->precision, strlen(p->precision));
    return q;
}

static set *set_for(answers *a, const question *q)
{
    return &a->sets[hash_of_words(q, sizeof *q) % SETS];
}

static const answer *find_in(const set *s, const question *q)
{
    for (int way = 0; way < WAYS; way++)
        if (s->ways[way] && memcmp(&s->ways[way]->question, q, sizeof *q) == 0)
            return s->ways[way];
    return NULL;
}

int answers_find(answers *a, const tg_matmul_problem *problem, unsigned flags, tg_matmul_config *configs, int room)
{
    const question q = question_of(problem, flags);
    set *s = set_for(a, &q);
    pthread_mutex_lock(&s->lock);
    const answer *found = find_in(s, &q);
    const int count = found ? (int)min64(found->count, room) : 0;
    if (found)
        memcpy(configs, found->configs, (size_t)count * sizeof *configs);
    pthread_mutex_unlock(&s->lock);
    return count;
}

void answers_keep(answers *a, const tg_matmul_problem *problem, unsigned flags, const ranked *results, int count)
{
    answer *made = malloc(sizeof *made);
    if (!made)
        return;
    *made = (answer){.question = question_of(problem, flags), .count = count};
    for (int i = 0; i < count; i++)
        made->configs[i] = results[i].kernel.config;
    set *s = set_for(a, &made->question);
    pthread_mutex_lock(&s->lock);
    answer *spare = made;
    if (!find_in(s, &made->question)) {
        spare = s->ways[s->kept % WAYS];
        s->ways[s->kept++ % WAYS] = made;
    }
    pthread_mutex_unlock(&s->lock);
    free(spare);
}
