/* Polynomials in a normal form: terms in graded lexicographic order, greatest first. */
#include "check/domain/size.h"

#include <inttypes.h>
#include <stdlib.h>

#include "check/domain/checker.h"
#include "check/domain/diagnostic.h"

enum { MAX_DEGREE = 3, MAX_TERMS = 6 };

/* Below this, the product of two coefficients cannot overflow. */
static const int64_t MAX_COEFFICIENT = INT32_MAX;

typedef struct {
    uint32_t serial; /* from 1 */
    bool is_count;
    int64_t least; /* of a count */
    int64_t width; /* of a window, or 0 */
    const char *name;
} SizeVariable;

typedef struct {
    int64_t coefficient;
    int degree;
    const SizeVariable *variables[MAX_DEGREE]; /* earliest first */
} Monomial;

typedef struct {
    int count; /* or TOO_LARGE */
    Monomial terms[MAX_TERMS];
} Polynomial;

enum { TOO_LARGE = -1 };

typedef struct SizeFormula {
    const struct SizeFormula *collision;
    AbstractCell cell;
    bool is_whole;
    Dim size;
    int count;
    Monomial terms[];
} SizeFormula;

/* Terms */

static int compare_variables(const Monomial *a, const Monomial *b) {
    if (a->degree != b->degree)
        return a->degree > b->degree ? -1 : 1;
    for (int i = 0; i < a->degree; i++)
        if (a->variables[i] != b->variables[i])
            return a->variables[i]->serial < b->variables[i]->serial ? -1 : 1;
    return 0;
}

static bool multiply_terms(const Monomial *a, const Monomial *b, Monomial *product) {
    *product = (Monomial){.coefficient = a->coefficient * b->coefficient};
    if (a->degree + b->degree > MAX_DEGREE)
        return false;
    for (int i = 0, j = 0; i < a->degree || j < b->degree;) {
        bool takes_a =
            j == b->degree || (i < a->degree && a->variables[i]->serial < b->variables[j]->serial);
        product->variables[product->degree++] = takes_a ? a->variables[i++] : b->variables[j++];
    }
    return true;
}

static bool divide_terms(const Monomial *a, const Monomial *b, Monomial *quotient) {
    *quotient = (Monomial){.coefficient = a->coefficient / b->coefficient};
    int cancelled = 0;
    for (int i = 0; i < a->degree; i++) {
        if (cancelled < b->degree && a->variables[i] == b->variables[cancelled])
            cancelled++;
        else
            quotient->variables[quotient->degree++] = a->variables[i];
    }
    return cancelled == b->degree && a->coefficient % b->coefficient == 0;
}

/* Polynomials */

static void add_term(Polynomial *sum, Monomial term) {
    if (sum->count == TOO_LARGE || term.coefficient == 0)
        return;
    int at = 0;
    while (at < sum->count && compare_variables(&sum->terms[at], &term) < 0)
        at++;
    Monomial *place = &sum->terms[at];
    if (at < sum->count && compare_variables(place, &term) == 0) {
        term.coefficient += place->coefficient;
        memmove(place, place + 1, (size_t)(--sum->count - at) * sizeof(Monomial));
    }
    if (sum->count == MAX_TERMS || llabs(term.coefficient) > MAX_COEFFICIENT) {
        sum->count = TOO_LARGE;
    } else if (term.coefficient != 0) {
        memmove(place + 1, place, (size_t)(sum->count++ - at) * sizeof(Monomial));
        *place = term;
    }
}

/* sum += factor * p */
static void add_multiple(Polynomial *sum, Monomial factor, const Polynomial *p) {
    if (p->count == TOO_LARGE)
        sum->count = TOO_LARGE;
    for (int i = 0; i < p->count; i++) {
        Monomial product;
        if (multiply_terms(&factor, &p->terms[i], &product))
            add_term(sum, product);
        else
            sum->count = TOO_LARGE;
    }
}

static Polynomial polynomial_of(const Checker *c, Dim size) {
    Polynomial p; /* the terms that are not in use are left as they are */
    p.count = size == OPEN ? TOO_LARGE : 0;
    if (is_formula(size)) {
        const SizeFormula *formula = c->sizes.formulas[OPEN - 1 - size];
        p.count = formula->count;
        memcpy(p.terms, formula->terms, (size_t)p.count * sizeof(Monomial));
    } else {
        add_term(&p, (Monomial){.coefficient = size});
    }
    return p;
}

