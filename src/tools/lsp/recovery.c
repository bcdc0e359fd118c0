#include "tools/lsp/recovery.h"

#include "base/error.h"
#include "syntax/parse.h"

/* Each attempt parses the whole text, so a long text gets fewer attempts. */
enum { MOST_ROUNDS = 24, MOST_BYTES_PARSED = 16 << 20 };

/* Reading lines, without the lexer, which stops at the first error */

typedef struct {
    Chars text;     /* without its LF */
    Chars code;     /* without its comment, or the space at either end */
    bool in_string; /* at its end */
} SourceLine;

/* The end of the string that opens at `at`, or NULL if that lies past `end`. */
static const char *string_end(const char *at, const char *end) {
    for (at++; at < end; at += *at == '\\' ? 2 : 1)
        if (*at == '"')
            return at + 1;
    return NULL;
}

/* The byte after the one at `at`, or after the string that opens there. */
static const char *skip(const char *at, const char *end) {
    const char *next = *at == '"' ? string_end(at, end) : at + 1;
    return next ? next : end;
}

static bool is_one_of(char byte, const char *bytes) {
    return byte != '\0' && strchr(bytes, byte);
}

static SourceLine read_line(const char *begin, const char *limit) {
    const char *end = memchr(begin, '\n', (size_t)(limit - begin));
    end = end ? end : limit;
    SourceLine line = {.text = chars_between(begin, end), .code = {.bytes = begin}};
    for (const char *at = begin; at < end && *at != '#'; at = skip(at, end)) {
        line.in_string = *at == '"' && !string_end(at, end);
        if (!is_one_of(*at, " \t\r"))
            line.code = chars_between(line.code.length ? line.code.bytes : at, skip(at, end));
    }
    line.code.length -= line.in_string && end[-1] == '\r';
    return line;
}

bool is_in_code(Chars text, uint32_t offset) {
    const char *at = text.bytes + offset, *line_end = memrchr(text.bytes, '\n', offset);
    SourceLine before = read_line(line_end ? line_end + 1 : text.bytes, at);
    const char *rest = chars_end(before.code);
    return !before.in_string && !memchr(rest, '#', (size_t)(at - rest));
}

static SourceLine first_line(Chars text) {
    return read_line(text.bytes, chars_end(text));
}

/* Returns false after the last. */
static bool next_line(Chars text, SourceLine *line) {
    bool has_more = chars_end(line->text) < chars_end(text);
    if (has_more)
        *line = read_line(chars_end(line->text) + 1, chars_end(text));
    return has_more;
}

/* The brackets that the text closes without opening, and then those that it leaves open. */
static Text *unmatched_brackets(Chars text) {
    Text *brackets = text_new();
    SourceLine line = first_line(text);
    do {
        const char *end = chars_end(line.code);
        for (const char *at = line.code.bytes; at < end; at = skip(at, end)) {
            if (is_one_of(*at, ")]}") && brackets->length > 0 &&
                is_one_of(brackets->bytes[brackets->length - 1], "([{"))
                text_truncate(brackets, brackets->length - 1);
            else if (is_one_of(*at, "()[]{}"))
                text_append_byte(brackets, *at);
        }
    } while (next_line(text, &line));
    return brackets;
}

/* Closes what the text leaves open, innermost first, for as long as it is one of `kinds`. */
static void close_brackets(Text *out, Chars text, const char *kinds) {
    const Text *brackets = unmatched_brackets(text);
    for (size_t i = brackets->length; i > 0 && is_one_of(brackets->bytes[i - 1], kinds); i--) {
        char open = brackets->bytes[i - 1];
        text_append_string(out, open == '(' ? ")" : open == '[' ? "]" : "}");
    }
}

/* The text with its brackets closed as its layout suggests: above each line that starts with a
 * word at the margin, and above that line's comments. */
