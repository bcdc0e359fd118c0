/* Formatting keeps a program's tree and comments, and a second pass changes nothing: for every
 * program in the repository, for mutations of them, and for random programs. */
#include <stdlib.h>

#include "../harness/check.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/text/unicode.h"
#include "formatter/format.h"
#include "syntax/lexer.h"
#include "syntax/parse.h"
#include "tools/cli/discover.h"
#include "value/str.h"

/* What a program says, as text in which spellings that mean the same are the same */

static void describe_list(Text *out, const Node *list);

static void describe_units(Text *out, const Node *units) {
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (const Node *factor = units->items; factor; factor = factor->next) {
            double power = factor->operand ? factor->operand->number.value : 1;
            power = factor->op == TOKEN_SLASH ? -power : power;
            if (factor->name && power * sign > 0)
                text_printf(out, "%s^%g ", factor->name->text.bytes, power);
        }
    }
}

static void describe_node(Text *out, const Node *node) {
    if (node->kind == NODE_UNITS) {
        describe_units(out, node);
        return;
    }
    if (node->kind == NODE_NAMED_TYPE && !node->type.qualifiers && !node->type.arguments) {
        text_printf(out, name_is(node->name, "I64") ? "%s " : "%s^1 ", node->name->text.bytes);
        return;
    }
    text_printf(out, "%d %d %s ", node->kind, node->op, node->name ? node->name->text.bytes : "");
    if (node->kind == NODE_STRING || node->kind == NODE_IMPORT)
        text_append_quoted(out, node->string);
    if (node->kind == NODE_NUMBER) {
        uint64_t digits = node->number.digits;
        bool is_i64 = digits > (uint64_t)1 << 53 && digits <= INT64_MAX;
        text_printf(out, "%a %d %llu", node->number.value, node->number.is_digits,
                    is_i64 ? (unsigned long long)digits : 0);
    }
    if (is_negated_number(node) && node->operand->number.digits == (uint64_t)1 << 63)
        text_append_string(out, "the least I64");

    Children children = node_children(node);
    if (node->kind == NODE_CASE && node->name &&
        strchr("ABCDEFGHIJKLMNOPQRSTUVWXYZ", node->name->text.bytes[0]))
        children.lists[0] = NULL;
    for (size_t i = 0; i < COUNT_OF(children.lists); i++)
        describe_list(out, children.lists[i]);
}

static void describe_list(Text *out, const Node *list) {
    text_append_byte(out, '(');
    for (; list; list = list->next)
        describe_node(out, list);
    text_append_byte(out, ')');
}

static void add_comments(List *comments, Chars gap) {
    for (const char *at = gap.bytes; (at = memchr(at, '#', (size_t)(chars_end(gap) - at)));) {
        const char *end = memchr(at, '\n', (size_t)(chars_end(gap) - at));
        end = end ? end : chars_end(gap);
        list_push(comments, str_value(str_new(unicode_trim(chars_between(at + 1, end)))));
        at = end;
    }
}

static int compare_comments(const void *a, const void *b) {
    return chars_compare(value_chars(*(const Value *)a), value_chars(*(const Value *)b));
}

/* In order, unless a `mode` line may have moved past some. */
static void describe_comments(Text *out, const Source *source, Arena *arena, bool has_mode) {
    List *comments = list_new(0);
    Lexer lexer;
    lexer_start(&lexer, source, arena);
    for (bool more = true; more;) {
        const char *gap = lexer.next;
        Token token = lexer_next(&lexer);
        add_comments(comments, chars_between(gap, source->text.bytes + token.range.begin));
        more = token.kind != TOKEN_END;
    }
    if (has_mode && comments->count > 0)
        qsort(comments->items, comments->count, sizeof(Value), compare_comments);
    for (size_t i = 0; i < comments->count; i++)
        text_append_quoted(out, value_chars(comments->items[i]));
}

/* The property */

typedef struct {
    Source source;
    Arena *arena;
    Text *meaning, *formatted;
    Tree tree;
    bool parses;
} Reading;

static void read_program(void *data) {
    Reading *reading = data;
    Tree tree = reading->tree = parse(&reading->source, reading->arena);
    reading->parses = true;
    text_append_string(reading->meaning, tree.mode ? tree.mode->text.bytes : "");
    describe_list(reading->meaning, tree.statements);
    describe_comments(reading->meaning, &reading->source, reading->arena, tree.mode);
    reading->formatted = format_source(&reading->source);
}

