#include "tools/tegula/arguments.h"

#include "tools/tegula/failure.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    char text[512];
} word_list;

static void append_text(word_list *list, const char *text)
{
    size_t used = strlen(list->text);
    for (; *text && used + 1 < sizeof list->text; text++)
        list->text[used++] = *text;
    list->text[used] = '\0';
}

static void append(word_list *list, const char *separator, const char *word)
{
    if (*list->text)
        append_text(list, separator);
    append_text(list, word);
}

static word_list list_choices(choice_names *names, const char *separator)
{
    word_list list = {""};
    for (int i = 0; names(i); i++)
        append(&list, separator, names(i));
    return list;
}

static word_list describe_value(const flag *described)
{
    if (described->choices)
        return list_choices(described->choices, "|");
    word_list list = {""};
    if (described->placeholder)
        append(&list, "", described->placeholder);
    return list;
}

static const flag grid_flag = {"--grid", NULL, "PxQ", NULL,
                               "under mpirun, the ranks' rows and columns; by default near a square"};
static const flag json_flag = {"--json", NULL, NULL, NULL, "print the report, or the failure, as one JSON object"};

enum { COMMON_FLAGS = 2, MOST_FLAGS_IN_USAGE = 6, FORM_WIDTH = 21 };

static int count_own_flags(const subcommand *command)
{
    int count = 0;
    while (count < MOST_FLAGS - COMMON_FLAGS && command->flags[count].name)
        count++;
    return count;
}

static int count_flags(const subcommand *command)
{
    return count_own_flags(command) + COMMON_FLAGS - command->needs_no_grid;
}

static const flag *flag_at(const subcommand *command, int index)
{
    if (index < count_own_flags(command))
        return &command->flags[index];
    return index == count_flags(command) - 1 ? &json_flag : &grid_flag;
}

static word_list list_spellings(const flag *described)
{
    word_list list = {""};
    if (described->short_name)
        append(&list, ", ", described->short_name);
    append(&list, ", ", described->name);
    return list;
}

bool is_help_flag(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

bool mentions_json(char *const *words)
{
    while (*words && strcmp(*words, "--") != 0 && strcmp(*words, json_flag.name) != 0)
        words++;
    return *words && strcmp(*words, json_flag.name) == 0;
}

int choose(const char *word, choice_names *names, const char *role)
{
    for (int i = 0; names(i); i++)
        if (strcmp(word, names(i)) == 0)
            return i;
    word_list valid = list_choices(names, ", ");
    refuse("unknown %s '%s'; valid: %s", role, word, valid.text);
    return -1;
}

bool read_count(const char *word, const char *name, int64_t least, int64_t most, int64_t *count)
{
    char *end = NULL;
    errno = 0;
    *count = strtoimax(word, &end, 10);
    return (end > word && !*end && !errno && *count >= least && *count <= most) ||
           refuse("%s is '%s', but must be a whole number from %" PRId64 " to %" PRId64, name, word, least, most);
}

bool option_is(const char *option, const char *value)
{
    const char *held = tg_get(NULL, option);
    return held && strcmp(held, value) == 0;
}

static bool spells(const char *word, size_t length, const char *name)
{
    return name && strlen(name) == length && strncmp(word, name, length) == 0;
}

/* Gives the index of the flag that the first `length` characters of word spell, or refuses them and gives -1. */
static int find_flag(const subcommand *command, const char *word, size_t length)
{
    word_list valid = {""};
    for (int i = 0; i < count_flags(command); i++) {
        const flag *known = flag_at(command, i);
        if (spells(word, length, known->name) || spells(word, length, known->short_name))
            return i;
        word_list spellings = list_spellings(known);
        append(&valid, ", ", spellings.text);
    }
    append(&valid, ", ", "--help");
    refuse("unknown flag '%.*s' for %s; valid: %s", (int)length, word, command->name, valid.text);
    return -1;
}

/* Takes "--flag=value" or "--flag value", and leaves *words at the last word that it used. */
static bool parse_flag(const subcommand *command, char *const **words, arguments *given)
{
    const char *word = **words;
    size_t length = strcspn(word, "=");
    int index = find_flag(command, word, length);
    if (index < 0)
        return false;
    const flag *found = flag_at(command, index);
    if (!found->placeholder && !found->choices) {
        *(found == &json_flag ? &given->json : &given->values[index]) = word;
        return !word[length] || refuse("%s takes no value", found->name);
    }
    const char *value = word[length] ? word + length + 1 : *++*words;
    if (!value || !*value) {
        word_list expected = describe_value(found);
        return refuse("%.*s needs a value: %s", (int)length, word, expected.text);
    }
    *(found == &grid_flag ? &given->grid : &given->values[index]) = value;
    if (found->choices)
        given->choices[index] = choose(value, found->choices, found->name);
    return given->choices[index] >= 0;
}

bool parse_arguments(const subcommand *command, char *const *words, arguments *given)
{
    *given = (arguments){0};
    int operands = 0;
    for (bool flags_ended = false; *words; words++) {
        if (flags_ended || **words != '-' || (!command->takes_files && isdigit((unsigned char)(*words)[1]))) {
            if (operands == MOST_OPERANDS || !command->operands[operands])
                return refuse("unexpected argument '%s'; see 'tegula %s --help'", *words, command->name);
            if (!**words && command->takes_files)
                return refuse("the name of file %s is empty", command->operands[operands]);
            given->operands[operands++] = *words;
        } else if (strcmp(*words, "--") == 0) {
            flags_ended = true;
        } else if (is_help_flag(*words)) {
            given->wants_help = true;
            return true;
        } else if (!parse_flag(command, &words, given)) {
            return false;
        }
    }
    if (operands < command->required_operands)
        return refuse("%s needs the %s%s; see 'tegula %s --help'", command->name, command->takes_files ? "file " : "",
                      command->operands[operands], command->name);
    return true;
}

void print_usage(const subcommand *command)
{
    printf("tegula %s", command->name);
    for (int i = 0; i < MOST_OPERANDS && command->operands[i]; i++)
        printf(i < command->required_operands ? " %s" : " [%s]", command->operands[i]);
    if (count_flags(command) > MOST_FLAGS_IN_USAGE) {
        puts(" [FLAG...]");
        return;
    }
    for (int i = 0; i < count_flags(command); i++) {
        const flag *shown = flag_at(command, i);
        word_list value = describe_value(shown);
        printf(" [%s%s%s]", shown->short_name ? shown->short_name : shown->name, *value.text ? " " : "", value.text);
    }
    putchar('\n');
}

void print_help(const subcommand *command)
{
    fputs("Usage: ", stdout);
    print_usage(command);
    printf("\n%s\n%s\n", command->purpose, command->details);
    if (command->print_details)
        command->print_details();
    putchar('\n');
    for (int i = 0; i < count_flags(command); i++) {
        word_list form = list_spellings(flag_at(command, i)), value = describe_value(flag_at(command, i));
        append(&form, " ", value.text);
        const bool is_long = strlen(form.text) > FORM_WIDTH;
        if (is_long)
            printf("  %s\n", form.text);
        printf("  %-*s %s\n", FORM_WIDTH, is_long ? "" : form.text, flag_at(command, i)->purpose);
    }
}
