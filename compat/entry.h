/* An exported Fortran symbol, which takes its call or passes it on to the next library in line. */
#ifndef COMPAT_ENTRY_H
#define COMPAT_ENTRY_H

#include "compat/fortran.h"

#include <stdatomic.h>
#include <tegula.h>

#define EXPORTED __attribute__((visibility("default")))

/* A NESTED call comes from a task or a forked child. One is REPORTED once the next library has refused its arguments in
 * a query. */
typedef enum { TAKEN, TOO_SMALL, NESTED, DECLINED, REPORTED, OUTCOME_COUNT } outcome;

typedef struct entry {
    const char *symbol, *name;
    const struct routine *routine;
    tg_type type, integer_type;
    _Atomic(void *) next;
    _Atomic int64_t counts[OUTCOME_COUNT];
    atomic_bool is_listed;
    struct entry *listed_after;
} entry;

void enter(entry *e, void *const words[MOST_WORDS]);
void pass_on(entry *e, void *const words[MOST_WORDS]);

/* Fortran passes every argument by address, so only their number tells the routines apart. */
#define LIST_5(f) f(a0), f(a1), f(a2), f(a3), f(a4)
#define LIST_6(f) LIST_5(f), f(a5)
#define LIST_7(f) LIST_6(f), f(a6)
#define LIST_8(f) LIST_7(f), f(a7)
#define LIST_9(f) LIST_8(f), f(a8)
#define LIST_10(f) LIST_9(f), f(a9)
#define LIST_11(f) LIST_10(f), f(a10)
#define LIST_12(f) LIST_11(f), f(a11)
#define LIST_13(f) LIST_12(f), f(a12)
#define LIST_14(f) LIST_13(f), f(a13)
#define LIST_15(f) LIST_14(f), f(a14)
#define LIST_16(f) LIST_15(f), f(a15)
#define LIST_17(f) LIST_16(f), f(a16)
#define LIST_18(f) LIST_17(f), f(a17)
#define LIST_19(f) LIST_18(f), f(a18)
#define LIST_20(f) LIST_19(f), f(a19)
#define LIST_21(f) LIST_20(f), f(a20)
#define AS_DECLARED(word) void *word /* NOLINT(bugprone-macro-parentheses) */
#define AS_ARGUMENT(word) word

/* Callers in C often leave the hidden lengths out, so they are not read, but supplied anew. */
#define ENTRY(exported, fortran_name, mapping, element_type, integer, count)             \
    EXPORTED void exported(LIST_##count(AS_DECLARED));                                   \
    void exported(LIST_##count(AS_DECLARED))                                             \
    {                                                                                    \
        static entry e = {.symbol = #exported,                                           \
                          .name = #fortran_name,                                         \
                          .routine = &mapping##_routine,                                 \
                          .type = (element_type),                                        \
                          .integer_type = (integer)};                                    \
        enter(&e, (void *const[MOST_WORDS]){LIST_##count(AS_ARGUMENT), LETTER_LENGTHS}); \
    }

/* The includer defines SYMBOLS(letter, stem, mapping, type, count), for one routine in one type. */
#define REAL(stem, mapping, count)             \
    SYMBOLS(s, stem, mapping, TG_FLOAT, count) \
    SYMBOLS(d, stem, mapping, TG_DOUBLE, count)
#define COMPLEX(stem, mapping, count)                  \
    SYMBOLS(c, stem, mapping, TG_COMPLEX_FLOAT, count) \
    SYMBOLS(z, stem, mapping, TG_COMPLEX_DOUBLE, count)
#define ALL_TYPES(stem, count) \
    REAL(stem, stem, count)    \
    COMPLEX(stem, stem, count)

#endif
