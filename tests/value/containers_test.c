/* The containers against naive models, and the builtins' declarations. */
#include "../harness/check.h"
#include "builtins/table.h"
#include "vm/signature.h"

enum { STEPS = 20000, KEYS = 200, VERSIONS = 6, LONGEST = 700 };

/* The model is the keys in order of insertion, and a value for each. */
static void table_keeps_order_through_deletes(void) {
    Table *table = table_new(0);
    int64_t order[KEYS], values[KEYS];
    size_t count = 0;
    for (int64_t step = 0; step < STEPS; step++) {
        Mark mark = temporaries_mark();
        int64_t key = (int64_t)random_below(KEYS);
        size_t at = 0;
        while (at < count && order[at] != key)
            at++;
        CHECK(!table_find(table, dict_key(i64_value(key))) == (at == count), "key %d", (int)key);
        bool shrinking = step / 2000 % 2;
        if (random_below(20) < (shrinking ? 1U : 19U)) {
            table_set(table, dict_key(i64_value(key)), i64_value(step));
            count += at == count;
            order[at] = key;
            values[key] = step;
        } else {
            table_delete(table, dict_key(i64_value(key)));
            if (at < count)
                memmove(order + at, order + at + 1, (--count - at) * sizeof *order);
        }
        size_t seen = 0;
        for (const Entry *entry = NULL; (entry = table_next(table, entry)) && seen < count; seen++)
            CHECK(entry->value.i64 == values[order[seen]], "entry %zu at step %d", seen, (int)step);
        CHECK(seen == count && table->count == count, "%zu entries, expected %zu", seen, count);
        temporaries_cut(mark);
    }
}

/* The plain contents of one of several lists or Strs that are made from one another. */
typedef struct {
    char items[LONGEST + 1];
    size_t count;
} Model;

static void change_a_list(List **lists, Model *models, char item) {
    size_t to = random_below(VERSIONS), from = random_below(4) ? to : random_below(VERSIONS);
    size_t choice = random_below(12);
    Model *model = &models[to];
    if (choice == 0 && model->count > 0) {
        size_t at = random_below(model->count);
        list_set(lists[to], at, i64_value(model->items[at] = item));
    } else if (choice == 1 && model->count > 0) {
        CHECK(list_pop(lists[to]).i64 == model->items[--model->count], "the item popped");
    } else if (max_size(model->count, models[from].count) == LONGEST) {
        list_clear(lists[to]);
        model->count = 0;
    } else if (choice == 2) {
        list_push(lists[to], i64_value(model->items[model->count++] = item));
    } else if (choice == 3 && random_below(3) == 0) {
        size_t count = models[from].count, start = random_below(count / 16 + 1);
        count -= start + random_below(2) * random_below(count / 16 + 1);
        List *part = retain(list_slice(lists[from], start, count));
        release(lists[to]);
        lists[to] = part;
        memmove(model->items, models[from].items + start, model->count = count);
    } else {
        List *longer = retain(list_appended(lists[from], i64_value(item)));
        release(lists[to]);
        lists[to] = longer;
        *model = models[from];
        model->items[model->count++] = item;
    }
}

static void lists_that_share_items_act_as_copies(void) {
    List *lists[VERSIONS];
    Model models[VERSIONS] = {0};
    Mark mark = temporaries_mark();
    for (size_t v = 0; v < VERSIONS; v++)
        lists[v] = retain(list_new(0));
    for (size_t step = 0; step < STEPS; step++) {
        change_a_list(lists, models, (char)random_below(100));
        temporaries_cut(mark);
        const size_t v = random_below(VERSIONS);
        bool same = lists[v]->count == models[v].count;
        for (size_t i = 0; same && i < models[v].count; i++)
            same = lists[v]->items[i].i64 == models[v].items[i];
        CHECK(same, "list %zu at step %zu", v, step);
    }
    for (size_t v = 0; v < VERSIONS; v++)
        release(lists[v]);
}

/* Item i of the model is the value of the field named i. */
static void change_a_record(Table **records, Model *models, char item) {
    enum { WIDEST = 60 };
    size_t to = random_below(VERSIONS), from = random_below(4) ? to : random_below(VERSIONS);
    bool is_in_place = random_below(8) == 0;
    if (!is_in_place)
        models[to] = models[from];
    Model *model = &models[to];
    size_t at = random_below(min_size(model->count + 1, WIDEST));
    model->count += at == model->count;
    model->items[at] = item;
    Str *name = dict_key(i64_value((int64_t)at));
    if (is_in_place) {
        table_set(records[to], name, i64_value(item));
        return;
    }
    Table *changed = retain(table_with(records[from], name, i64_value(item)));
    release(records[to]);
    records[to] = changed;
}

