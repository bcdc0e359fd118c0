#include "api/complete.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/os/path.h"
#include "tools/help/topic.h"
#include "vm/module.h"
#include "vm/scope.h"

/* The words that start with what has been typed, as the keys of a table. */
typedef struct {
    Chars typed;
    Table *words;
} Offers;

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || byte == '_';
}

/* The end of the text that is made of the bytes of names, and of the other bytes given. */
static Chars tail_of(Chars text, const char *others) {
    const char *start = chars_end(text);
    while (start > text.bytes &&
           (is_in_name(start[-1]) || (start[-1] && strchr(others, start[-1]))))
        start--;
    return chars_between(start, chars_end(text));
}

/* A private name is offered only once its underscore has been typed. */
static void offer(const Offers *offers, Chars word) {
    if (chars_start_with(word, offers->typed) &&
        (offers->typed.length > 0 || !chars_start_with(word, chars_of("_"))))
        table_set(offers->words, str_new(word), UNIT);
}

/* A field that was read from a file may have a name that cannot follow a dot. */
static void offer_keys(const Offers *offers, const Table *table) {
    for (const Entry *entry = NULL; (entry = table_next(table, entry));)
        if (entry->key->length > 0 &&
            tail_of(str_chars(entry->key), "").length == entry->key->length)
            offer(offers, str_chars(entry->key));
}

static void offer_globals(const Offers *offers, const Session *session, bool only_functions) {
    const Table *variables = session->machine->global->variables;
    for (const Entry *entry = NULL; (entry = table_next(variables, entry));) {
        Value value = session_value(session, str_chars(entry->key));
        if (only_functions ? is_function(value) : !is_absent(value))
            offer(offers, str_chars(entry->key));
    }
    offer_keys(offers, session->machine->builtins);
}

static void offer_keywords(const Offers *offers) {
    for (TokenKind kind = TOKEN_LET; is_keyword(kind); kind++)
        offer(offers, chars_of(token_spelling(kind)));
}

static void offer_topics(const Offers *offers, const Topic *topics) {
    for (; topics; topics = topics->next)
        offer(offers, chars_of(topics->name));
}

/* `:help` knows std whether it has been imported or not. */
static void offer_help(const Offers *offers, Chars owner) {
    for (const Topic *module = std_module_topics(); module; module = module->next) {
        Chars alias = path_base(chars_of(module->name));
        if (owner.length == 0)
            offer(offers, alias);
        if (owner.length == 0 || chars_equal(owner, alias) || chars_are(owner, module->name))
            offer_topics(offers, std_member_topics(module->name, owner.length > 0));
    }
}

/* After a dot that follows anything but a record, a function takes it as its first argument. */
static void offer_names(const Offers *offers, const Session *session, Chars before) {
    bool is_help = chars_start_with(before, chars_of(":help "));
    Chars path = tail_of(before, is_help ? "./" : ".");
    bool is_member = path.length > offers->typed.length;
    Chars owner = {path.bytes, path.length - offers->typed.length - is_member};
    Value record = is_member ? session_value(session, owner) : ABSENT;
    if (record.kind == KIND_RECORD)
        offer_keys(offers, record.table);
    else if (is_help)
        offer_help(offers, owner);
    else if (!is_member)
        offer_keywords(offers);
    if (!is_member || (!is_help && record.kind != KIND_RECORD))
        offer_globals(offers, session, is_member);
}

static int compare_words(const void *a, const void *b) {
    return chars_compare(str_chars(((const Entry *)a)->key), str_chars(((const Entry *)b)->key));
}

static List *sorted(const Table *words) {
    Entry *entries = scratch(words->count, sizeof *entries);
    for (size_t i = 0; i < words->count; i++)
        entries[i] = words->entries[i];
    qsort(entries, words->count, sizeof *entries, compare_words);
    List *list = list_new(words->count);
    for (size_t i = 0; i < words->count; i++)
        list_push(list, str_value(entries[i].key));
    return list;
}

static bool is_module_name(Chars before, Chars path) {
    Chars opening = chars_of("import \"");
    size_t start = before.length - path.length;
    return is_std_path(path) ||
           (start >= opening.length &&
            chars_start_with(chars_between(path.bytes - opening.length, path.bytes), opening));
}

List *complete_entry(const Session *session, Chars before, size_t *typed) {
    Offers offers = {tail_of(before, ""), table_new(0)};
    if (is_module_name(before, tail_of(before, "/"))) {
        offers.typed = tail_of(before, "/");
        offer_topics(&offers, std_module_topics());
    } else {
        offer_names(&offers, session, before);
    }
    *typed = offers.typed.length;
    return sorted(offers.words);
}
