/* digits.h: eight decimal digits at once, as the bytes of a word with the first one lowest. */
#ifndef TWILL_BASE_TEXT_DIGITS_H
#define TWILL_BASE_TEXT_DIGITS_H

#include <string.h>

#include "base/common.h"

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* A digit becomes its value, and any other byte something greater than 9. */
static inline uint64_t digits_load(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word ^ 0x3030303030303030;
}

/* The top bit of each byte that is no digit, and perhaps of bytes after the first such. */
static inline uint64_t digits_strangers(uint64_t word) {
    return (word | (word + 0x7676767676767676)) & 0x8080808080808080;
}

/* Neighbours are joined into pairs, then into fours, and then into one number. */
static inline uint32_t digits_value(uint64_t word) {
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (uint32_t)(word * 10000 + (word >> 32));
}

#endif
