#include "runtime/region.h"

#include "runtime/types.h"

bool region_is_empty(region a)
{
    const int64_t lowest = a.begin[COLS] - (a.end[ROWS] - 1), highest = (a.end[COLS] - 1) - a.begin[ROWS];
    return a.begin[ROWS] >= a.end[ROWS] || a.begin[COLS] >= a.end[COLS] ||
           max64(a.begin[DIAGONALS], lowest) > min64(a.end[DIAGONALS] - 1, highest);
}

bool regions_meet(const region *a, const region *b)
{
    region both;
    for (int x = 0; x < AXES; x++) {
        both.begin[x] = max64(a->begin[x], b->begin[x]);
        both.end[x] = min64(a->end[x], b->end[x]);
        if (both.begin[x] >= both.end[x])
            return false;
    }
    return !region_is_empty(both);
}

region region_moved(region a, int64_t rows, int64_t cols)
{
    const int64_t by[AXES] = {rows, cols, cols - rows};
    for (int x = 0; x < AXES; x++) {
        a.begin[x] += by[x];
        a.end[x] += by[x];
    }
    return a;
}

int region_subtract(region a, region b, region remainders[MOST_REMAINDERS])
{
    int count = 0;
    for (int x = 0; x < AXES; x++) {
        region before = a, after = a;
        before.end[x] = min64(a.end[x], b.begin[x]);
        after.begin[x] = max64(a.begin[x], b.end[x]);
        if (!region_is_empty(before))
            remainders[count++] = before;
        if (!region_is_empty(after))
            remainders[count++] = after;
        a.begin[x] = max64(a.begin[x], b.begin[x]);
        a.end[x] = min64(a.end[x], b.end[x]);
    }
    return count;
}