static Text *closed_by_layout(Chars text) {
    Text *out = text_new();
    const char *begin = text.bytes, *end = begin; /* of the statement that is being read */
    SourceLine line = first_line(text);
    do {
        if (line.code.length > 0 && is_word_byte(line.text.bytes[0])) {
            text_append_chars(out, chars_between(begin, end));
            close_brackets(out, chars_between(begin, end), "([{");
            begin = end;
        }
        if (line.code.length > 0)
            end = chars_end(line.code);
        else if (!memchr(line.text.bytes, '#', line.text.length))
            end = chars_end(line.text) - (line.text.length > 0 && chars_end(line.text)[-1] == '\r');
    } while (next_line(text, &line));
    Chars last = chars_between(begin, chars_end(text));
    text_append_chars(out, last);
    text_append_byte(out, '\n');
    close_brackets(out, last, "([{");
    return out;
}

/* Repairing a line */

static bool is_among(Chars word, const char *const *words) {
    while (*words && !chars_are(word, *words))
        words++;
    return *words != NULL;
}

static bool lacks_operand(Chars code) {
    static const char *const words[] = {"and", "or", "not", "in", "if", "while", "match", NULL};
    const char *end = chars_end(code), *word = end;
    while (word > code.bytes && is_word_byte(word[-1]))
        word--;
    return is_one_of(end[-1], "+-*/%@^<>=!&|:") || is_among(chars_between(word, end), words);
}

static bool lacks_body(Chars code) {
    static const char *const words[] = {"if", "while", "for", "match", NULL};
    Chars word = {.bytes = code.bytes, .length = 0};
    while (word.length < code.length && is_word_byte(code.bytes[word.length]))
        word.length++;
    return is_among(word, words) && !memchr(code.bytes, '{', code.length);
}

/* A dot that no name follows yet. */
static bool is_bare_dot(const char *at, Chars code) {
    return *at == '.' && at > code.bytes && at[-1] != '.' &&
           (at + 1 == chars_end(code) || (at[1] != '.' && !is_word_byte(at[1])));
}

/* Completes an open string or a missing operand, and blanks bare dots. Brackets are untouched. */
static void write_finished(Text *out, SourceLine line) {
    text_append_chars(out, chars_between(line.text.bytes, line.code.bytes));
    for (const char *at = line.code.bytes, *end = chars_end(line.code); at < end;) {
        const char *next = skip(at, end);
        text_append_chars(out,
                          is_bare_dot(at, line.code) ? chars_of(" ") : chars_between(at, next));
        at = next;
    }
    text_append_string(out, line.in_string ? "\"" : lacks_operand(line.code) ? " unit" : "");
}

/* The `;` keeps an opening brace from being read as part of the line above, or as a record. */
static void write_braces(Text *out, SourceLine line) {
    for (const char *at = unmatched_brackets(line.code)->bytes; *at; at++)
        text_append_string(out, *at == '{' ? ";{;" : *at == '}' ? "}" : "");
}

/* In order of how much of the line each repair discards. */
typedef enum { FINISH, CLOSE_OWN_BRACKETS, CLOSE_EARLIER_TOO, KEEP_BRACES, DROP, REPAIRS } Repair;

static Text *repaired(Chars text, SourceLine line, Repair repair) {
    Text *out = text_new();
    text_append_chars(out, chars_between(text.bytes, line.text.bytes));
    if (repair < KEEP_BRACES)
        write_finished(out, line);
    if (repair == CLOSE_OWN_BRACKETS)
        close_brackets(out, line.code, "([{");
    else if (repair == CLOSE_EARLIER_TOO)
        close_brackets(out, chars_between(text.bytes, chars_end(line.text)), "([");
    else if (repair == KEEP_BRACES)
        write_braces(out, line);
    if (repair < KEEP_BRACES && lacks_body(line.code))
        text_append_string(out, " {}");
    text_append_chars(out, chars_between(chars_end(line.text), chars_end(text)));
    return out;
}

