/* "name=value", given to tg_set and as a variable of the environment. The two agree, and a value is kept whole. */
#include "runtime/options.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int id_of(const char *name)
{
    for (int id = 0; tg_option(id); id++)
        if (strcmp(tg_option(id)->name, name) == 0)
            return id;
    return -1;
}

/* Leaves the options as they are with that as the only variable. */
static tg_status start_with(const char *name, const char *value)
{
    char *entry = NULL;
    EXPECT(asprintf(&entry, "%s=%s", name, value) > 0);
    char **saved = environ, *entries[] = {entry, NULL};
    environ = entries;
    const tg_status status = options_freeze("start");
    environ = saved;
    free(entry);
    if (status)
        expect_refusal(TG_INVALID_ARGUMENT, "start");
    return status;
}

static void try_value(option_id id, const char *value)
{
    const tg_option_info *option = tg_option((int)id);
    const tg_status status = tg_set(NULL, option->name, value);
    if (status) {
        expect_refusal(TG_INVALID_ARGUMENT, "tg_set");
        EXPECT(strstr(tg_last_error()->message, option->values));
        EXPECT(!is_utf8(value) || is_utf8(tg_last_error()->message));
    } else {
        EXPECT(strcmp(tg_get(NULL, option->name), value) == 0);
    }
    EXPECT(tg_set(NULL, option->name, NULL) == TG_OK);

    /* An empty variable counts as unset. */
    EXPECT(start_with(option->variable, value) == (*value ? status : TG_OK));
    const int64_t number = option_number(NULL, id);
    EXPECT(number >= AUTO && number <= INT32_MAX);
    EXPECT(status || !*value || strcmp(tg_get(NULL, option->name), value) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *name = string_of(data, size), *equals = strchrnul(name, '=');
    const char *value = *equals ? equals + 1 : "";
    *equals = '\0';
    const int id = id_of(name);
    if (id >= 0) {
        try_value((option_id)id, value);
    } else {
        EXPECT(tg_set(NULL, name, value) == TG_INVALID_ARGUMENT && !tg_get(NULL, name));
        expect_refusal(TG_INVALID_ARGUMENT, "tg_get");
        EXPECT(!is_utf8(name) || is_utf8(tg_last_error()->message));
        start_with(name, value);
    }
    options_thaw();
    free(name);
    return 0;
}
