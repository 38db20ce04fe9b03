/* Cards by name, detected hardware, and what makes a description of it sound. */
#include "tests/support/suite_parts.h"

#include "heuristics/hardware/hardware.h"

#include <math.h>
#include <sched.h>
#include <string.h>

enum { CARDS = 24, RATES = 7 };

static double rate_at(tg_rates rates, int index)
{
    return (const double[RATES]){
        rates.fp64, rates.fp32, rates.tf32, rates.fp16, rates.fp8, rates.fp4, rates.int8}[index];
}

static void assert_sound(const tg_hardware *hardware)
{
    const char *fault = hardware_fault(hardware);
    ck_assert_msg(!fault, "%s", fault);
}

START_TEST(every_card_is_found_by_its_name)
{
    int checked = 0;
    for (int i = 0; i < CARDS; i++) {
        const tg_hardware *card = tg_known_gpu(i);
        describe("%s", card->name);
        char *small = scratch_text("%s", card->name);
        for (char *letter = small; *letter; letter++)
            *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
        const tg_hardware found = named_card(small);
        ck_assert_str_eq(found.name, card->name);
        assert_sound(&found);
        checked += card->is_checked;
    }
    ck_assert(!tg_known_gpu(CARDS) && !tg_known_gpu(-1));
    ck_assert(checked == 2 && named_card("H100_SXM").is_checked && named_card("H200_sxm").is_checked);
}
END_TEST

START_TEST(an_unknown_name_gets_the_valid_ones)
{
    tg_hardware card = {.major = 77};
    const char *const wrong[] = {"H100", "H100_SXM5", "", NULL};
    for (int w = 0; w < COUNT(wrong); w++) {
        assert_error(tg_hardware_named(wrong[w], &card), TG_INVALID_ARGUMENT, -1);
        for (int i = 0; i < CARDS; i++)
            assert_contains(tg_last_error()->message, tg_known_gpu(i)->name);
    }
    ck_assert_int_eq(card.major, 77);
    assert_error(tg_hardware_named("L4", NULL), TG_INVALID_ARGUMENT, -2);
}
END_TEST

/* By how much a card's units are cut down. H20's rate in double is a round figure, and no share of Hopper's. */
static double share_of_architecture(const char *name, int rate)
{
    static const struct {
        const char *names;
        double shares[RATES];
    } cut_down[] = {{" RTX_3090 RTX_4090 RTX_5080 RTX_5090 ", {1, 1, 0.5, 0.5, 0.5, 1, 1}},
                    {" L20 L40 ", {1, 1, 0.5, 0.5, 0.5, 1, 0.5}},
                    {" H20_SXM ", {1 / 39.5, 1, 0.25, 0.25, 0.25, 1, 0.25}}};
    for (int i = 0; i < COUNT(cut_down); i++)
        if (strstr(cut_down[i].names, scratch_text(" %s ", name)))
            return cut_down[i].shares[rate];
    return 1;
}

START_TEST(rates_agree_with_multiprocessors_and_clock)
{
    const tg_hardware *card = tg_known_gpu(_i);
    for (int rate = 0; rate < RATES; rate++) {
        describe("%s, rate %d", card->name, rate);
        const double expected = rate_at(rates_per_cycle(card->major, card->minor), rate) * card->multiprocessors *
                                card->clock * share_of_architecture(card->name, rate);
        const bool at_lower_clock = rate >= 2 && (card->major == 9 || card->major == 10);
        ck_assert_double_ge(rate_at(card->peak, rate), (at_lower_clock ? 0.86 : 0.98) * expected);
        ck_assert_double_le(rate_at(card->peak, rate), 1.03 * expected);
    }
}
END_TEST

