#include "check/contract.h"

#include <inttypes.h>
#include <math.h>

#include "check/finding.h"
#include "check/share.h"
#include "check/units.h"
#include "check/walk.h"

Contract contract_here(const Checker *c, AnnotationSite site, const Node *at, const Name *name) {
    const Activation *call = c->activation;
    const Node *type_params = call->function ? call->function->function.type_params : NULL;
    return (Contract){.site = site,
                      .at = at,
                      .name = name,
                      .script = c->script,
                      .types = {.names = type_params, .is_rigid = call->is_definition}};
}

static const char *subject_of(const Contract *contract) {
    static const char *const words[] = {[ON_LET] = "",
                                        [ON_PARAMETER] = "the argument for ",
                                        [ON_RESULT] = "the result of ",
                                        [ON_FIELD] = "the field "};
    if (!contract->name)
        return contract->site == ON_RESULT ? "the result" : "the argument";
    Chars name = contract->name->text;
    return scratch_text("%s%.*s", words[contract->site], (int)name.length, name.bytes);
}

static const void *culprit_of(const Contract *contract) {
    return contract->written ? (const void *)&contract->written->extent : contract->at;
}

static void refuse(Checker *c, const Contract *contract, const char *wanted, const char *found) {
    breach(c, contract->at, culprit_of(contract), "%s must be %s, but is %s", subject_of(contract),
           wanted, found);
}

static void note_annotation(Checker *c, const Contract *contract, const Node *annotation) {
    if (contract->site != ON_LET)
        add_note(c, (Span){&contract->script->module->source, annotation->at}, "it is declared at");
}

static const char *source_text(const Contract *contract, const Node *node) {
    const char *text = contract->script->module->source.text.bytes + node->extent.begin;
    return scratch_text("%.*s", (int)(node->extent.end - node->extent.begin), text);
}

/* Shapes */

/* The first known size that a shape variable met in this call. */
typedef struct {
    Dim size;
    const Name *parameter;
} BoundSize;

static const BoundSize *bound_size(const Contract *contract, const Node *size) {
    return size->kind == NODE_NAME && contract->sizes ? lookup_get(contract->sizes, size->name)
                                                      : NULL;
}

static Dim declared_size(const Contract *contract, const Node *size) {
    if (size->kind == NODE_NUMBER)
        return fits_i64(size->number.value) ? (Dim)size->number.value : OPEN;
    return bound_size(contract, size) ? bound_size(contract, size)->size : OPEN;
}

static Fact *shape_promised(Checker *c, const Contract *contract, const Node *annotation) {
    Fact *fact = fact_open_tensor(c, (int)node_count(annotation->items));
    Dim *dim = (Dim *)fact->tensor.shape.dim;
    for (const Node *size = annotation->items; size; size = size->next)
        *dim++ = declared_size(contract, size);
    fact->tensor.origin = (Span){&contract->script->module->source, annotation->at};
    return fact;
}

static void refuse_shape(Checker *c, const Contract *contract, const Node *annotation,
                         const Fact *value, const char *wanted) {
    breach(c, contract->at, culprit_of(contract), "%s must have the shape %s, but has %s",
           subject_of(contract), wanted, sizes_text(value->tensor.shape));
    add_origin(c, value, contract->written, "it");
    note_annotation(c, contract, annotation);
}

static const char *wanted_shape(const Contract *contract, const Node *annotation,
                                const Node *size) {
    const BoundSize *bound = bound_size(contract, size);
    const char *shape = source_text(contract, annotation);
    if (!bound || !bound->parameter)
        return shape;
    return scratch_text("%s, where %.*s has made %s %" PRId64, shape,
                        (int)bound->parameter->text.length, bound->parameter->text.bytes,
                        source_text(contract, size), bound->size);
}

