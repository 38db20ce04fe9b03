/* A name as a card's or a precision, and as a message shows it: escaped, and shortened. The first byte gives the room.
 */
#include "heuristics/hardware/hardware.h"
#include "heuristics/matmul/precision.h"
#include "runtime/printable.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LEAST_ROOM = 16 };

static void look_up(const char *name)
{
    const tg_hardware *card = known_gpu_named(name);
    EXPECT(!card || strcasecmp(card->name, name) == 0);
    bool is_that_very_card;
    card = recognise_gpu(name, &is_that_very_card);
    EXPECT(!card || !hardware_fault(card));
    precision parsed;
    EXPECT(!parse_precision(name, &parsed) || (parsed.input_bytes > 0 && parsed.d_bytes > 0));
}

static void unescape(char *line)
{
    char *out = line;
    while (*line) {
        if (*line != '\\') {
            *out++ = *line++;
        } else if (line[1] == '\\') {
            *out++ = '\\';
            line += 2;
        } else {
            EXPECT(line[1] == 'x' && strspn(line + 2, "0123456789abcdef") >= 2);
            *out++ = (char)strtol((char[]){line[2], line[3], '\0'}, NULL, 16);
            line += LONGEST_ESCAPE;
        }
    }
    *out = '\0';
}

static void escape(const char *name, size_t room)
{
    char *line = malloc(room);
    EXPECT(line && is_one_line(escape_line(line, room, name)));
    unescape(line);
    EXPECT(strncmp(line, name, strlen(line)) == 0);
    EXPECT(room <= LONGEST_ESCAPE * strlen(name) || strlen(line) == strlen(name));
    free(line);
}

static void shorten(const char *name, size_t room)
{
    char *text = malloc(room);
    EXPECT(text);
    format_shortened(text, room, "<%s>", name);
    const size_t length = strlen(text);
    EXPECT(text[0] == '<' && text[length - 1] == '>' && (!is_utf8(name) || is_utf8(text)));
    EXPECT(strlen(name) + 2 < room ? length == strlen(name) + 2 : strstr(text, "...") != NULL);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    char *name = string_of(data + 1, size - 1);
    look_up(name);
    escape(name, LONGEST_ESCAPE * strlen(name) + 1);
    escape(name, 1 + (size_t)*data);
    shorten(name, LEAST_ROOM + (size_t)*data);
    free(name);
    return 0;
}
