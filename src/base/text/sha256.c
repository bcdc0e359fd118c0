#include "base/text/sha256.h"

enum { BLOCK_SIZE = 64, BLOCK_WORDS = 16, ROUNDS = 64, LENGTH_SIZE = 8 };

/* The first 32 bits of the fractions of the first primes' square roots, and of their cube roots. */
static const uint32_t initial_state[SHA256_WORDS] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t x, int places) {
    return x >> places | x << (32 - places);
}

static uint32_t big_endian_word(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* Word t of the message schedule, from the block or from the words before it. */
ALWAYS_INLINE uint32_t schedule_word(const uint8_t *block, const uint32_t *words, size_t t) {
    if (t < BLOCK_WORDS)
        return big_endian_word(block + t * sizeof *words);
    uint32_t far = words[t - 15], near = words[t - 2];
    return words[t - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + words[t - 7] +
           (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
}

static void absorb(uint32_t *state, const uint8_t *block) {
    uint32_t words[ROUNDS];
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    /* Unrolled, the variables pass along by renaming and not by moves. */
#pragma GCC unroll 64
    for (size_t t = 0; t < ROUNDS; t++) {
        words[t] = schedule_word(block, words, t);
        uint32_t choice = g ^ (e & (f ^ g)), majority = b ^ ((a ^ b) & (b ^ c));
        uint32_t mixed = h + round_constants[t] + words[t] + choice +
                         (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25));
        h = g;
        g = f;
        f = e;
        e = d + mixed;
        d = c;
        c = b;
        b = a;
        a = mixed + majority + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22));
    }
    const uint32_t result[SHA256_WORDS] = {a, b, c, d, e, f, g, h};
    for (size_t i = 0; i < SHA256_WORDS; i++)
        state[i] += result[i];
}

void sha256(Chars message, uint32_t digest[SHA256_WORDS]) {
    const uint8_t *bytes = (const uint8_t *)message.bytes;
    size_t left_over = message.length % BLOCK_SIZE, whole = message.length - left_over;
    memcpy(digest, initial_state, sizeof initial_state);
    for (size_t at = 0; at < whole; at += BLOCK_SIZE)
        absorb(digest, bytes + at);

    /* The padding is a one bit, zeros, and the message's length in bits. */
    uint8_t tail[2 * BLOCK_SIZE] = {0};
    memcpy(tail, bytes + whole, left_over);
    tail[left_over] = 0x80;
    size_t tail_size = round_up(left_over + 1 + LENGTH_SIZE, BLOCK_SIZE);
    uint64_t bits = (uint64_t)message.length * 8;
    for (size_t i = 0; i < LENGTH_SIZE; i++)
        tail[tail_size - 1 - i] = (uint8_t)(bits >> 8 * i);
    for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
        absorb(digest, tail + at);
}
