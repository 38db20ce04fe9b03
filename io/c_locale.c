#include "io/c_locale.h"

#include "runtime/error.h"

tg_status enter_c_locale(const char *routine, locale_t *previous)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return report(TG_OUT_OF_MEMORY, 0, routine, "cannot allocate the C locale");
    *previous = uselocale(c_locale);
    return TG_OK;
}

void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}