/* Searching */

typedef struct {
    Text *text;
    Text *closed; /* the same, with every bracket closed */
    bool parses;
    size_t error_at; /* otherwise: where it fails, */
    size_t unread;   /* and how many lines lie below that */
} ParseAttempt;

static void parse_attempt(void *data) {
    ParseAttempt *attempt = data;
    Source *source = scratch(1, sizeof *source);
    *source = (Source){.name = "", .text = text_chars(attempt->closed)};
    parse(source, scratch_arena());
}

static void note_error(void *data, UNUSED const char *message) {
    ParseAttempt *attempt = data;
    attempt->error_at = min_size(context.at ? context.at->range.begin : 0, attempt->text->length);
    for (size_t i = attempt->error_at; i < attempt->text->length; i++)
        attempt->unread += attempt->text->bytes[i] == '\n';
    context.at = NULL;
}

/* To locate an error, the brackets are closed at the very end, so that no offset shifts. */
static ParseAttempt try_text(Text *text) {
    if (unmatched_brackets(text_chars(text))->length > 0) {
        ParseAttempt by_layout = {.text = text, .closed = closed_by_layout(text_chars(text))};
        by_layout.parses = protect(parse_attempt, note_error, &by_layout);
        if (by_layout.parses)
            return by_layout;
    }
    ParseAttempt attempt = {.text = text, .closed = text_new()};
    text_append_chars(attempt.closed, text_chars(text));
    text_append_byte(attempt.closed, '\n');
    close_brackets(attempt.closed, text_chars(text), "([{");
    attempt.parses = protect(parse_attempt, note_error, &attempt);
    return attempt;
}

/* The lines that may cause an error. An unfinished line causes one on the next line. An open
 * string, or a head with no body, causes one anywhere below. A candidate with no code is absent. */
enum { OPEN_STRING, BARE_HEAD, LINE_ABOVE, OWN_LINE, CANDIDATES };

static void find_candidates(const ParseAttempt *attempt, SourceLine candidates[CANDIDATES]) {
    Chars text = text_chars(attempt->text);
    SourceLine line = first_line(text);
    do {
        if (line.in_string)
            candidates[OPEN_STRING] = line;
        if (lacks_body(line.code))
            candidates[BARE_HEAD] = line;
        if (line.code.length > 0) {
            candidates[LINE_ABOVE] = candidates[OWN_LINE];
            candidates[OWN_LINE] = line;
        }
    } while (chars_end(line.text) < text.bytes + attempt->error_at && next_line(text, &line));
}

/* The first repair that parses, or else the one that gets furthest. */
static ParseAttempt best_repair(const ParseAttempt *attempt, size_t *bytes_parsed) {
    SourceLine candidates[CANDIDATES] = {0};
    find_candidates(attempt, candidates);
    ParseAttempt best = *attempt;
    for (Repair repair = 0; repair < REPAIRS; repair++) {
        for (size_t i = 0; i < CANDIDATES && !best.parses; i++) {
            if (candidates[i].code.length == 0 || *bytes_parsed > MOST_BYTES_PARSED)
                continue;
            *bytes_parsed += attempt->text->length;
            ParseAttempt next =
                try_text(repaired(text_chars(attempt->text), candidates[i], repair));
            if (next.parses || next.unread < best.unread ||
                (repair == DROP && best.text == attempt->text))
                best = next;
        }
    }
    return best;
}

Text *recovered_text(Chars text) {
    Mark mark = temporaries_mark();
    Text *copy = text_new();
    text_append_chars(copy, text);
    ParseAttempt attempt = try_text(copy);
    size_t bytes_parsed = 0;
    for (size_t round = 0; round < MOST_ROUNDS && !attempt.parses; round++)
        attempt = best_repair(&attempt, &bytes_parsed);
    return temporaries_keep(mark, attempt.parses ? attempt.closed : text_new());
}
