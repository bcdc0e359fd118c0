/* bindings.h: declares a library's interface, from the rows of the file that BINDINGS names.
 *
 *     TYPE(name, type)      NUMBER(name, value)      CALL(result, name, (parameters))
 *
 * Each call becomes a pointer of that name, and `bound_functions` lists them for library_load().
 * The tests hold the same rows against the library's own header. */
#include "base/os/library.h"

#define TYPE(name, type) typedef type name;
#define NUMBER(name, value) enum { name = (value) };
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CALL(result, name, parameters) static result(*name) parameters;
#include BINDINGS
#undef TYPE
#undef NUMBER
#undef CALL

static const LibraryFunction bound_functions[] = {
#define TYPE(...)
#define NUMBER(...)
#define CALL(result, name, parameters) {#name, &(name)},
#include BINDINGS
};
