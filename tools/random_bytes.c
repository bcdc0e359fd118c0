/* random_bytes.c: writes the upper 32 bits of uniform draws without end, for a battery of tests.
 *
 *     random_bytes positions | dieharder -g 200 -a
 *
 * The argument says what changes from one draw to the next: positions, seeds or streams. */
#include <stdio.h>
#include <string.h>

#include "kernel/draw.h"

enum { CHUNK = 4096 };

/* With a `counter`, which lies in the state, each draw is the first for another value of it. */
static void draw_chunk(double *draws, RandomState *state, uint64_t *counter) {
    if (!counter) {
        draw_values(draws, DRAW_UNIFORM, state, CHUNK);
        state->position += CHUNK;
        return;
    }
    for (size_t i = 0; i < CHUNK; i++, ++*counter)
        draw_values(&draws[i], DRAW_UNIFORM, state, 1);
}

int main(int argc, char **argv) {
    RandomState state = {.seed = DEFAULT_SEED};
    const char *mode = argc == 2 ? argv[1] : "";
    uint64_t *counter = NULL;
    if (strcmp(mode, "seeds") == 0) {
        counter = &state.seed;
    } else if (strcmp(mode, "streams") == 0) {
        counter = &state.stream;
    } else if (strcmp(mode, "positions") != 0) {
        fputs("usage: random_bytes positions|seeds|streams\n", stderr);
        return 2;
    }

    uint32_t words[CHUNK];
    do {
        double draws[CHUNK];
        draw_chunk(draws, &state, counter);
        for (size_t i = 0; i < CHUNK; i++)
            words[i] = (uint32_t)(draws[i] * 0x1p32);
    } while (fwrite(words, sizeof words, 1, stdout) == 1);
    return 0;
}
