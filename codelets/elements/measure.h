/* What can be found out about each column of a tile. */
#ifndef CODELETS_ELEMENTS_MEASURE_H
#define CODELETS_ELEMENTS_MEASURE_H

typedef enum {
    LARGEST,   /* magnitude */
    SUM,       /* of the magnitudes */
    EUCLIDEAN, /* length */
    TOTAL,     /* of the elements themselves */
    PRODUCTS   /* the total of its conjugates times another tile's elements */
} column_measure;

#endif
