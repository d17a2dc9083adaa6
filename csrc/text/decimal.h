/* Exact conversions between doubles and decimal text, whatever the locale. Readers look at nothing
 * from `end` on, and there is a line end before that. */
#ifndef PASSCODE_TEXT_DECIMAL_H
#define PASSCODE_TEXT_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "runtime/basics.h"

/* The nearest double to significand * 10^exponent, where the significand is what the characters
 * from `first` to `last` spell, less their point. `wrapped` is that number modulo 2^64. */
double decimal_round(const char *first, const char *last, uint64_t wrapped, int64_t exponent);

/* Writes a finite x as "%.17g" does in the C locale, in at most 24 bytes. Returns their end. */
char *decimal_write(double x, char *out);

static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

/* Appends a run of digits to *number, modulo 2^64, and returns its end. */
static inline const char *read_digits(const char *at, uint64_t *number) {
    uint64_t n = *number;
    for (; is_digit(*at); at++) n = 10 * n + (uint64_t)(*at - '0');
    *number = n;
    return at;
}

typedef struct {
    int count;
    uint64_t number;
} Digits;

INLINE bool has_words(const char *at, const char *end, int count) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && end - at >= 8 * count;
}

/* Those that a word of eight bytes starts with, which must be at least one. It has no branches, for
 * a processor cannot foresee their count. */
INLINE Digits leading_digits(const char *at) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t bytes;
    memcpy(&bytes, at, 8);
    bytes ^= '0' * ones;
    uint64_t others = (bytes | (bytes + (128 - 10) * ones)) & 128 * ones;
    int count = others ? __builtin_ctzll(others) / 8 : 8;
    bytes <<= 64 - 8 * count; /* which leaves zeros before the digits */
    bytes = (bytes * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    bytes = (bytes * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (Digits){count, (bytes * (UINT64_C(10000) << 32 | 1)) >> 32};
}

static const uint32_t TENS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};

/* As read_digits, for a run of any length. */
INLINE const char *read_run(const char *at, const char *end, uint64_t *number) {
    while (has_words(at, end, 1) && is_digit(*at)) {
        Digits digits = leading_digits(at);
        *number = *number * TENS[digits.count] + digits.number;
        at += digits.count;
        if (digits.count < 8) return at;
    }
    return read_digits(at, number);
}

/* Reads digits as a number, which stops growing once it is past any index or useful exponent.
 * Returns their end, or NULL if there are none. */
INLINE const char *read_count(const char *at, const char *end, int64_t *count) {
    uint64_t n = 0;
    const char *last = read_run(at, end, &n);
    if (last - at > 15) {
        while (*at == '0') at++;
        if (last - at > 15) n = UINT64_C(1) << 50;
    } else if (last == at) {
        return NULL;
    }
    *count = (int64_t)n;
    return last;
}

/* Reads [sign] digits [. digits] [e [sign] digits], rounded to nearest; too large a number
 * becomes infinite. Returns its end, or NULL if there is no such number. */
INLINE const char *decimal_read(const char *at, const char *end, double *x) {
    static const double tens[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    static const double signs[] = {1, -1}; /* a table, because a branch on it would be random */
    bool negative = *at == '-';
    const char *first = at + (negative | (*at == '+'));

    uint64_t significand = 0;
    const char *last = read_digits(first, &significand);
    int64_t n_digits = last - first, exponent = 0;
    if (*last == '.') {
        const char *fraction = last + 1;
        last = read_run(fraction, end, &significand);
        exponent = fraction - last;
        n_digits -= exponent;
    }
    if (n_digits == 0) return NULL;

    at = last;
    if (*at == 'e' || *at == 'E') {
        int64_t power;
        at = read_count(last + 1 + (last[1] == '-' || last[1] == '+'), end, &power);
        if (!at) return NULL;
        exponent += last[1] == '-' ? -power : power;
    }

    /* Both operands are exact here, so the one rounding is the division's. */
    bool is_short = n_digits <= 15 && -15 <= exponent && exponent <= 0;
    *x = signs[negative] * (is_short ? (double)(int64_t)significand / tens[-exponent]
                                     : decimal_round(first, last, significand, exponent));
    return at;
}

#endif
