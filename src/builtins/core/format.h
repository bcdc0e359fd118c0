/* format.h: the work of the builtin `format`, for others that take a template. */
#ifndef TWILL_BUILTINS_CORE_FORMAT_H
#define TWILL_BUILTINS_CORE_FORMAT_H

#include "vm/builtin.h"

/* Fails unless the template has one field for each value. A temporary. */
Text *formatted(Chars template, const Value *values, size_t count);

#endif
