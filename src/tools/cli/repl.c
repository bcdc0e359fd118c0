/* twill repl */
#include <stdio.h>
#include <stdlib.h>

#include "base/interrupt.h"
#include "base/stack.h"
#include "base/text/diagnostic.h"
#include "base/text/suggest.h"
#include "base/text/unicode.h"
#include "tools/cli/commands.h"
#include "tools/cli/complete.h"
#include "tools/cli/ctrl_c.h"
#include "tools/cli/describe.h"
#include "tools/cli/version.h"
#include "vm/closure.h"
#include "vm/output.h"

static const char PROMPT[] = "twill> ", LATER_PROMPT[] = "   ...> ";
static const char *const commands[] = {":help", ":quit", ":shape", ":type", NULL};

static const char usage[] =
    "Type an expression to see its value, or any statement. An entry goes on while a bracket or a\n"
    "string is open.\n"
    "\n"
    "  :type EXPR    Say what kind of value it has, without running it.\n"
    "  :shape EXPR   Say its shape and any unit, without running it.\n"
    "  :help NAME    Describe a function, a builtin or a module, such as sum or nn.dense.\n"
    "  :help         Print this. `:help builtins` and `:help std` list the names.\n"
    "  :quit, :q     End the session, as Ctrl-D does.\n"
    "\n"
    "Tab completes a name, Up and Ctrl-R find earlier entries, and Ctrl-C stops a running one.\n";

/* Reading an entry */

/* What is open at the end of the text that has been scanned. */
typedef struct {
    size_t brackets;
    bool in_string, in_escape, in_comment;
} Openness;

static void scan(Openness *open, char byte) {
    if (open->in_comment) {
        open->in_comment = byte != '\n';
    } else if (open->in_string) {
        open->in_string = byte != '"' || open->in_escape;
        open->in_escape = byte == '\\' && !open->in_escape;
    } else {
        open->in_comment = byte == '#';
        open->in_string = byte == '"';
        open->brackets += byte == '(' || byte == '[' || byte == '{';
        open->brackets -= open->brackets > 0 && (byte == ')' || byte == ']' || byte == '}');
    }
}

static bool is_closed(const Openness *open) {
    return open->brackets == 0 && !open->in_string;
}

static bool is_complete(Chars entry) {
    Openness open = {0};
    for (size_t i = 0; i < entry.length; i++)
        scan(&open, entry.bytes[i]);
    return is_closed(&open);
}

static void show_prompt(const char *prompt) {
    output_write(chars_of(prompt));
    output_flush();
}

/* Without editing. An entry that the input leaves open is given as it is, for the parser to say
 * what it lacks. */
static Text *read_plainly(void) {
    Text *entry = text_new();
    Openness open = {0};
    show_prompt(PROMPT);
    for (int byte; entry->length <= MAX_ENTRY_BYTES && (byte = getchar()) != EOF;) {
        if (byte == '\n' && is_closed(&open))
            return entry;
        text_append_byte(entry, (char)byte);
        scan(&open, (char)byte);
        if (byte == '\n')
            show_prompt(LATER_PROMPT);
    }
    if (entry->length > 0)
        return entry;
    output_write(chars_of("\n"));
    return NULL;
}

static Completions complete(void *session, Chars before) {
    return complete_entry(session, commands, before);
}

static const char *history_path(void) {
    const char *home = getenv("HOME");
    return home && *home ? scratch_text("%s/.twill_history", home) : NULL;
}

/* Obeying it */

/* What the session has bound to the name comes before std's use of it. */
static void help_with(const Session *session, Chars name) {
    Value value = session_value(session, name);
    if (name.length == 0) {
        fputs(usage, stdout);
    } else if (value.kind == KIND_CLOSURE) {
        const Closure *closure = value.closure;
        describe_topic(declaration_topic(&closure->view->module->source, closure->function->node));
    } else if (value.kind == KIND_BUILTIN && value.native->builtin->doc) {
        describe_topic(builtin_topic(value.native->builtin));
    } else if (value.kind == KIND_RECORD && value.table->origin && value.table->origin->module &&
               find_topics(value.table->origin->module->source.name)) {
        describe_name(value.table->origin->module->source.name);
    } else if (!is_absent(value)) {
        printf("%.*s is %s\n", (int)name.length, name.bytes, value_description(value));
    } else {
        describe_name(str_c(str_new(name)));
    }
}

static void refuse_command(Chars command) {
    Suggestion suggestion = suggestion_for(command);
    for (const char *const *known = commands; *known; known++)
        suggestion_offer(&suggestion, chars_of(*known));
    const char *advice = suggestion_text(&suggestion);
    diagnose_error(NULL, NULL,
                   scratch_text("there is no command %s%s", quoted(command),
                                *advice ? advice : "; :help lists them"));
}

/* Returns whether the session goes on. */
static bool obey(Session *session, const Text *entry) {
    Chars words = unicode_trim(utf8_skip_mark(text_chars(entry)));
    if (words.length == 0)
        return true;
    if (words.bytes[0] != ':') {
        session_run(session, text_chars(entry));
        return true;
    }
    Chars command = {words.bytes, min_size(strcspn(words.bytes, " \t\r\n"), words.length)};
    Chars rest = unicode_trim(chars_between(chars_end(command), chars_end(words)));
    if (chars_are(command, ":quit") || chars_are(command, ":q"))
        return false;
    if (chars_are(command, ":help"))
        help_with(session, rest);
    else if (chars_are(command, ":type"))
        session_ask(session, ASK_TYPE, rest);
    else if (chars_are(command, ":shape"))
        session_ask(session, ASK_SHAPE, rest);
    else
        refuse_command(command);
    return true;
}

/* There is no telling where such an entry ends, so the session does. */
static bool refuse_length(int *status) {
    diagnose_error(
        NULL, NULL,
        scratch_text("an entry goes on past the limit of %d MiB", MAX_ENTRY_BYTES >> 20));
    *status = STATUS_FAULT;
    return false;
}

static void converse(void *status) {
    Session session = session_start();
    bool edits = editor_can_run();
    Editor editor = {.prompt = PROMPT,
                     .later_prompt = LATER_PROMPT,
                     .history = edits ? history_load(history_path()) : NULL,
                     .killed = text_new(),
                     .is_complete = is_complete,
                     .complete = complete,
                     .data = &session};
    printf("%s. Type :help for help, and :quit or Ctrl-D to leave.\n", version_text());
    Mark mark = temporaries_mark();
    for (bool goes_on = true; goes_on; temporaries_cut(mark)) {
        const Text *entry = edits ? editor_read(&editor) : read_plainly();
        interrupt_reset();
        goes_on = entry &&
                  (entry->length > MAX_ENTRY_BYTES ? refuse_length(status) : obey(&session, entry));
    }
    temporaries_cut(0);
    session_end(&session);
}

int command_repl(Words words) {
    if (words.count > 0)
        return usage_error("repl takes no arguments, but was given %s", words.items[0]);
    ctrl_c_interrupts();
    int status = STATUS_OK;
    run_on_large_stack(converse, &status);
    return status;
}