/* `formatted` is NULL if the text does not parse. */
static Reading reading_of(const Text *text) {
    Reading reading = {.source = {.name = "test", .text = text_chars(text)},
                       .arena = scratch_arena(),
                       .meaning = text_new()};
    protect(read_program, ignore_failure, &reading);
    CHECK(reading.formatted || !reading.parses, "the formatter fails on\n%.2000s", text->bytes);
    return reading;
}

/* Returns whether the text is a program. */
static bool check_program(const Text *text) {
    Mark mark = temporaries_mark();
    Reading first = reading_of(text);
    if (first.formatted) {
        Reading second = reading_of(first.formatted);
        CHECK(second.formatted &&
                  chars_equal(text_chars(first.meaning), text_chars(second.meaning)),
              "the tree or the comments of\n%.2000s\nchange in\n%.2000s", text->bytes,
              first.formatted->bytes);
        CHECK(!second.formatted ||
                  chars_equal(text_chars(first.formatted), text_chars(second.formatted)),
              "a second pass turns\n%.2000s\ninto\n%.2000s", first.formatted->bytes,
              second.formatted->bytes);
    }
    temporaries_cut(mark);
    return first.formatted != NULL;
}

/* The repository's programs */

/* Returns whether it found a program to check. */
typedef bool ProgramFn(const Text *text);

/* Cases and pages hold many programs, between lines that start with these marks. */
static size_t each_section(Chars file, ProgramFn *check) {
    size_t count = 0;
    Text *section = text_new();
    for (const char *line = file.bytes, *end; line < chars_end(file); line = end) {
        end = memchr(line, '\n', (size_t)(chars_end(file) - line));
        end = end ? end + 1 : chars_end(file);
        if (strncmp(line, "=== ", 4) == 0 || strncmp(line, "--- ", 4) == 0 ||
            strncmp(line, "```", 3) == 0) {
            count += check(section);
            text_truncate(section, 0);
        } else {
            text_append_chars(section, chars_between(line, end));
        }
    }
    return count + check(section);
}

static size_t each_program(ProgramFn *check) {
    static const char *const folders[] = {"bench", "docs", "examples", "selfhost", "std", "tests"};
    static const char *const endings[] = {".tw", ".cases", ".md"};
    List *files = list_new(0);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        for (size_t j = 0; j < COUNT_OF(endings); j++)
            discover_files(files, folders[i], endings[j]);
    discover_files(files, "README.md", "");
    files = sorted_and_unique(files);

    size_t count = 0;
    for (size_t i = 0; i < files->count; i++) {
        Mark mark = temporaries_mark();
        count += each_section(text_chars(read_whole_file(value_chars(files->items[i]))), check);
        temporaries_cut(mark);
    }
    return count;
}

static void every_program_keeps_its_meaning(void) {
    size_t count = each_program(check_program);
    CHECK(count > 2000, "only %zu programs were found", count);
}

/* Mutations */

static const char *random_gap(void) {
    static const char *const gaps[] = {"\n",       "\n      ",      "\n\n\n",          "\r\n",
                                       " # c\n  ", "\n # own\n   ", "#a\n\n#b\n\n    "};
    return gaps[random_below(COUNT_OF(gaps))];
}

typedef struct {
    const char **before; /* for each offset in the source: what to put there, or NULL */
    size_t odds;         /* one node in this many is changed */
} Mutation;

static void insert(Mutation *mutation, uint32_t offset, const char *text) {
    const char *earlier = mutation->before[offset];
    mutation->before[offset] = scratch_text("%s%s", earlier ? earlier : "", text);
}

static void mutate_list(Mutation *mutation, const Node *node) {
    for (; node; node = node->next) {
        if (random_below(mutation->odds) == 0) {
            uint32_t gaps[] = {node->extent.begin, node->at.begin, node->at.end, node->extent.end};
            if (is_expression(node) && node->kind != NODE_FUNCTION && node->kind != NODE_BLOCK &&
                random_below(4) == 0) {
                insert(mutation, node->extent.begin, "(");
                insert(mutation, node->extent.end, ")");
            }
            insert(mutation, gaps[random_below(COUNT_OF(gaps))], random_gap());
        }
        Children children = node_children(node);
        for (size_t i = 0; i < COUNT_OF(children.lists); i++)
            mutate_list(mutation, children.lists[i]);
    }
}

