/* twill.h: twill as a library. docs/embedding.md has an example.
 *
 * A runtime is one interpreter, with its own variables, heap and random numbers. One thread at a
 * time may use it, and any thread will do. Separate runtimes run at once.
 *
 * The host holds values by handles. Each handle that a function gives is new, belongs to its
 * runtime, and lasts until twill_release() or twill_close(). Arguments are only borrowed.
 *
 * A function that fails gives NULL or false, twill_error() says why, and the runtime goes on. A
 * function that is handed such a NULL fails too and keeps that message, so one test will do at
 * the end of a chain of calls. */
#ifndef TWILL_H
#define TWILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define TWILL_VERSION "3.0.0"

typedef struct twill_runtime twill_runtime;
typedef struct twill_value twill_value;

/* Runtimes */

typedef enum { TWILL_OUTPUT = 1, TWILL_ERRORS = 2 } twill_stream;

/* What a runtime asks of its host. Any member may be zero. The functions are called on the thread
 * that called twill, get `data`, and must not use that runtime but to interrupt it. */
typedef struct {
    void *data;

    /* Takes what programs print, and warnings. Without it they go to stdout and stderr. */
    void (*write)(void *data, twill_stream stream, const char *bytes, size_t length);

    /* Takes the charts that `plot` would otherwise print as text. */
    void (*show_chart)(void *data, const char *svg, size_t length);

    /* Takes each new state of the progress bar, as a line of text. */
    void (*show_progress)(void *data, const char *line, bool is_last);

    /* Is asked after twill_interrupt(). Unless it gives true, the program goes on. */
    bool (*confirm_interrupt)(void *data);

    bool skips_check;   /* source runs without being checked first */
    bool prints_errors; /* failures go to TWILL_ERRORS; twill_error() has only their cause */
} twill_host;

/* The host is copied, and may be NULL. It gives NULL if there is no memory. If a TWILL_ variable
 * of the environment is wrong, twill_error() says so at once, and all else fails. */
twill_runtime *twill_open(const twill_host *host);

/* Frees the runtime and all its handles. */
void twill_close(twill_runtime *twill);

/* The latest failure as the command line would show it, or "". It lasts until the next. */
const char *twill_error(const twill_runtime *twill);

/* The status, if that failure was the program's call of `exit`; or else -1. */
int twill_exit_status(const twill_runtime *twill);

/* Makes the code that is running fail. It is safe on any thread and in a signal handler. */
void twill_interrupt(twill_runtime *twill);

/* That of the library, which may be newer than this header. */
const char *twill_version(void);

/* Running code. All that a runtime runs shares one set of global variables. */

/* Checks a file and runs its top level. */
bool twill_load(twill_runtime *twill, const char *path);

/* The same for text, giving the value of its last statement. Messages use the name, if any. */
twill_value *twill_run(twill_runtime *twill, const char *name, const char *source, size_t length);

/* A global variable or a builtin, or a field of one, such as "nn.dense". A name such as
 * "std/builtins.grad" gives the builtin even if a variable hides it. */
twill_value *twill_get(twill_runtime *twill, const char *name);
bool twill_set(twill_runtime *twill, const char *name, const twill_value *value);

/* A record of the global variables as they are now. */
twill_value *twill_globals(twill_runtime *twill);

/* The last `named` of the arguments go by these names. */
twill_value *twill_call(twill_runtime *twill, const twill_value *function,
                        twill_value *const *arguments, size_t count, const char *const *names,
                        size_t named);

/* Values */

typedef enum {
    TWILL_UNIT,
    TWILL_BOOL,
    TWILL_NUMBER,
    TWILL_INTEGER,
    TWILL_STRING,
    TWILL_BYTES,
    TWILL_TENSOR,
    TWILL_LIST,
    TWILL_RECORD,
    TWILL_DICT,
    TWILL_CASE, /* of an enum, such as None or Ok(3) */
    TWILL_FUNCTION,
    TWILL_OTHER, /* a generator, say, which the host can only hand back */
} twill_kind;