/* Binds the shape variables as it goes. */
static bool require_shape(Checker *c, const Contract *contract, const Node *annotation,
                          const Fact *value) {
    if ((size_t)rank_of(value) != node_count(annotation->items)) {
        refuse_shape(c, contract, annotation, value, source_text(contract, annotation));
        return false;
    }
    const Dim *dim = value->tensor.shape.dim;
    for (const Node *size = annotation->items; size; size = size->next, dim++) {
        Dim wanted = declared_size(contract, size);
        if (*dim != OPEN && wanted != OPEN && *dim != wanted) {
            refuse_shape(c, contract, annotation, value, wanted_shape(contract, annotation, size));
            return false;
        }
        if (*dim != OPEN && wanted == OPEN && size->kind == NODE_NAME &&
            !name_is(size->name, "_")) {
            BoundSize *bound = NEW(c, BoundSize);
            *bound = (BoundSize){*dim, contract->name};
            lookup_set(contract->sizes, &c->arena, size->name, bound);
        }
    }
    return true;
}

static const Fact *admit_result_shape(Checker *c, const Contract *contract, const Node *annotation,
                                      const Fact *value) {
    Fact *promised = shape_promised(c, contract, annotation);
    Shape shape = promised->tensor.shape;
    if (is_fully_known(promised) && is_fully_known(value) &&
        !shape_equal(shape, value->tensor.shape))
        refuse_shape(c, contract, annotation, value, sizes_text(shape));
    promised->tensor.units = units_of(value);
    return c->is_deep ? value : promised;
}

static const Fact *admit_shape(Checker *c, Contract contract, const Node *annotation,
                               const Fact *value) {
    Lookup own_sizes = {0};
    contract.sizes = contract.sizes ? contract.sizes : &own_sizes;
    if (node_count(annotation->items) > MAX_RANK)
        return value;
    if (contract.site == ON_RESULT)
        return admit_result_shape(c, &contract, annotation, value);
    bool is_kept = rank_of(value) != UNRANKED && require_shape(c, &contract, annotation, value);
    if (is_kept || c->is_deep)
        return value;
    Fact *promised = shape_promised(c, &(Contract){.script = contract.script}, annotation);
    promised->tensor.units = contract.is_assumption ? NULL : units_of(value);
    return promised;
}

/* Units */

static bool is_lone_name(const Node *annotation) {
    return annotation->kind == NODE_NAMED_TYPE && !annotation->type.qualifiers &&
           !annotation->type.arguments;
}

static bool names_units(Checker *c, const Contract *contract, const Node *annotation) {
    return annotation->kind == NODE_UNITS ||
           (is_lone_name(annotation) && symbol_in(c, contract->script, annotation->name)->is_unit);
}

/* A plain number may be given a unit, but a result must have earned its own. */
static const Fact *admit_units(Checker *c, const Contract *contract, const Node *annotation,
                               const Fact *value) {
    const Units *wanted = units_written(c, contract->script, annotation), *found = units_of(value);
    if (units_clash(wanted, found) && (found || contract->site == ON_RESULT)) {
        refuse(c, contract, wanted ? scratch_text("in %s", units_text(wanted)) : units_text(wanted),
               found ? scratch_text("in %s", units_text(found)) : units_text(found));
        note_annotation(c, contract, annotation);
    }
    return in_units(c, is_unjudged(value) && !c->is_deep ? fact_any(FACT_TENSOR) : value, wanted);
}

/* Named types */

static bool is_written_fraction(const Node *written) {
    if (written && is_negated_number(written))
        written = written->operand;
    return written && written->kind == NODE_NUMBER &&
           written->number.value != trunc(written->number.value);
}

void require_fit(Checker *c, const Contract *contract, const Fact *type, const Fact *value) {
    bool is_integer = type->kind == FACT_TENSOR && type->tensor.is_integer;
    if (!fits(c, type, value))
        refuse(c, contract, type_text(c, type), type_text(c, value));
    else if (is_integer && contract->site != ON_RESULT && is_written_fraction(contract->written))
        refuse(c, contract, "I64",
               scratch_text("the fraction %s", source_text(contract, contract->written)));
}

