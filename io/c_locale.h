/* Files have decimal points and ASCII letter case, whatever locale the application has chosen. */
#ifndef IO_C_LOCALE_H
#define IO_C_LOCALE_H

#include "tegula.h"

#include <locale.h>

/* Puts only the calling thread in the C locale. On success, pass *previous to leave_c_locale. */
tg_status enter_c_locale(const char *routine, locale_t *previous);
void leave_c_locale(locale_t previous);

#endif