static bool is_constant_polynomial(const Polynomial *p, int64_t *number) {
    *number = p->count == 1 ? p->terms[0].coefficient : 0;
    return p->count == 0 || (p->count == 1 && p->terms[0].degree == 0);
}

static bool is_whole_polynomial(const Polynomial *p) {
    for (int i = 0; i < p->count; i++)
        for (int k = 0; k < p->terms[i].degree; k++)
            if (!p->terms[i].variables[k]->is_count)
                return false;
    return p->count != TOO_LARGE;
}

/* Interning */

static const void *hash_key(const Polynomial *p) {
    uintptr_t hash = 0;
    for (const Monomial *term = p->terms; term < p->terms + p->count; term++) {
        hash = hash * 1000003 + (uintptr_t)term->coefficient;
        for (int i = 0; i < term->degree; i++)
            hash = hash * 1000003 + term->variables[i]->serial;
    }
    return (const void *)(hash << 1 | 1); // NOLINT(performance-no-int-to-ptr): never followed
}

static bool is_formula_of(const SizeFormula *formula, const Polynomial *p) {
    for (int i = 0; formula->count == p->count && i < p->count; i++)
        if (formula->terms[i].coefficient != p->terms[i].coefficient ||
            compare_variables(&formula->terms[i], &p->terms[i]) != 0)
            return false;
    return formula->count == p->count;
}

static SizeFormula *formula_new(Checker *c, const Polynomial *p) {
    SizeTable *table = &c->sizes;
    if (table->count == table->capacity) {
        table->capacity = max_size(2 * table->capacity, 64);
        SizeFormula **larger = NEW_ARRAY(c, SizeFormula *, table->capacity);
        for (size_t i = 0; i < table->count; i++)
            larger[i] = table->formulas[i];
        table->formulas = larger;
    }
    size_t bytes = (size_t)p->count * sizeof(Monomial);
    SizeFormula *formula = arena_alloc(&c->arena, sizeof(SizeFormula) + bytes);
    formula->size = OPEN - 1 - (Dim)table->count;
    formula->count = p->count;
    formula->is_whole = is_whole_polynomial(p);
    formula->cell.value = UNKNOWN;
    memcpy(formula->terms, p->terms, bytes);
    table->formulas[table->count++] = formula;
    return formula;
}

static Dim interned(Checker *c, const Polynomial *p) {
    int64_t number;
    if (p->count == TOO_LARGE)
        return OPEN;
    if (is_constant_polynomial(p, &number) && number >= 0)
        return number;
    const void *key = hash_key(p);
    const SizeFormula *first = lookup_get(&c->sizes.by_hash, key);
    for (const SizeFormula *each = first; each; each = each->collision)
        if (is_formula_of(each, p))
            return each->size;
    SizeFormula *formula = formula_new(c, p);
    formula->collision = first;
    lookup_set(&c->sizes.by_hash, &c->arena, key, formula);
    return formula->size;
}

/* Arithmetic */

Dim size_of_integer(Checker *c, int64_t number) {
    if (number >= 0 || number < -MAX_COEFFICIENT)
        return number >= 0 ? number : OPEN;
    return interned(c, &(Polynomial){.count = 1, .terms = {{.coefficient = number}}});
}

static Polynomial combination(const Checker *c, Dim a, int64_t sign, Dim b) {
    Polynomial sum = polynomial_of(c, a), other = polynomial_of(c, b);
    add_multiple(&sum, (Monomial){.coefficient = sign}, &other);
    return sum;
}

Dim size_sum(Checker *c, Dim a, Dim b) {
    Dim known;
    if (a >= 0 && b >= 0)
        return __builtin_add_overflow(a, b, &known) ? OPEN : known;
    if (a == OPEN || b == OPEN)
        return OPEN;
    Polynomial sum = combination(c, a, 1, b);
    return interned(c, &sum);
}

