#include "ops/registry/call.h"

#include <inttypes.h>

#include "base/text/text.h"

static size_t saved_bytes(const OpCall *call) {
    return sizeof(SavedCall) + call->count * sizeof(Array *) + call->attribute_bytes;
}

static void destroy_saved(Object *object) {
    SavedCall *saved = (SavedCall *)object;
    for (size_t i = 0; i < saved->call.count; i++)
        release(saved->in[i]);
    memory_free(saved, saved_bytes(&saved->call));
}

SavedCall *op_call_copy(const OpCall *call) {
    static const Class saved_class = {.destroy = destroy_saved};
    SavedCall *saved = object_new(&saved_class, saved_bytes(call));
    void *attributes = saved->in + call->count;
    for (size_t i = 0; i < call->count; i++)
        saved->in[i] = retain(call->in[i]);
    if (call->attribute_bytes)
        memcpy(attributes, call->attributes, call->attribute_bytes);
    saved->call = (OpCall){.op = call->op,
                           .in = saved->in,
                           .count = call->count,
                           .attributes = attributes,
                           .attribute_bytes = call->attribute_bytes};
    return temporary(saved);
}

bool op_call_equal(const OpCall *a, const OpCall *b) {
    if (a->op != b->op || a->count != b->count || a->attribute_bytes != b->attribute_bytes)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->in[i]->dtype != b->in[i]->dtype || !shape_equal(a->in[i]->shape, b->in[i]->shape))
            return false;
    return !a->attribute_bytes || memcmp(a->attributes, b->attributes, a->attribute_bytes) == 0;
}

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

uint64_t op_call_hash(const OpCall *call) {
    uint64_t hash = hash_bytes(0xcbf29ce484222325, call->op->name, strlen(call->op->name));
    for (size_t i = 0; i < call->count; i++) {
        const Array *x = call->in[i];
        hash = hash_bytes(hash, (uint8_t[]){x->dtype, (uint8_t)x->shape.rank}, 2);
        hash = hash_bytes(hash, x->shape.dim, (size_t)x->shape.rank * sizeof(Dim));
    }
    return hash_bytes(hash, call->attributes, call->attribute_bytes);
}

/* Printing */

typedef struct {
    Text *text;
    const char *next, *end; /* the bytes of the attributes that are yet to be printed */
} CallPrinter;

typedef union {
    int64_t integer;
    double number;
} AttributeField;

static AttributeField take_field(CallPrinter *printer) {
    AttributeField field;
    assert(printer->next + sizeof field <= printer->end);
    memcpy(&field, printer->next, sizeof field);
    printer->next += sizeof field;
    return field;
}

/* Puts a comma before any item but the first in its brackets. */
static void start_item(Text *text) {
    char last = text->bytes[text->length - 1];
    if (last != '(' && last != '[')
        text_append_string(text, ", ");
}

static void print_item(Text *text, int64_t integer) {
    start_item(text);
    text_printf(text, "%" PRId64, integer);
}

static void print_axes(Text *text, Axes axes) {
    text_append_byte(text, '[');
    for (; axes; axes &= axes - 1)
        print_item(text, __builtin_ctzll(axes));
    text_append_byte(text, ']');
}

static void print_rest(CallPrinter *printer) {
    text_append_byte(printer->text, '[');
    while (printer->next < printer->end)
        print_item(printer->text, take_field(printer).integer);
    text_append_byte(printer->text, ']');
}

/* type is what follows the attribute's name in the Op's declaration. */
static void print_attribute(CallPrinter *printer, Chars type) {
    Text *text = printer->text;
    if (chars_are(type, "...")) {
        print_rest(printer);
    } else if (chars_are(type, ": Axes")) {
        print_axes(text, (Axes)take_field(printer).integer);
    } else if (chars_are(type, ": DType")) {
        text_append_string(text, dtype_name((DType)take_field(printer).integer));
    } else if (chars_are(type, ": F64")) {
        text_printf(text, "%.17g", take_field(printer).number);
    } else {
        assert(type.length == 0);
        text_printf(text, "%" PRId64, take_field(printer).integer);
    }
}

const char *op_call_text(const OpCall *call) {
    Text *text = text_new();
    text_printf(text, "%s(", call->op->name);
    for (size_t i = 0; i < call->count; i++) {
        start_item(text);
        text_printf(text, "%s%s", dtype_name(call->in[i]->dtype), shape_text(call->in[i]->shape));
    }
    const char *bytes = call->attribute_bytes ? call->attributes : "";
    CallPrinter printer = {.text = text, .next = bytes, .end = bytes + call->attribute_bytes};
    for (const char *name = call->op->attributes; name && *name; name += strspn(name, ", ")) {
        const char *type = name + strcspn(name, ":.,"), *end = name + strcspn(name, ",");
        start_item(text);
        text_printf(text, "%.*s = ", (int)(type - name), name);
        print_attribute(&printer, chars_between(type, end));
        name = end;
    }
    assert(printer.next == printer.end);
    text_append_byte(text, ')');
    return text->bytes;
}
