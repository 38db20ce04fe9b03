/* Calls a Fortran routine of any signature. */
#ifndef COMPAT_FORTRAN_H
#define COMPAT_FORTRAN_H

/* Room for the longest list of arguments, and for the hidden lengths of up to four letters after it. */
enum { MOST_WORDS = 25 };
#define LETTER_LENGTHS (void *)1, (void *)1, (void *)1, (void *)1

/* The caller removes the arguments on every ABI of Linux, so those past a routine's last do no harm. */
static inline void call_with_words(void *routine, const void *const w[MOST_WORDS])
{
#define FIVE const void *, const void *, const void *, const void *, const void *
#define FROM(i) w[i], w[(i) + 1], w[(i) + 2], w[(i) + 3], w[(i) + 4]
    (__extension__(void (*)(FIVE, FIVE, FIVE, FIVE, FIVE)) routine)(FROM(0), FROM(5), FROM(10), FROM(15), FROM(20));
#undef FIVE
#undef FROM
}

#endif