Dim size_difference(Checker *c, Dim a, Dim b) {
    if (a >= 0 && b >= 0)
        return size_of_integer(c, a - b);
    if (a == OPEN || b == OPEN)
        return OPEN;
    Polynomial difference = combination(c, a, -1, b);
    return interned(c, &difference);
}

Dim size_product(Checker *c, Dim a, Dim b) {
    Dim known;
    if (a == OPEN || b == OPEN || (a >= 0 && b >= 0))
        return a == OPEN || b == OPEN || __builtin_mul_overflow(a, b, &known) ? OPEN : known;
    Polynomial x = polynomial_of(c, a), y = polynomial_of(c, b);
    Polynomial product = {.count = x.count == TOO_LARGE ? TOO_LARGE : 0};
    for (int i = 0; i < x.count; i++)
        add_multiple(&product, x.terms[i], &y);
    return interned(c, &product);
}

/* Long division. Each step cancels the greatest term of what is left. */
Dim size_quotient(Checker *c, Dim a, Dim b) {
    if (a >= 0 && b > 0)
        return a % b == 0 ? a / b : OPEN;
    Polynomial left = polynomial_of(c, a), divisor = polynomial_of(c, b), quotient = {0};
    while (left.count > 0 && quotient.count != TOO_LARGE) {
        Monomial step;
        if (divisor.count < 1 || !divide_terms(&left.terms[0], &divisor.terms[0], &step))
            return OPEN;
        add_term(&quotient, step);
        step.coefficient *= -1;
        add_multiple(&left, step, &divisor);
    }
    return left.count == 0 && divisor.count > 0 ? interned(c, &quotient) : OPEN;
}

Dim size_of_shape(Checker *c, Shape shape) {
    Dim count = 1;
    for (int i = 0; i < shape.rank; i++)
        count = size_product(c, count, shape.dim[i]);
    return count;
}

/* Variables */

static Dim variable_new(Checker *c, SizeVariable described) {
    SizeVariable *variable = NEW(c, SizeVariable);
    *variable = described;
    variable->serial = ++c->sizes.variable_count;
    Monomial alone = {.coefficient = 1, .degree = 1, .variables = {variable}};
    return interned(c, &(Polynomial){.count = 1, .terms = {alone}});
}

Dim new_count(Checker *c, const char *name, int64_t least) {
    return variable_new(c, (SizeVariable){.is_count = true, .least = least, .name = name});
}

Dim new_number(Checker *c, const char *name) {
    return variable_new(c, (SizeVariable){.name = name});
}

Dim new_window_size(Checker *c, int64_t width) {
    const char *name = arena_copy(&c->arena, chars_of(size_text(c, width))).bytes;
    return variable_new(c, (SizeVariable){.is_count = true, .width = width, .name = name});
}

int64_t window_width(const Checker *c, Dim size) {
    Polynomial p = polynomial_of(c, is_formula(size) ? size : OPEN);
    bool is_variable = p.count == 1 && p.terms[0].degree == 1 && p.terms[0].coefficient == 1;
    return is_variable ? p.terms[0].variables[0]->width : 0;
}

AbstractCell *cell_of_formula(const Checker *c, Dim formula) {
    return &c->sizes.formulas[OPEN - 1 - formula]->cell;
}

/* n, m, k, p, q, and then n2 and so on. */
static const char *next_letter(Checker *c) {
    static const char letters[] = "nmkpq";
    size_t serial = c->sizes.letter_count++, round = serial / strlen(letters);
    const char *suffix = round ? scratch_text("%zu", round + 1) : "";
    const char *name = scratch_text("%c%s", letters[serial % strlen(letters)], suffix);
    return arena_copy(&c->arena, chars_of(name)).bytes;
}

Dim new_axis_size(Checker *c, const Node *at, int axis, int64_t least) {
    Span place = place_in_own_code(c, at);
    const char *key = place.source->text.bytes + place.range.begin;
    const char **names = lookup_get(&c->sizes.letters, key);
    if (!names) {
        names = NEW_ARRAY(c, const char *, MAX_RANK);
        lookup_set(&c->sizes.letters, &c->arena, key, names);
    }
    if (!names[axis])
        names[axis] = next_letter(c);
    return new_count(c, names[axis], least);
}

