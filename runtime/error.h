/* The calling thread's last error. */
#ifndef RUNTIME_ERROR_H
#define RUNTIME_ERROR_H

#include "tegula.h"

#include <stdarg.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { MESSAGE_SIZE = 1024 };

/* Makes "routine: reason" the last error, logs it and returns status. routine must be a static string. */
tg_status report(tg_status status, int64_t info, const char *routine, const char *reason, ...) PRINTF_LIKE(4);
tg_status vreport(tg_status status, int64_t info, const char *routine, const char *reason, va_list arguments);
/* What `refuse` is to a call, for a public function that makes none. The position and the reason must be literals. */
#define report_argument(status, routine, position, argument, ...) \
    report(status, -(position), routine, "argument " #position " (" #argument ") " __VA_ARGS__)
/* For the small allocations of the library's own book-keeping. */
tg_status report_no_memory(const char *routine);

#endif
