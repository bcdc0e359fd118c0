/* prompt.c: what a prompt or a notebook asks of a runtime, without running anything. */
#include "api/api.h"
#include "api/complete.h"
#include "tools/help/describe.h"
#include "vm/closure.h"
#include "vm/print.h"

static Value string_of(const Text *text) {
    return str_value(str_new(text_chars(text)));
}

static Value show(twill_runtime *twill, const void *handle) {
    Text *text = text_new();
    text_append_abridged(text, handle_value(twill, handle));
    return string_of(text);
}

twill_value *twill_show(twill_runtime *twill, const twill_value *value) {
    return api_make(twill, show, value);
}

/* Of a function or a module of std; or NULL. */
static const Text *page_of(Value value) {
    if (value.kind == KIND_CLOSURE)
        return describe_topic(
            declaration_topic(&value.closure->view->module->source, value.closure->function->node));
    if (value.kind == KIND_BUILTIN && value.native->builtin->doc)
        return describe_topic(builtin_topic(value.native->builtin));
    if (value.kind == KIND_RECORD && value.table->origin && value.table->origin->module)
        return describe_name(value.table->origin->module->source.name);
    return NULL;
}

static Value document(twill_runtime *twill, const void *handle) {
    const Text *page = page_of(handle_value(twill, handle));
    return string_of(page ? page : text_new());
}

twill_value *twill_documentation(twill_runtime *twill, const twill_value *function) {
    return api_make(twill, document, function);
}

/* What the session has bound to the name comes before std's use of it. */
static const char *help_with(const Session *session, const char *name) {
    Value value = session_value(session, chars_of(name));
    const Text *page = is_absent(value) ? describe_name(name) : page_of(value);
    if (page)
        return page->bytes;
    if (is_absent(value))
        fail("%s", describe_unknown(name));
    return scratch_text("%s is %s\n", name, value_description(value));
}

typedef struct {
    twill_question question;
    const char *subject;
} AskRequest;

static Value ask(twill_runtime *twill, const void *data) {
    const AskRequest *request = data;
    if (request->question == TWILL_ASK_HELP)
        return str_value(str_from_c(help_with(&twill->session, request->subject)));
    Description known = session_describe(&twill->session, chars_of(request->subject));
    const char *words =
        request->question == TWILL_ASK_SHAPE && known.shape ? known.shape : known.type;
    return str_value(
        str_from_c(scratch_text("%s\n", words ? words : "not known without running it")));
}

twill_value *twill_ask(twill_runtime *twill, twill_question question, const char *subject) {
    return api_make(twill, ask, &(AskRequest){question, subject});
}

typedef struct {
    const char *text;
    size_t *typed;
} CompleteRequest;

static Value complete(twill_runtime *twill, const void *data) {
    const CompleteRequest *request = data;
    return list_value(complete_entry(&twill->session, chars_of(request->text), request->typed));
}

twill_value *twill_complete(twill_runtime *twill, const char *text, size_t *typed) {
    *typed = 0;
    return api_make(twill, complete, &(CompleteRequest){text, typed});
}