twill_value *twill_unit(twill_runtime *twill);
twill_value *twill_bool(twill_runtime *twill, bool truth);
twill_value *twill_number(twill_runtime *twill, double number);
twill_value *twill_integer(twill_runtime *twill, int64_t integer);
twill_value *twill_string(twill_runtime *twill, const char *bytes, size_t length);
twill_value *twill_bytes(twill_runtime *twill, const char *bytes, size_t length);

/* A list, which takes no keys; a record or a dict; or a case, whose one key is its name and whose
 * one item is its payload or unit. A key is a string or a number. */
twill_value *twill_pack(twill_runtime *twill, twill_kind kind, twill_value *const *keys,
                        twill_value *const *items, size_t count);

/* The reverse. Each array has room for twill_length() handles, or is NULL if it is not wanted. */
bool twill_unpack(twill_runtime *twill, const twill_value *value, twill_value **keys,
                  twill_value **items);

/* A second handle on the same value. */
twill_value *twill_retain(twill_runtime *twill, const twill_value *value);

/* NULL is ignored. */
void twill_release(twill_runtime *twill, twill_value *value);

/* These cannot fail. NULL counts as unit, and the wrong kind gives 0, NaN or NULL. */
twill_kind twill_kind_of(const twill_value *value);
size_t twill_length(const twill_value *value);        /* in bytes, elements, or items to unpack */
double twill_to_number(const twill_value *value);     /* of a number or an integer */
int64_t twill_to_integer(const twill_value *value);   /* of an integer or a bool */
const char *twill_to_bytes(const twill_value *value); /* of a string too; no NUL ends them */

/* Tensors */

typedef enum {
    TWILL_F64,
    TWILL_F32,
    TWILL_F16,
    TWILL_BF16,
    TWILL_I64,
    TWILL_I32,
    TWILL_I8,
    TWILL_MASK, /* twill's bool: a byte that is 0 or 1 */
    TWILL_C128, /* complex: pairs of f64 */
    TWILL_C64,
} twill_dtype;

typedef struct {
    void *data;
    twill_dtype dtype;
    int rank;
    const int64_t *shape;
    const int64_t *strides; /* in bytes, of any sign; or NULL for packed and row-major */
} twill_tensor;

/* A tensor with a copy of the elements. */
twill_value *twill_copy_tensor(twill_runtime *twill, const twill_tensor *tensor);

/* A tensor that reads the host's elements where they lie, if they are packed and real. twill never
 * writes to them, and nor may the host until give_back(owner) has been called. That happens once,
 * whether this fails or not, when no handle or variable needs them. give_back may be NULL. */
twill_value *twill_lend_tensor(twill_runtime *twill, const twill_tensor *tensor,
                               void (*give_back)(void *owner), void *owner);

/* Makes the elements of a tensor or a number the host's own, packed, to read and write until the
 * handle is released, which is all that it is then good for. They are copied only if they are
 * complex, or if something else holds them too. */
bool twill_take_tensor(twill_runtime *twill, twill_value *value, twill_tensor *tensor);

/* For a prompt or a notebook. The results are strings. */

/* What `print` would show, with the middle of anything long left out. */
twill_value *twill_show(twill_runtime *twill, const twill_value *value);

/* A function's head and its comment, or "". */
twill_value *twill_documentation(twill_runtime *twill, const twill_value *function);

typedef enum { TWILL_ASK_HELP, TWILL_ASK_TYPE, TWILL_ASK_SHAPE } twill_question;

/* Describes a name, or gives the type or shape of an expression. Nothing is run. */
twill_value *twill_ask(twill_runtime *twill, twill_question question, const char *subject);

/* A sorted list of the words that could replace the last *typed bytes of the text. */
twill_value *twill_complete(twill_runtime *twill, const char *text, size_t *typed);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
