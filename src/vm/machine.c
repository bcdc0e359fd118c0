#include "vm/machine.h"

#include "base/memory.h"
#include "vm/call.h"
#include "vm/constructor.h"
#include "vm/frame.h"
#include "vm/output.h"
#include "vm/print.h"

Str *machine_intern(Machine *machine, Chars chars) {
    const Entry *entry = table_find_chars(machine->names, chars);
    if (entry)
        return entry->key;
    Mark mark = temporaries_mark();
    Str *str = str_new(chars);
    str_hash(str);
    table_set(machine->names, str, UNIT);
    temporaries_cut(mark);
    return str;
}

static void define_standard_cases(Machine *machine) {
    Table *opt = table_new(0), *res = table_new(0);
    table_set_c(machine->enums, "Opt", record_value(opt));
    table_set_c(machine->enums, "Res", record_value(res));
    for (StandardCase which = 0; which < STANDARD_CASES; which++) {
        Str *name = standard_case_name(which);
        Value value = which == CASE_NONE ? none_value() : case_constructor(name, CONVERT_NOTHING);
        str_hash(name);
        table_set(machine->names, name, UNIT);
        table_set(machine->builtins, name, value);
        table_set(machine->cases, name, value);
        table_set(which == CASE_OK || which == CASE_ERR ? res : opt, name, value);
    }
}

static Table *builtin_table(const Builtin *const *families) {
    size_t count = STANDARD_CASES + 1;
    for (const Builtin *const *family = families; *family; family++)
        for (const Builtin *builtin = *family; builtin->name; builtin++)
            count++;
    Table *table = table_new(count);
    Mark mark = temporaries_mark();
    for (const Builtin *const *family = families; *family; family++) {
        for (const Builtin *builtin = *family; builtin->name; builtin++) {
            table_set_c(table, builtin->name,
                        builtin_is_constant(builtin) ? number_value(builtin->number)
                                                     : builtin_closure(builtin, ABSENT));
            temporaries_cut(mark);
        }
    }
    table_set_c(table, "unit", UNIT);
    return table;
}

Machine *machine_new(const Builtin *const *families) {
    Mark mark = temporaries_mark();
    Machine *machine = memory_alloc(sizeof *machine);
    *machine = (Machine){
        .families = families,
        .frame = memory_alloc(sizeof(Frame)),
        .top_level = {.imported = retain(table_new(0))},
        .builtins = retain(builtin_table(families)),
        .signatures = retain(table_new(0)),
        .names = retain(table_new(0)),
        .modules = retain(table_new(0)),
        .cases = retain(table_new(0)),
        .enums = retain(table_new(0)),
        .structs = retain(table_new(0)),
        .struct_epoch = 1,
    };
    *machine->frame = (Frame){.machine = machine, .kind = FRAME_FILE};
    machine->global = retain(scope_top_level(machine->builtins, NULL));
    machine->range = table_get_c(machine->builtins, "range").native;
    machine->progress = table_get_c(machine->builtins, "progress").native;
    machine->len = table_get_c(machine->builtins, "len").native;
    define_standard_cases(machine);
    temporaries_cut(mark);
    return machine;
}

void machine_free(Machine *machine) {
    release_if_any(machine->parallel);
    release_if_any(machine->last_progress.label);
    release_if_any(machine->hot_states);
    release_if_any(machine->streams);
    release_if_any(machine->models);
    release_if_any(machine->hot_loops);
    /* Closures point into their modules, so the variables are freed before the modules. */
    release(machine->global);
    collect_cycles();
    Table *tables[] = {machine->top_level.imported,
                       machine->builtins,
                       machine->signatures,
                       machine->cases,
                       machine->enums,
                       machine->structs,
                       machine->modules,
                       machine->names};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        release(tables[i]);
    collect_cycles();
    memory_free(machine->frame, sizeof(Frame));
    memory_free(machine, sizeof *machine);
}

static int status_for(Value result) {
    if (value_is_single(result))
        return (int)(value_bits(result) & 0xFF);
    if (!is_err(result))
        return 0;
    Text *text = text_new();
    text_append_value(text, is_absent(result.variant->payload) ? result : result.variant->payload);
    text_append_byte(text, '\n');
    output_write_error(text_chars(text));
    return 1;
}

int machine_call_main(Machine *machine) {
    Value main = scope_variable(machine->global, machine_intern(machine, chars_of("main")))->value;
    if (main.kind != KIND_CLOSURE || main.closure->function->signature->count > 0)
        return 0;
    context.at = NULL;
    return status_for(call_value(machine, main, NULL, 0));
}

/* A status has eight bits, so a suite that exits with its count of 256 failures would pass. */
void machine_exit(const Machine *machine, uint32_t n) {
    uint8_t status = (uint8_t)n;
    output_exit(machine->is_suite && n != 0 && status == 0 ? 1 : status);
}
