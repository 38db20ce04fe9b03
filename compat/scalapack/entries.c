/* The symbols of libtegula-scalapack. */
#include "compat/entry.h"
#include "compat/routines.h"

#define SYMBOLS(letter, stem, mapping, type, count) \
    ENTRY(p##letter##stem##_, p##letter##stem, mapping, type, TG_INT32, count)

ALL_TYPES(gemm, 19)
ALL_TYPES(symm, 18)
COMPLEX(hemm, hemm, 18)
ALL_TYPES(syrk, 14)
COMPLEX(herk, herk, 14)
ALL_TYPES(syr2k, 18)
COMPLEX(her2k, her2k, 18)
ALL_TYPES(trmm, 15)
ALL_TYPES(trsm, 15)

ALL_TYPES(potrf, 7)
ALL_TYPES(potrs, 12)
ALL_TYPES(posv, 12)
ALL_TYPES(potri, 7)
ALL_TYPES(getrf, 8)
ALL_TYPES(getrs, 13)
ALL_TYPES(gesv, 12)
ALL_TYPES(getri, 11)

ALL_TYPES(geqrf, 10)
REAL(ormqr, ormqr, 17)
COMPLEX(unmqr, ormqr, 17)
REAL(orgqr, orgqr, 11)
COMPLEX(ungqr, orgqr, 11)
ALL_TYPES(gels, 15)

REAL(syevd, syevd, 17)
COMPLEX(heevd, syevd, 19)
REAL(sygst, sygst, 13)
COMPLEX(hegst, sygst, 13)
REAL(gesvd, gesvd, 20)
COMPLEX(gesvd, gesvd, 21)
