/* case.h: the value of an enum: a name, and at most one payload. It never changes. */
#ifndef TWILL_VALUE_CASE_H
#define TWILL_VALUE_CASE_H

#include "value/collector.h"
#include "value/str.h"

struct Case {
    Container container;
    Str *name;
    Value payload; /* or ABSENT */
};

Value case_value(Str *name, Value payload);

typedef enum { CASE_NONE, CASE_SOME, CASE_OK, CASE_ERR, STANDARD_CASES } StandardCase;

Str *standard_case_name(StandardCase which);

static inline Value none_value(void) {
    return case_value(standard_case_name(CASE_NONE), ABSENT);
}

static inline Value some_value(Value payload) {
    return case_value(standard_case_name(CASE_SOME), payload);
}

static inline Value ok_value(Value payload) {
    return case_value(standard_case_name(CASE_OK), payload);
}

static inline bool is_err(Value value) {
    return value.kind == KIND_CASE && chars_are(str_chars(value.variant->name), "Err");
}

/* An Err that holds the formatted message as a Str. */
Value err_value(const char *format, ...) PRINTF_LIKE(1, 2);

static inline bool is_none(Value value) {
    return value.kind == KIND_CASE && chars_are(str_chars(value.variant->name), "None");
}

#endif
