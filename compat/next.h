#ifndef COMPAT_NEXT_H
#define COMPAT_NEXT_H

/* What the symbol would be without this library. Where there is none, the program ends, as the loader would end it. */
void *next_definition(const char *symbol);

#define AS_FUNCTION(variable, address) (__extension__(__typeof__(variable))(address))

#endif