static void require_field(Checker *c, const Contract *contract, const Declaration *type,
                          const Node *member, const Fact *record) {
    const Symbol *name = symbol_in(c, type->script, member->name);
    const Fact *found = find_field_of(c, record, name);
    if (!found) {
        breach(c, contract->at, culprit_of(contract), "%s must be %s, but has no field %s",
               subject_of(contract), type->name->text.bytes, name->text.bytes);
        return;
    }
    if (member->pair.type->kind != NODE_SHAPE || node_count(member->pair.type->items) > MAX_RANK)
        return;
    const Fact *wanted = shape_promised(c, &(Contract){.script = type->script}, member->pair.type);
    if (!is_fully_known(found) || !is_fully_known(wanted) ||
        shape_equal(found->tensor.shape, wanted->tensor.shape))
        return;
    breach(c, contract->at, culprit_of(contract),
           "the field %s of %s must have the shape %s, but has %s", name->text.bytes,
           subject_of(contract), sizes_text(wanted->tensor.shape), sizes_text(found->tensor.shape));
    add_origin(c, found, NULL, name->text.bytes);
}

/* Any record will do that has the fields. */
static void require_fields(Checker *c, const Contract *contract, const Declaration *type,
                           const Fact *value) {
    if (is_untyped(value) || (value->kind == FACT_RECORD && value->parts.type == type))
        return;
    if (value->kind != FACT_RECORD) {
        refuse(c, contract, type->name->text.bytes, type_text(c, value));
        return;
    }
    for (const Node *member = type->node->declaration.members; member; member = member->next)
        require_field(c, contract, type, member, value);
}

/* In numeric mode a lone name that means nothing is most likely a misspelt unit. */
static void require_meaning(Checker *c, const Contract *contract, const Node *annotation) {
    if (!is_lone_name(annotation) || contract->is_assumption ||
        name_is(c->module->tree.mode, "systems"))
        return;
    const Symbol *name = symbol_of(c, annotation->name);
    if (!name->type && !name->is_type_parameter && !is_predefined_type(annotation->name))
        breach(c, annotation, annotation, "there is no unit or type named %s", name->text.bytes);
}

static bool leaves_arguments_open(const Node *annotation, const Fact *type) {
    return is_lone_name(annotation) &&
           (type->kind == FACT_LIST || type->kind == FACT_DICT || type->kind == FACT_CASE);
}

static const Fact *admit_type(Checker *c, const Contract *contract, const Node *annotation,
                              const Fact *value) {
    Conversion conversion = conversion_for(annotation, contract->site);
    const Declaration *record =
        is_lone_name(annotation)
            ? own_record_type(c, symbol_in(c, contract->script, annotation->name))
            : NULL;
    bool is_structural = record && (record->node->kind == NODE_TYPE ||
                                    (contract->site == ON_PARAMETER && !c->is_deep));
    if (is_structural)
        require_fields(c, contract, record, value);
    if (c->is_deep)
        return convert_fact(c, contract->at, conversion, value);

    require_meaning(c, contract, annotation);
    const Fact *type = declared_type(c, annotation, contract->types);
    if (!is_structural) {
        require_fit(c, contract, type, value);
        if (contract->site == ON_RESULT && !fits(c, type, value))
            note_annotation(c, contract, annotation);
    }
    if (type->kind == FACT_UNKNOWN)
        return contract->site == ON_PARAMETER ? type
                                              : convert_fact(c, contract->at, conversion, value);
    bool says_more = !is_untyped(value) && fits(c, type, value);
    return contract->site == ON_LET && leaves_arguments_open(annotation, type) && says_more ? value
                                                                                            : type;
}

const Fact *admit(Checker *c, const Contract *contract, const Node *annotation, const Fact *value) {
    if (annotation->kind == NODE_SHAPE)
        return admit_shape(c, *contract, annotation, value);
    if (names_units(c, contract, annotation))
        return admit_units(c, contract, annotation, value);
    return admit_type(c, contract, annotation, value);
}