START_TEST(a_card_is_completed_from_what_cuda_tells)
{
    static const struct {
        const char *name;
        int major, minor, multiprocessors;
        double megahertz, fp64, fp16, power;
        bool is_checked;
    } cases[] = {
        {"NVIDIA H100 80GB HBM3", 9, 0, 132, 1980, 66.9, 989.4, 700, true},
        {"NVIDIA H200", 9, 0, 132, 1980, 66.9, 989.4, 700, true},
        {"NVIDIA H200 NVL", 9, 0, 132, 1785, 60.3, 892, 700, false},
        {"NVIDIA H100 80GB HBM3 MIG 3g.40gb", 9, 0, 60, 1980, 30.4, 449.7, 318.2, false},
        {"NVIDIA H20", 9, 0, 78, 1980, 1, 148, 400, false},
        {"NVIDIA H20-3e", 9, 0, 78, 1980, 1, 148, 400, false},
        {"NVIDIA L4", 8, 9, 58, 2040, 0.47, 121, 72, false},
        {"NVIDIA L40", 8, 9, 142, 2490, 1.41, 181, 300, false},
        {"NVIDIA L40S", 8, 9, 142, 2520, 1.43, 362, 350, false},
        {"NVIDIA A100-SXM4-40GB", 8, 0, 108, 1410, 19.5, 312, 324, false},
        {"NVIDIA GeForce RTX 4080", 8, 9, 76, 2505, 0.76, 97.5, 228, false},
        {"Tesla V100-SXM2-32GB", 7, 0, 80, 1530, 7.83, 125.3, 240, false},
        {"Tesla T4", 7, 5, 40, 1590, 0.254, 65.1, 120, false},
        {"A later one that tells no clock", 14, 2, 100, 0, 0.6, 153.6, 300, false},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        describe("%s", cases[i].name);
        tg_hardware gpu = {.major = cases[i].major,
                           .minor = cases[i].minor,
                           .multiprocessors = cases[i].multiprocessors,
                           .clock = 1e6 * cases[i].megahertz,
                           .memory = 1 << 30,
                           .shared_memory = 1 << 16};
        (void)snprintf(gpu.name, sizeof gpu.name, "%s", cases[i].name);
        complete_gpu(&gpu);
        assert_sound(&gpu);
        ck_assert_double_eq_tol(gpu.peak.fp64 / 1e12 / cases[i].fp64, 1, 0.005);
        ck_assert_double_eq_tol(gpu.peak.fp16 / 1e12 / cases[i].fp16, 1, 0.005);
        ck_assert_double_eq_tol(gpu.power, cases[i].power, 0.1);
        ck_assert(gpu.is_checked == cases[i].is_checked);
    }
}
END_TEST

#define ASSERT_FAULT(change, word)                          \
    do {                                                    \
        tg_hardware h = named_card("H100_SXM");             \
        change;                                             \
        ck_assert_msg(hardware_fault(&h) != NULL, #change); \
        assert_contains(hardware_fault(&h), word);          \
    } while (0)

START_TEST(what_is_wrong_with_a_description_is_named)
{
    ASSERT_FAULT(memset(h.name, 'x', sizeof h.name), "name");
    ASSERT_FAULT(h.reserved[7] = 1, "reserved");
    ASSERT_FAULT(h.peak.reserved[0] = 1, "reserved");
    ASSERT_FAULT(h.measured.reserved[4] = NAN, "reserved");
    ASSERT_FAULT(h.measured.rates.reserved[4] = 1, "reserved");
    ASSERT_FAULT(h.multiprocessors = 0, "multiprocessors");
    ASSERT_FAULT(h.major = 0, "compute capability");
    ASSERT_FAULT(h.minor = -1, "compute capability");
    ASSERT_FAULT(h.clock = 1980, "clock");
    ASSERT_FAULT(h.peak.fp8 = NAN, "peak rates");
    ASSERT_FAULT(h.peak.int8 = -1e12, "peak rates");
    ASSERT_FAULT(h.peak.fp64 = 0, "fp64");
    ASSERT_FAULT(h.memory_bandwidth = INFINITY, "memory_bandwidth");
    ASSERT_FAULT(h.memory = 80, "memory");
    ASSERT_FAULT(h.l2_cache = -1, "l2_cache");
    ASSERT_FAULT(h.shared_memory = 0, "shared_memory");
    ASSERT_FAULT(h.power = NAN, "power");
    ASSERT_FAULT(h.measured.rates.fp32 = 1e-300, "measured rates");
    ASSERT_FAULT(h.measured.bus_bandwidth = -1, "measured bandwidths");
    ASSERT_FAULT(h.measured.task_seconds = 40, "task_seconds");
}
END_TEST

START_TEST(cores_are_those_of_the_mask)
{
    tg_hardware all, many, one;
    assert_ok(tg_hardware_of_cores(TG_ALL_CORES, &all));
    assert_ok(tg_hardware_of_cores(96, &many));
    cpu_set_t mask, narrow;
    ck_assert_int_eq(sched_getaffinity(0, sizeof mask, &mask), 0);
    CPU_ZERO(&narrow);
    CPU_SET(sched_getcpu(), &narrow);
    ck_assert_int_eq(sched_setaffinity(0, sizeof narrow, &narrow), 0);
    const tg_status status = tg_hardware_of_cores(TG_ALL_CORES, &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof mask, &mask), 0);
    assert_ok(status);

    assert_sound(&all);
    ck_assert(all.is_cpu && !all.is_checked && *all.name);
    ck_assert_int_le(all.multiprocessors, CPU_COUNT(&mask));
    ck_assert_int_eq(one.multiprocessors, 1);
    ck_assert_double_eq(many.peak.fp64, 96 * one.peak.fp64);
    ck_assert_double_eq(many.peak.fp32, 2 * many.peak.fp64);
    assert_error(tg_hardware_of_cores(-1, &all), TG_INVALID_ARGUMENT, -1);
    assert_error(tg_hardware_of_cores(1, NULL), TG_INVALID_ARGUMENT, -2);
}
END_TEST

