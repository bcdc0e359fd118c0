/* Holds the rows of the file BINDINGS against the library's own HEADER. It is only compiled. */
#include <stdint.h>

#include HEADER

#define TYPE(name, type) _Static_assert(__builtin_types_compatible_p(name, type), #name);
#define NUMBER(name, value) _Static_assert((name) == (value), #name);
#define CALL(result, name, parameters)                                                             \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
#include BINDINGS
