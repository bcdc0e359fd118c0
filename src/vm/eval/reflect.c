#include "vm/eval/reflect.h"

#include <stdlib.h>

#include "vm/eval/compiler.h"

/* No two functions start closer together than the length of `fn()`. */
enum { LEAST_SPACING = 4 };

static void require_body(Function *function, Module *module) {
    if (function->arity == NO_ARITY)
        function->compile(function, module);
}

static bool encloses(const Function *function, uint32_t offset) {
    return function_offset(function) <= offset && offset < function->node->extent.end;
}

/* The list has the newest first, so this is the innermost that has been made. */
static Function *innermost_around(const Module *module, uint32_t offset) {
    Function *function = module->functions;
    while (!encloses(function, offset))
        function = function->older;
    return function;
}

/* Compiling a function makes all those inside it. */
static Function *find_function(Module *module, uint32_t offset) {
    if (!module->statements)
        compile_top_level(module);
    Function *function = innermost_around(module, offset);
    if (function_offset(function) != offset)
        require_body(function, module);
    return innermost_around(module, offset);
}

static void *zeroed(Module *module, size_t count, size_t size) {
    return compiler_alloc(&(Compiler){.module = module}, count, size);
}

Function *function_at(Module *module, uint32_t offset) {
    if (!module->functions_by_offset)
        module->functions_by_offset =
            zeroed(module, module->source.text.length / LEAST_SPACING + 1, sizeof(Function *));
    Function **known = &module->functions_by_offset[offset / LEAST_SPACING];
    if (!*known)
        *known = find_function(module, offset);
    return *known;
}

static int compare_names(const void *left, const void *right) {
    const Mention *a = left, *b = right;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    if (!a->member || !b->member)
        return !b->member - !a->member;
    return chars_compare(str_chars(a->member), str_chars(b->member));
}

static const Mention *distinct_mentions(const Function *function, Module *module) {
    size_t count = 0, distinct = 0;
    for (const Mention *each = function->last_mention; each != function->mention_before;
         each = each->older)
        count++;
    Mention *all = zeroed(module, count + 1, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = i == 0 ? *function->last_mention : *all[i - 1].older;
    qsort(all, count, sizeof *all, compare_names);
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || compare_names(&all[distinct - 1], &all[i]) != 0)
            all[distinct++] = all[i];
    all[distinct] = (Mention){0};
    return all;
}

const Mention *function_free_names(Function *function, Module *module) {
    if (!function->free_names) {
        Mark mark = temporaries_mark();
        require_body(function, module);
        function->free_names = distinct_mentions(function, module);
        temporaries_cut(mark);
    }
    return function->free_names;
}
