#include "codelets/blas/lt/choice.h"

#include "runtime/hash.h"

#include <pthread.h>
#include <stdlib.h>

enum { SETS = 2048, WAYS = 4 };

typedef struct {
    struct {
        lt_shape shape; /* zeroed while the way is empty */
        lt_choice choice;
    } ways[WAYS];
    unsigned kept;
} set;

struct lt_choices {
    pthread_mutex_t lock;
    set sets[SETS];
};

lt_choices *lt_choices_create(void)
{
    lt_choices *kept = calloc(1, sizeof *kept);
    if (kept)
        pthread_mutex_init(&kept->lock, NULL);
    return kept;
}

void lt_choices_free(lt_choices *kept)
{
    if (kept)
        pthread_mutex_destroy(&kept->lock);
    free(kept);
}

static set *set_for(lt_choices *kept, const lt_shape *shape)
{
    return &kept->sets[hash_of_words(shape, sizeof *shape) % SETS];
}

bool lt_choices_find(lt_choices *kept, const lt_shape *shape, lt_choice *found)
{
    const set *s = set_for(kept, shape);
    int way = 0;
    pthread_mutex_lock(&kept->lock);
    while (way < WAYS && memcmp(&s->ways[way].shape, shape, sizeof *shape) != 0)
        way++;
    if (way < WAYS)
        *found = s->ways[way].choice;
    pthread_mutex_unlock(&kept->lock);
    return way < WAYS;
}

void lt_choices_keep(lt_choices *kept, const lt_shape *shape, const lt_choice *choice)
{
    set *s = set_for(kept, shape);
    pthread_mutex_lock(&kept->lock);
    s->ways[s->kept % WAYS].shape = *shape;
    s->ways[s->kept++ % WAYS].choice = *choice;
    pthread_mutex_unlock(&kept->lock);
}
