/* The entries that a Matrix Market file lists, and what becomes of those that meet in one element. */
#ifndef IO_LISTING_H
#define IO_LISTING_H

#include "io/input.h"
#include "io/sparse_array.h"

typedef struct {
    int64_t row, col;
    double parts[2];
    bool is_mirror; /* of the entry that the file has */
} market_entry;

/* Either triangle may list an entry. If both do, nothing says whether to sum the two or to take one. */
typedef enum { MIRROR_IS_LISTED, SUM_OVERFLOWS } clash_kind;

/* Gives false if the sum overflows. */
bool add_entry(double *element, const market_entry *entry, int parts);
/* Fails the file, at its current line. */
bool refuse_clash(input_file *in, clash_kind kind, const market_entry *entry);

/* It grows with the entries that are there, whatever the size line announces. */
typedef struct {
    struct listed_entry *entries;
    int64_t count, room;
} listing;

/* Those that return bool give false once the file has failed. */
bool listing_append(listing *list, input_file *in, const market_entry *entry);
market_entry listing_entry(const listing *list, int64_t index, int64_t *line);
/* Sorts and sums the entries into an array that has its type and shape. The caller frees that, after a failure too. */
bool listing_compress(listing *list, input_file *in, sparse_array *array);
void listing_free(listing *list);

#endif
