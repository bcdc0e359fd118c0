#include "ops/products/subscripts.h"

#include <inttypes.h>

#include "base/error.h"

enum { UNSEEN = -1 };

/* One subscript as it is written. */
typedef struct {
    AxisLabels letters;
    int ellipsis_at; /* among the letters, or UNSEEN */
} Written;

Labels subscript_labels(const AxisLabels *subscript) {
    Labels labels = 0;
    for (int i = 0; i < subscript->rank; i++)
        labels |= label_bit(subscript->label[i]);
    return labels;
}

static void append_label(AxisLabels *subscript, int label) {
    shape_check_rank((size_t)subscript->rank + 1);
    subscript->label[subscript->rank++] = (uint8_t)label;
}

static const char *without_spaces(Chars spec) {
    char *text = scratch(spec.length + 1, 1), *end = text;
    for (size_t i = 0; i < spec.length; i++) {
        if (spec.bytes[i] == '\0')
            fail("a label is one of a to z, but the specification holds a NUL");
        if (spec.bytes[i] != ' ')
            *end++ = spec.bytes[i];
    }
    *end = '\0';
    return text;
}

static bool accept(const char **at, const char *token) {
    bool found = strncmp(*at, token, strlen(token)) == 0;
    *at += found ? strlen(token) : 0;
    return found;
}

/* subscript = { LETTER } [ "..." { LETTER } ] */
static Written read_subscript(const char **at) {
    Written written = {.ellipsis_at = UNSEEN};
    for (;;) {
        if (**at >= 'a' && **at <= 'z')
            append_label(&written.letters, *(*at)++ - 'a');
        else if (written.ellipsis_at == UNSEEN && accept(at, "..."))
            written.ellipsis_at = written.letters.rank;
        else
            return written;
    }
}

static _Noreturn void fail_unexpected(const char *rest) {
    fail("expected a label from a to z, found \"%s\"", rest);
}

static AxisLabels expand(const Written *written, int hidden_axes) {
    if (hidden_axes > LABELS - LETTERS)
        fail("`...` can stand for at most %d axes, not %d", LABELS - LETTERS, hidden_axes);
    AxisLabels subscript = {0};
    for (int i = 0; i <= written->letters.rank; i++) {
        for (int back = hidden_axes; i == written->ellipsis_at && back > 0; back--)
            append_label(&subscript, LETTERS + back - 1);
        if (i < written->letters.rank)
            append_label(&subscript, written->letters.label[i]);
    }
    return subscript;
}

static void note_size(Subscripts *all, int label, Dim size) {
    Dim *known = &all->size[label];
    bool stretches = label >= LETTERS;
    if (*known == UNSEEN || (stretches && *known == 1))
        *known = size;
    else if (*known != size && !stretches)
        fail("the label %c has the two lengths %" PRId64 " and %" PRId64, 'a' + label, *known,
             size);
    else if (*known != size && size != 1)
        fail("the lengths %" PRId64 " and %" PRId64 " under `...` do not broadcast", *known, size);
}

static AxisLabels fit_input(Subscripts *all, const Written *written, Shape shape, size_t operand) {
    int hidden_axes = shape.rank - written->letters.rank;
    if (hidden_axes < 0 || (hidden_axes > 0 && written->ellipsis_at == UNSEEN))
        fail("subscript %zu has %d labels, but its operand has the shape %s", operand + 1,
             written->letters.rank, shape_text(shape));
    AxisLabels subscript = expand(written, hidden_axes);
    for (int i = 0; i < shape.rank; i++)
        note_size(all, subscript.label[i], shape.dim[i]);
    return subscript;
}

/* Without an arrow: the axes under `...`, and then the letters that occur once. */
static Written implied_output(const Subscripts *all, size_t count) {
    size_t uses[LABELS] = {0};
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < all->inputs[i].rank; axis++)
            uses[all->inputs[i].label[axis]]++;
    Written written = {.ellipsis_at = 0};
    for (int label = 0; label < LETTERS; label++)
        if (uses[label] == 1)
            append_label(&written.letters, label);
    return written;
}

static AxisLabels fit_output(const Subscripts *all, const Written *written) {
    Labels seen = 0;
    for (int i = 0; i < written->letters.rank; i++) {
        int label = written->letters.label[i];
        if (all->size[label] == UNSEEN)
            fail("the output label %c occurs in no input", 'a' + label);
        if (seen & label_bit(label))
            fail("the output label %c is repeated", 'a' + label);
        seen |= label_bit(label);
    }
    int hidden_axes = 0;
    while (LETTERS + hidden_axes < LABELS && all->size[LETTERS + hidden_axes] != UNSEEN)
        hidden_axes++;
    if (hidden_axes > 0 && written->ellipsis_at == UNSEEN)
        fail("the output needs a `...` for the %d axes that it stands for in the inputs",
             hidden_axes);
    return expand(written, hidden_axes);
}

/* spec = subscript { "," subscript } [ "->" subscript ] */
Subscripts subscripts_read(Chars spec, Array *const *operands, size_t count) {
    Subscripts all = {.inputs = scratch(count, sizeof(AxisLabels))};
    for (int label = 0; label < LABELS; label++)
        all.size[label] = UNSEEN;
    const char *at = without_spaces(spec);
    size_t found = 0;
    do {
        Written written = read_subscript(&at);
        if (*at && *at != ',' && strncmp(at, "->", 2) != 0)
            fail_unexpected(at);
        if (found < count)
            all.inputs[found] = fit_input(&all, &written, operands[found]->shape, found);
        found++;
    } while (accept(&at, ","));
    if (found != count)
        fail("expected an operand for each of %zu subscripts, found %zu", found, count);

    Written output = accept(&at, "->") ? read_subscript(&at) : implied_output(&all, count);
    if (*at)
        fail_unexpected(at);
    all.output = fit_output(&all, &output);
    return all;
}
