#include "tests/fuzz/fuzz.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void fail_at(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\nThe last error: %s\n", file, line, condition, tg_last_error()->message);
    abort();
}

char *string_of(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    EXPECT(text);
    return text;
}

static bool decodes(const char *text, bool allows_controls)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    EXPECT(utf8);
    locale_t previous = uselocale(utf8);
    mbstate_t state = {0};
    bool is_valid = true;
    for (size_t left = strlen(text), used = 0; left > 0 && is_valid; left -= used, text += used) {
        wchar_t character;
        used = mbrtowc(&character, text, left, &state);
        is_valid = used <= left && character <= 0x10ffff && (allows_controls || !iswcntrl((wint_t)character));
        used = is_valid ? used : 0;
    }
    uselocale(previous);
    return is_valid;
}

bool is_utf8(const char *text)
{
    return decodes(text, true);
}

bool is_one_line(const char *text)
{
    return decodes(text, false);
}

void expect_refusal(tg_status status, const char *routine)
{
    const tg_error *error = tg_last_error();
    EXPECT(error->status == status);
    EXPECT(strncmp(error->message, routine, strlen(routine)) == 0 && strlen(error->message) > strlen(routine) + 2);
}
