/* The text of a profile. A sound one can be applied, and keeps its sections when another is added. */
#include "runtime/profile.h"
#include "heuristics/hardware/hardware.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static profile given, rewritten;

static void expect_fault(const profile *p)
{
    EXPECT(*p->fault && is_utf8(p->fault) && !strpbrk(p->fault, "\r\n\x1b"));
}

static void apply_section(const profile_section *section)
{
    tg_hardware card = *known_gpu_named("B200");
    memcpy(card.name, section->hardware.name, sizeof card.name);
    EXPECT(is_utf8(card.name));
    if (profile_correct(&given, &card, 1))
        EXPECT(!hardware_fault(&card));
    else
        expect_fault(&given);
}

static void add_section(void)
{
    tg_hardware added = *known_gpu_named("L4");
    added.measured.rates.fp32 = 2e13;
    FILE *stream = fmemopen(rewritten.text, sizeof rewritten.text, "w");
    EXPECT(stream);
    profile_print(stream, &given, &added, 1);
    rewritten.size = (size_t)ftell(stream);
    EXPECT(fclose(stream) == 0 && profile_parse(&rewritten));
    EXPECT(rewritten.count == given.count + !profile_find(&given, added.name));
    for (int i = 0; i < rewritten.count; i++) {
        const tg_hardware *found = &rewritten.sections[i].hardware;
        const profile_section *before = profile_find(&given, found->name);
        const bool is_added = strcmp(found->name, added.name) == 0;
        EXPECT(is_added || before);
        const tg_hardware *expected = is_added ? &added : &before->hardware;
        EXPECT(found->multiprocessors == expected->multiprocessors);
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): the same bits are meant */
        EXPECT(memcmp(&found->measured, &expected->measured, sizeof found->measured) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Half leaves room for the added section. */
    given.size = size < LARGEST_PROFILE / 2 ? size : LARGEST_PROFILE / 2;
    memcpy(given.text, data, given.size);
    *given.fault = '\0';
    if (!profile_parse(&given)) {
        expect_fault(&given);
        return 0;
    }
    for (int i = 0; i < given.count; i++)
        apply_section(&given.sections[i]);
    if (given.count < MOST_SECTIONS)
        add_section();
    return 0;
}