/* Questions */

bool size_is_integer(const Checker *c, Dim size, int64_t *number) {
    *number = size;
    if (!is_formula(size))
        return size != OPEN;
    Polynomial p = polynomial_of(c, size);
    return is_constant_polynomial(&p, number);
}

bool size_is_whole(const Checker *c, Dim size) {
    return is_formula(size) ? c->sizes.formulas[OPEN - 1 - size]->is_whole : size != OPEN;
}

/* A polynomial that grows with each of its variables is least where they are. */
static bool is_at_least(const Polynomial *p, int64_t bound) {
    double least = 0;
    for (int i = 0; i < p->count; i++) {
        const Monomial *term = &p->terms[i];
        double value = (double)term->coefficient;
        if (term->degree > 0 && value < 0)
            return false;
        for (int k = 0; k < term->degree; k++)
            value *= (double)term->variables[k]->least;
        least += value;
    }
    return is_whole_polynomial(p) && least >= (double)bound;
}

bool size_is_at_least(const Checker *c, Dim size, int64_t bound) {
    if (!is_formula(size))
        return size != OPEN && size >= bound;
    Polynomial p = polynomial_of(c, size);
    return is_at_least(&p, bound);
}

bool size_is_below(Checker *c, Dim a, Dim b) {
    if (a == OPEN || b == OPEN || (a >= 0 && b >= 0))
        return a >= 0 && a < b;
    Polynomial gap = combination(c, b, -1, a);
    return is_at_least(&gap, 1);
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? llabs(a) : common_divisor(b, a % b);
}

AffineSize size_as_affine(Checker *c, Dim size) {
    Polynomial p = polynomial_of(c, size);
    AffineSize affine = {.base = OPEN};
    if (p.count > 0 && p.terms[p.count - 1].degree == 0)
        affine.offset = p.terms[--p.count].coefficient;
    if (p.count < 1)
        return affine;
    for (int i = 0; i < p.count; i++)
        affine.scale = common_divisor(affine.scale, p.terms[i].coefficient);
    affine.scale *= p.terms[0].coefficient < 0 ? -1 : 1;
    for (int i = 0; i < p.count; i++)
        p.terms[i].coefficient /= affine.scale;
    affine.base = interned(c, &p);
    return affine;
}

/* One is the greater, or no whole number closes the gap, as between 2n and 3. */
bool sizes_differ(Checker *c, Dim a, Dim b) {
    if (a == b || a == OPEN || b == OPEN || (a >= 0 && b >= 0))
        return a != b && a != OPEN && b != OPEN;
    if (size_is_below(c, a, b) || size_is_below(c, b, a))
        return true;
    Dim width = window_width(c, a < b ? a : b), other = a < b ? b : a;
    if (width && other > width / 2)
        return other != width;
    AffineSize gap = size_as_affine(c, size_difference(c, a, b));
    return size_is_whole(c, gap.base) && gap.offset % gap.scale != 0;
}

/* Text */

static void append_term(Text *text, const Monomial *term) {
    bool is_negative = term->coefficient < 0;
    if (text->length > 0)
        text_append_string(text, is_negative ? " - " : " + ");
    else if (is_negative)
        text_append_byte(text, '-');
    bool has_number = term->degree == 0 || llabs(term->coefficient) != 1;
    if (has_number)
        text_printf(text, "%lld", llabs(term->coefficient));
    for (int i = 0; i < term->degree; i++) {
        const char *name = term->variables[i]->name;
        text_printf(text, "%s%s",
                    i > 0 || (has_number && (name[1] || term->variables[i]->width)) ? "*" : "",
                    name);
    }
}

const char *size_text(const Checker *c, Dim size) {
    if (!is_formula(size))
        return size == OPEN ? "_" : scratch_text("%" PRId64, size);
    Polynomial p = polynomial_of(c, size);
    Text *text = text_new();
    for (int sign = 1; sign >= -1; sign -= 2) /* 10 - n, and not -n + 10 */
        for (int i = 0; i < p.count; i++)
            if (p.terms[i].coefficient * sign > 0)
                append_term(text, &p.terms[i]);
    return text->bytes;
}