static Text *mutated(const Text *text, const Tree *tree) {
    Mutation mutation = {scratch(text->length + 1, sizeof(char *)), 1 + text->length / 40};
    memset(mutation.before, 0, (text->length + 1) * sizeof(char *));
    mutate_list(&mutation, tree->statements);
    Text *result = text_new();
    for (size_t i = 0; i <= text->length; i++) {
        text_append_string(result, mutation.before[i] ? mutation.before[i] : "");
        text_append(result, text->bytes + i, i < text->length);
    }
    return result;
}

static bool check_mutated(const Text *text) {
    Mark mark = temporaries_mark();
    Reading reading = reading_of(text);
    bool is_program = reading.formatted && check_program(mutated(text, &reading.tree));
    temporaries_cut(mark);
    return is_program;
}

static void mutations_keep_their_meaning(void) {
    size_t count = each_program(check_mutated);
    CHECK(count > 1500, "only %zu mutations parse", count);
}

/* Random programs, which lean on the corners of the grammar */

/* A capital after a $ names a rule, and a space is a gap. A rule's first form ends recursion. */
static const char *const rules[128] = {
    ['F'] = "$S|$S $S|$S ; $S ; $S|mode m ; $S|; mode m $S|#!run\n$S|$S ; $S|xor\n( $E ) . f = a",
    ['S'] =
        "$E|$E|$E|let a = $E|let a : $T = $E|a = $E|$E . f += $E|( a , b ) = $E|return|"
        "return $E|break|while $E $B|for ( a , b ) in $E $B|fn f ( a , b : $T = $E ) $B|"
        "fn f [ T ] ( ) -> $T = $E|import \"p\"|import \"p\" as m|unit u|enum E { A , B ( T ) }|"
        "struct P { }|type M = { w : [ 02 , n ] }",
    ['B'] = "{ }|{ }|{ $S }|{ $S ; $S }|{ $S $S ; }",
    ['E'] = "a|a|$L|( $E )|( $E )|$E $O $E|( $E ) $O ( $E )|$E $O ( $E )|- $E|not $E|$E . f|"
            "( $E ) . f|$E ?|( $E ) ?|$E( $E , k = $E )|$E( )|$E[ $E : , ... ]|$E[ : : $E ]|"
            "xor( $E , a )|[ $E , $E , ]|[ ]|{ }|{ ; }|$B|P { }|( m . P { } )|P { x : $E }|"
            "{ ... $E , x : $E }|fn ( ) = $E|fn ( a ) $B|if $E $B|( if $E $B )|if $E $B else $B|"
            "if $E $B else if $E $B|match $E { }|match $E { $P => $S , $P if $E => $S }|"
            "match a { _ => $B $O $E }",
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one rule, over two lines */
    ['L'] = "1|0|0.0|2.|2.50|1e18|1e21|9007199254740993|9223372036854775808|as|unit|mode|( )|true|"
            "\"s\"|\"\\q\\\\\n\x01#\"",
    ['O'] = "+|-|-|*|^|^|==|<|and|or|xor|&&",
    ['P'] = "_|- 0.0|\"s\"|E . A ( b )|m . E . up",
    ['T'] = "I64|I64 ^ 1|m / s ^ - 2 * kg ^ 0|1 / s / m|[ n , _ ]|Fn ( m . T [ A ] ) -> B",
};

static Chars random_form(const char *rule, size_t depth) {
    size_t count = 1;
    for (const char *at = rule; *at; at++)
        count += *at == '|';
    for (size_t skipped = depth > 0 ? random_below(count) : 0; skipped > 0; skipped--)
        rule = strchr(rule, '|') + 1;
    return (Chars){rule, strcspn(rule, "|")};
}

static void generate(Text *out, char rule, size_t depth) {
    Chars form = random_form(rules[(size_t)rule], depth);
    for (size_t i = 0; i < form.length; i++) {
        if (form.bytes[i] == '$')
            generate(out, form.bytes[++i], depth - (depth > 0));
        else if (form.bytes[i] == ' ' && random_below(10) == 0)
            text_append_string(out, random_gap());
        else
            text_append_byte(out, form.bytes[i]);
    }
}

static void random_programs_keep_their_meaning(void) {
    enum { TRIES = 15000 };
    size_t count = 0;
    Text *text = text_new();
    for (size_t i = 0; i < TRIES; i++) {
        text_truncate(text, 0);
        generate(text, 'F', 3 + i % 4);
        count += check_program(text);
    }
    CHECK(count > TRIES / 2, "only %zu random programs parse", count);
}

int main(void) {
    RUN(every_program_keeps_its_meaning);
    RUN(mutations_keep_their_meaning);
    RUN(random_programs_keep_their_meaning);
    return check_summary();
}
