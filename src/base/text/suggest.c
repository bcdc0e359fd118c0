#include "base/text/suggest.h"

#include <ctype.h>

enum { LONGEST_NAME = 48 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. Letter case is free. */
static size_t edit_distance(Chars a, Chars b) {
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t least = min_size(cost[i - 1][j], cost[i][j - 1]) + 1;
            least =
                min_size(least, cost[i - 1][j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]));
            if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] &&
                a.bytes[i - 2] == b.bytes[j - 1])
                least = min_size(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[a.length][b.length];
}

Suggestion suggestion_for(Chars written) {
    return (Suggestion){.written = written, .edits = min_size(written.length / 3, 3) + 1};
}

void suggestion_offer(Suggestion *suggestion, Chars candidate) {
    Chars written = suggestion->written;
    if (max_size(written.length, candidate.length) > LONGEST_NAME ||
        chars_equal(written, candidate))
        return;
    size_t edits = edit_distance(written, candidate);
    if (edits < suggestion->edits) {
        suggestion->edits = edits;
        suggestion->best = candidate;
    }
}

const char *suggestion_text(const Suggestion *suggestion) {
    Chars best = suggestion->best;
    return best.length ? scratch_text("; did you mean %.*s?", (int)best.length, best.bytes) : "";
}
