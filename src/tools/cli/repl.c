/* twill repl: a line editor in front of a runtime, which it reaches only through twill.h. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text/diagnostic.h"
#include "base/text/suggest.h"
#include "base/text/unicode.h"
#include "tools/cli/commands.h"
#include "tools/cli/ctrl_c.h"
#include "tools/cli/version.h"
#include "tools/terminal/editor.h"
#include "twill.h"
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

static Chars chars_in(const twill_value *string) {
    return (Chars){twill_to_bytes(string), twill_length(string)};
}

static Completions complete_command(Chars typed) {
    Completions found = {.typed = typed.length,
                         .words = scratch(COUNT_OF(commands), sizeof(const char *))};
    for (const char *const *command = commands; *command; command++)
        if (chars_start_with(chars_of(*command), typed))
            found.words[found.count++] = *command;
    return found;
}

static Completions complete(void *twill, Chars before) {
    const char *text = scratch_text("%.*s", (int)before.length, before.bytes);
    if (text[0] == ':' && !strpbrk(text, " \n"))
        return complete_command(before);
    Completions found = {0};
    twill_value *list = twill_complete(twill, text, &found.typed);
    twill_value **words = scratch(twill_length(list), sizeof(twill_value *));
    found.count = twill_unpack(twill, list, NULL, words) ? twill_length(list) : 0;
    found.words = scratch(found.count, sizeof(const char *));
    for (size_t i = 0; i < found.count; i++) {
        Chars word = chars_in(words[i]);
        found.words[i] = scratch_text("%.*s", (int)word.length, word.bytes);
        twill_release(twill, words[i]);
    }
    twill_release(twill, list);
    return found;
}

static const char *history_path(void) {
    const char *home = getenv("HOME");
    return home && *home ? scratch_text("%s/.twill_history", home) : NULL;
}

/* Obeying it */

/* The string is NULL after a failure, which the runtime has shown. */
static void print_and_release(twill_runtime *twill, twill_value *string, const char *ending) {
    if (!string)
        return;
    output_write(chars_in(string));
    output_write(chars_of(ending));
    twill_release(twill, string);
}

static void run_entry(twill_runtime *twill, const Text *entry) {
    twill_value *value = twill_run(twill, NULL, entry->bytes, entry->length);
    if (!value && twill_exit_status(twill) >= 0)
        output_exit(twill_exit_status(twill));
    if (twill_kind_of(value) != TWILL_UNIT)
        print_and_release(twill, twill_show(twill, value), "\n");
    twill_release(twill, value);
}

static void answer(twill_runtime *twill, twill_question question, Chars subject) {
    const char *text = scratch_text("%.*s", (int)subject.length, subject.bytes);
    if (question == TWILL_ASK_HELP && subject.length == 0)
        fputs(usage, stdout);
    else
        print_and_release(twill, twill_ask(twill, question, text), "");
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
static bool obey(twill_runtime *twill, const Text *entry) {
    Chars words = unicode_trim(utf8_skip_mark(text_chars(entry)));
    if (words.length == 0)
        return true;
    if (words.bytes[0] != ':') {
        run_entry(twill, entry);
        return true;
    }
    Chars command = {words.bytes, min_size(strcspn(words.bytes, " \t\r\n"), words.length)};
    Chars rest = unicode_trim(chars_between(chars_end(command), chars_end(words)));
    if (chars_are(command, ":quit") || chars_are(command, ":q"))
        return false;
    if (chars_are(command, ":help"))
        answer(twill, TWILL_ASK_HELP, rest);
    else if (chars_are(command, ":type"))
        answer(twill, TWILL_ASK_TYPE, rest);
    else if (chars_are(command, ":shape"))
        answer(twill, TWILL_ASK_SHAPE, rest);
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

static int converse(twill_runtime *twill) {
    int status = STATUS_OK;
    bool edits = editor_can_run();
    Editor editor = {.prompt = PROMPT,
                     .later_prompt = LATER_PROMPT,
                     .history = edits ? history_load(history_path()) : NULL,
                     .killed = text_new(),
                     .is_complete = is_complete,
                     .complete = complete,
                     .data = twill};
    printf("%s. Type :help for help, and :quit or Ctrl-D to leave.\n", version_text());
    Mark mark = temporaries_mark();
    for (bool goes_on = true; goes_on; temporaries_cut(mark)) {
        const Text *entry = edits ? editor_read(&editor) : read_plainly();
        goes_on = entry &&
                  (entry->length > MAX_ENTRY_BYTES ? refuse_length(&status) : obey(twill, entry));
    }
    return status;
}

int command_repl(Words words) {
    if (words.count > 0)
        return usage_error("repl takes no arguments, but was given %s", words.items[0]);
    twill_runtime *twill = twill_open(&(twill_host){.skips_check = true, .prints_errors = true});
    if (*twill_error(twill))
        fail("cannot start a session: %s", twill_error(twill));
    ctrl_c_interrupts(twill);
    int status = converse(twill);
    ctrl_c_interrupts(NULL);
    twill_close(twill);
    return status;
}
