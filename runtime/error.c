#include "runtime/error.h"

#include "runtime/log.h"
#include "runtime/options.h"
#include "runtime/printable.h"
#include "runtime/types.h"

static _Thread_local char last_message[MESSAGE_SIZE];
static _Thread_local tg_error last_error = {TG_OK, 0, "", "no call has failed on this thread"};

tg_status vreport(tg_status status, int64_t info, const char *routine, const char *reason, va_list arguments)
{
    /* An argument may point into the message that this one replaces. */
    char text[MESSAGE_SIZE - 64];
    vformat_shortened(text, sizeof text, reason, arguments);
    snprintf(last_message, sizeof last_message, "%s: %s", routine, text);
    last_error = (tg_error){status, info, routine, last_message};
    options_refresh();
    log_line(TG_LOG_ERRORS, "%s", last_message);
    return status;
}

tg_status report(tg_status status, int64_t info, const char *routine, const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    vreport(status, info, routine, reason, arguments);
    va_end(arguments);
    return status;
}

const tg_error *tg_last_error(void)
{
    return &last_error;
}

const char *tg_status_string(tg_status status)
{
    static const char *const strings[] = {[TG_OK] = "success",
                                          [TG_INVALID_ARGUMENT] = "invalid argument",
                                          [TG_UNSUPPORTED] = "unsupported",
                                          [TG_OUT_OF_MEMORY] = "out of memory",
                                          [TG_NOT_POSITIVE_DEFINITE] = "not positive definite",
                                          [TG_SINGULAR] = "singular",
                                          [TG_NOT_FINITE] = "not finite",
                                          [TG_NO_CONVERGENCE] = "no convergence",
                                          [TG_FILE_ERROR] = "file error",
                                          [TG_DEVICE_ERROR] = "device error",
                                          [TG_COMMUNICATION_ERROR] = "communication error"};
    return (unsigned)status < COUNT_OF(strings) ? strings[status] : "unknown status";
}

tg_status report_no_memory(const char *routine)
{
    return report(TG_OUT_OF_MEMORY, 0, routine, "the host is out of memory");
}
