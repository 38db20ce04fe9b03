#include "heuristics/share.h"

range share_of_cores(int cores, turn rank)
{
    if (cores < rank.count)
        return (range){0, 0};
    const int first = rank.index * cores / rank.count;
    return (range){first, (rank.index + 1) * cores / rank.count - first};
}

int share_of_gpus(int gpus, turn rank, int devices[MOST_SHARED_GPUS], int *sharers)
{
    int count = 0;
    if (gpus == 0)
        return 0;
    for (int device = rank.index % gpus; device < gpus && count < MOST_SHARED_GPUS; device += rank.count)
        devices[count++] = device;
    *sharers = rank.count / gpus + (rank.index % gpus < rank.count % gpus);
    return count;
}