START_TEST(detecting_starts_no_workers)
{
    stop_workers();
    tg_hardware hardware;
    assert_ok(tg_hardware_of_cores(TG_ALL_CORES, &hardware));
    (void)tg_hardware_of_gpu(TG_CURRENT_GPU, &hardware);
    assert_ok(tg_set(NULL, "streams", NULL));
}
END_TEST

START_TEST(without_a_gpu_the_message_says_so)
{
    CONTINUE_IN_FRESH_PROCESS(STRINGS("CUDA_VISIBLE_DEVICES="));
    tg_hardware gpu;
    assert_status(tg_hardware_of_gpu(TG_CURRENT_GPU, &gpu), TG_UNSUPPORTED);
#ifdef HAVE_CUDA
    assert_contains(tg_last_error()->message, "no GPU");
#else
    assert_contains(tg_last_error()->message, "without CUDA");
#endif
}
END_TEST

START_TEST(the_gpu_is_detected)
{
    SKIP_WITHOUT_GPU();
    tg_hardware gpu;
    assert_ok(tg_hardware_of_gpu(TG_CURRENT_GPU, &gpu));
    describe("%s", gpu.name);
    assert_sound(&gpu);
    assert_error(tg_hardware_of_gpu(1000, &gpu), TG_INVALID_ARGUMENT, -1);
    bool is_that_very_card = false;
    const tg_hardware *card = recognise_gpu(gpu.name, &is_that_very_card);
    if (!card || !is_that_very_card)
        SKIP("the GPU is not in the catalog");
    ck_assert(gpu.major == card->major && gpu.minor == card->minor && gpu.is_checked == card->is_checked);
    ck_assert_int_eq(gpu.multiprocessors, card->multiprocessors);
    ck_assert_int_eq(gpu.shared_memory, card->shared_memory);
    ck_assert_double_eq_tol((double)gpu.l2_cache / (double)card->l2_cache, 1, 0.05);
    ck_assert_double_eq_tol((double)gpu.memory / (double)card->memory, 1, 0.1);
    ck_assert_double_eq_tol(gpu.peak.fp64 / card->peak.fp64, 1, 0.1);
    ck_assert_double_eq_tol(gpu.memory_bandwidth / card->memory_bandwidth, 1, 0.05);
}
END_TEST

Suite *hardware_suite(void)
{
    Suite *suite = suite_create("hardware");
    add_test(suite, every_card_is_found_by_its_name);
    add_test(suite, an_unknown_name_gets_the_valid_ones);
    add_loop_test(suite, rates_agree_with_multiprocessors_and_clock, CARDS);
    add_test(suite, a_card_is_completed_from_what_cuda_tells);
    add_test(suite, what_is_wrong_with_a_description_is_named);
    add_test(suite, cores_are_those_of_the_mask);
    add_test(suite, detecting_starts_no_workers);
    add_test(suite, without_a_gpu_the_message_says_so);
    add_test(suite, the_gpu_is_detected);
    add_profile_tests(suite);
    return suite;
}