static void twin_records_act_as_copies(void) {
    Table *records[VERSIONS];
    Model models[VERSIONS] = {0};
    Mark mark = temporaries_mark();
    for (size_t v = 0; v < VERSIONS; v++)
        records[v] = retain(table_new(0));
    for (size_t step = 0; step < STEPS; step++) {
        change_a_record(records, models, (char)random_below(100));
        temporaries_cut(mark);
        for (size_t v = 0; v < VERSIONS; v++) {
            bool same = records[v]->count == models[v].count;
            for (size_t i = 0; same && i < models[v].count; i++)
                same = records[v]->entries[i].value.i64 == models[v].items[i];
            CHECK(same, "record %zu at step %zu", v, step);
        }
    }
    for (size_t v = 0; v < VERSIONS; v++)
        release(records[v]);
}

static Str *changed_str(Str *str, Model *model) {
    char piece[] = {(char)random_below(100), (char)random_below(100)};
    if (model->count + sizeof piece <= LONGEST && random_below(30)) {
        memcpy(model->items + model->count, piece, sizeof piece);
        model->count += sizeof piece;
        return str_concat(str, str_new((Chars){piece, sizeof piece}));
    }
    size_t begin = random_below(model->count / 8 + 1);
    size_t end = model->count - random_below(2) * random_below(model->count / 8 + 1);
    model->count = end - begin;
    memmove(model->items, model->items + begin, model->count);
    return str_slice(str, begin, end);
}

static void strs_that_share_bytes_act_as_copies(void) {
    Str *strs[VERSIONS];
    Model models[VERSIONS] = {0};
    Mark mark = temporaries_mark();
    for (size_t v = 0; v < VERSIONS; v++)
        strs[v] = retain(str_from_c(""));
    for (size_t step = 0; step < STEPS; step++) {
        size_t to = random_below(VERSIONS), from = random_below(4) ? to : random_below(VERSIONS);
        models[to] = models[from];
        Str *changed = retain(changed_str(strs[from], &models[to]));
        release(strs[to]);
        strs[to] = changed;
        temporaries_cut(mark);
        for (size_t v = 0; v < VERSIONS; v++)
            CHECK(chars_equal(str_chars(strs[v]), (Chars){models[v].items, models[v].count}),
                  "Str %zu at step %zu", v, step);
    }
    for (size_t v = 0; v < VERSIONS; v++)
        release(strs[v]);
}

static void a_signature_is_read_in_full(void) {
    const Signature *signature =
        signature_parse("x: List[Str] | Number, [axis], k: Count = 2, step = k; sep: Str = \", \"");
    const Param *params = signature->params;
    CHECK(signature->count == 5 && signature->positional == 4, "%zu parameters", signature->count);
    CHECK(param_accepts(&params[0], i64_value(1)) && !param_accepts(&params[0], UNIT), "x's type");

    Value given = number_value(1), slots[5];
    Entry named = {str_from_c("k"), number_value(7)};
    arrange_arguments(signature, &(Arguments){&given, 1, &named, 1}, slots);
    CHECK(is_absent(slots[1]) && slots[3].number == 7, "the optional and the default");
    CHECK(chars_are(value_chars(slots[4]), ", "), "the Str default");
}

static void every_builtin_is_declared_once_and_in_full(void) {
    Table *seen = table_new(0);
    for (const Builtin *const *family = builtin_families; *family; family++) {
        for (const Builtin *builtin = *family; builtin->name; builtin++) {
            CHECK(is_absent(table_get_c(seen, builtin->name)), "%s twice", builtin->name);
            CHECK(builtin->result && builtin->doc, "%s", builtin->name);
            CHECK(builtin->body || builtin->number != 0, "%s has no body", builtin->name);
            table_set_c(seen, builtin->name, UNIT);
            signature_parse(builtin->params ? builtin->params : "");
        }
    }
}

int main(void) {
    RUN(table_keeps_order_through_deletes);
    RUN(lists_that_share_items_act_as_copies);
    RUN(twin_records_act_as_copies);
    RUN(strs_that_share_bytes_act_as_copies);
    RUN(a_signature_is_read_in_full);
    RUN(every_builtin_is_declared_once_and_in_full);
    return check_summary();
}
