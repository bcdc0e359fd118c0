#include "vm/eval/reflect.h"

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

static const Link *distinct_mentions(const Function *function, Module *module) {
    size_t most = module->tree.name_count, count = 0;
    bool *is_listed = memset(scratch(most, sizeof *is_listed), 0, most * sizeof *is_listed);
    Link *found = scratch(most, sizeof *found);
    for (const Mention *mention = function->last_mention; mention != function->mention_before;
         mention = mention->older) {
        if (!is_listed[mention->index])
            found[count++] = (Link){.name = mention->name, .index = mention->index};
        is_listed[mention->index] = true;
    }
    return memcpy(zeroed(module, count + 1, sizeof *found), found, count * sizeof *found);
}

const Link *function_free_names(Function *function, Module *module) {
    if (!function->free_names) {
        Mark mark = temporaries_mark();
        require_body(function, module);
        function->free_names = distinct_mentions(function, module);
        temporaries_cut(mark);
    }
    return function->free_names;
}
