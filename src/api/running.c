/* running.c: loading source, reaching its variables and calling its functions. */
#include <ctype.h>

#include "api/api.h"
#include "base/text/suggest.h"
#include "base/text/unicode.h"
#include "vm/call.h"
#include "vm/scope.h"

static Value load(twill_runtime *twill, const void *path) {
    session_load(&twill->session, path);
    return UNIT;
}

bool twill_load(twill_runtime *twill, const char *path) {
    return api_do(twill, load, path);
}

typedef struct {
    const char *name;
    Chars text;
} RunRequest;

static Value run_text(twill_runtime *twill, const void *data) {
    const RunRequest *request = data;
    return session_run(&twill->session, request->name, request->text);
}

twill_value *twill_run(twill_runtime *twill, const char *name, const char *source, size_t length) {
    return api_make(twill, run_text, &(RunRequest){name, {length ? source : "", length}});
}

static Value get(twill_runtime *twill, const void *name) {
    Value value = session_value(&twill->session, chars_of(name));
    if (!is_absent(value))
        return value;
    Suggestion suggestion = suggestion_for(chars_of(name));
    const Scope *global = twill->session.machine->global;
    for (const Variable *each = global->first_bound; each; each = each->next_bound)
        suggestion_offer(&suggestion, str_chars(each->name));
    fail("nothing is named %s%s", quoted(chars_of(name)), suggestion_text(&suggestion));
}

twill_value *twill_get(twill_runtime *twill, const char *name) {
    return api_make(twill, get, name);
}

static bool is_identifier(Chars name) {
    for (size_t i = 0; i < name.length; i++)
        if (!isalnum((unsigned char)name.bytes[i]) && name.bytes[i] != '_')
            return false;
    return name.length > 0 && !isdigit((unsigned char)name.bytes[0]);
}

typedef struct {
    const char *name;
    const twill_value *value;
} SetRequest;

static Value set(twill_runtime *twill, const void *data) {
    const SetRequest *request = data;
    Value value = handle_value(twill, request->value);
    Chars name = chars_of(request->name);
    if (!is_identifier(name))
        fail("%s cannot be the name of a variable", quoted(name));
    Machine *machine = twill->session.machine;
    variable_bind(scope_variable(machine->global, machine_intern(machine, name)), value);
    return UNIT;
}

bool twill_set(twill_runtime *twill, const char *name, const twill_value *value) {
    return api_do(twill, set, &(SetRequest){name, value});
}

static Value globals(twill_runtime *twill, UNUSED const void *request) {
    return record_value(scope_snapshot(twill->session.machine->global));
}

twill_value *twill_globals(twill_runtime *twill) {
    return api_make(twill, globals, NULL);
}

typedef struct {
    const twill_value *function;
    twill_value *const *arguments;
    size_t count;
    const char *const *names;
    size_t named;
} HostCall;

static const Entry *named_arguments(const HostCall *request, const Value *values) {
    Entry *named = scratch(request->named, sizeof *named);
    for (size_t i = 0; i < request->named; i++)
        named[i] = (Entry){.key = str_from_c(request->names[i]), .value = values[i]};
    return named;
}

static Value call(twill_runtime *twill, const void *data) {
    const HostCall *request = data;
    Value function = handle_value(twill, request->function);
    if (request->named > request->count)
        fail("a call has more names than arguments");
    size_t positional = request->count - request->named;
    Value *values = scratch(request->count, sizeof *values);
    for (size_t i = 0; i < request->count; i++)
        values[i] = handle_value(twill, request->arguments[i]);
    const Entry *named = request->named ? named_arguments(request, values + positional) : NULL;
    session_prepare_call(&twill->session);
    return call_named(twill->session.machine, function, values, positional, named, request->named);
}

twill_value *twill_call(twill_runtime *twill, const twill_value *function,
                        twill_value *const *arguments, size_t count, const char *const *names,
                        size_t named) {
    HostCall request = {.function = function,
                        .arguments = arguments,
                        .count = count,
                        .names = names,
                        .named = named};
    return api_make(twill, call, &request);
}
