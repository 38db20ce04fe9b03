/* The symbols of libtegula-lapack. */
#include "compat/entry.h"
#include "compat/routines.h"

/* The plain name, the one for 64-bit integers, and both as the wheels of NumPy and SciPy prefix them. */
#define SYMBOLS(letter, stem, mapping, type, count)                              \
    ENTRY(letter##stem##_, letter##stem, mapping, type, TG_INT32, count)         \
    ENTRY(letter##stem##_64_, letter##stem, mapping, type, TG_INT64, count)      \
    ENTRY(scipy_##letter##stem##_, letter##stem, mapping, type, TG_INT32, count) \
    ENTRY(scipy_##letter##stem##_64_, letter##stem, mapping, type, TG_INT64, count)

ALL_TYPES(gemm, 13)
ALL_TYPES(symm, 12)
COMPLEX(hemm, hemm, 12)
ALL_TYPES(syrk, 10)
COMPLEX(herk, herk, 10)
ALL_TYPES(syr2k, 12)
COMPLEX(her2k, her2k, 12)
ALL_TYPES(trmm, 11)
ALL_TYPES(trsm, 11)

ALL_TYPES(potrf, 5)
ALL_TYPES(potrs, 8)
ALL_TYPES(posv, 8)
ALL_TYPES(potri, 5)
ALL_TYPES(getrf, 6)
ALL_TYPES(getrs, 9)
ALL_TYPES(gesv, 8)
ALL_TYPES(getri, 7)

ALL_TYPES(geqrf, 8)
REAL(ormqr, ormqr, 13)
COMPLEX(unmqr, ormqr, 13)
REAL(orgqr, orgqr, 9)
COMPLEX(ungqr, orgqr, 9)
ALL_TYPES(gels, 11)

REAL(syevd, syevd, 11)
COMPLEX(heevd, syevd, 13)
REAL(sygst, sygst, 8)
COMPLEX(hegst, sygst, 8)
REAL(sygvd, sygvd, 14)
COMPLEX(hegvd, sygvd, 16)
REAL(gesvd, gesvd, 14)
COMPLEX(gesvd, gesvd, 15)
REAL(gesdd, gesdd, 14)
COMPLEX(gesdd, gesdd, 15)
