#include "heuristics/matmul/precision.h"

#include "heuristics/matmul/arithmetic.h"

#include <string.h>

const char VALID_PRECISIONS[] =
    "DDD, SSS, SFS, ZZZ, CCC, CFC, HHH, HSH, HSS, TST, TSS, BII, BSS, BSB, QST, RSH, OSS and "
    "their like, or five letters for A, B, C, the sums and D, such as QRTST and OOHSO";

static const struct {
    const char *inputs, *sums, *results;
    unit unit;
} families[] = {
    {"D", "D", "D", UNIT_FP64},     {"Z", "Z", "Z", UNIT_FP64},    {"S", "S", "S", UNIT_FP32},
    {"C", "C", "C", UNIT_FP32},     {"S", "F", "S", UNIT_TF32},    {"C", "F", "C", UNIT_TF32},
    {"H", "HS", "HS", UNIT_FP16},   {"T", "S", "TS", UNIT_FP16},   {"QR", "HS", "QRHTS", UNIT_FP8},
    {"O", "S", "OQRHTS", UNIT_FP4}, {"B", "IS", "BIS", UNIT_INT8},
};

static double bytes_of(char letter)
{
    static const char letters[] = "OBQRHTSFICDZ";
    static const double bytes[] = {0.5, 1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 16};
    return bytes[strchr(letters, letter) - letters];
}

bool parse_precision(const char *letters, precision *parsed)
{
    const size_t length = letters ? strnlen(letters, 6) : 0;
    if (length != 3 && length != 5)
        return false;
    const bool is_long = length == 5;
    const char a = letters[0], b = letters[is_long], c = letters[2], sums = letters[length - 2],
               d = letters[length - 1];
    for (int i = 0; i < LENGTH(families); i++) {
        if (!strchr(families[i].inputs, a) || !strchr(families[i].inputs, b) || !strchr(families[i].sums, sums) ||
            !strchr(families[i].results, c) || !strchr(families[i].results, d))
            continue;
        const bool is_complex = a == 'C' || a == 'Z';
        *parsed = (precision){
            families[i].unit, is_complex, bytes_of(a), bytes_of(c), is_complex ? bytes_of(a) : bytes_of(sums),
            bytes_of(d)};
        return true;
    }
    return false;
}

const char *unit_name(unit u)
{
    static const char *const names[] = {"double", "float", "TF32", "half and bfloat16", "FP8", "FP4", "int8"};
    return names[u];
}

double unit_rate(const tg_rates *rates, unit u)
{
    const double all[] = {rates->fp64, rates->fp32, rates->tf32, rates->fp16, rates->fp8, rates->fp4, rates->int8};
    return all[u];
}
