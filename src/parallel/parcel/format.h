/* format.h: the inside of a parcel, which pack.c writes and unpack.c reads.
 *
 * It is a table of sections, one for each object, in breadth-first order, so neither side recurses
 * however deep a value is. A section is a run of cells, and its first has its tag and its number
 * as a captive. A cell holds a small value, a count, or the place of another section. Long runs of
 * bytes lie outside the cells, as payloads. */
#ifndef TWILL_PARALLEL_PARCEL_FORMAT_H
#define TWILL_PARALLEL_PARCEL_FORMAT_H

#include "parallel/parcel/parcel.h"

/* The comments give a section's further cells. A `key` is the address of an object that a worker
 * keeps from call to call, or 0. A `table` is a count, and a Str and a value for each entry. */
typedef enum {
    /* Those that are no captives */
    SECTION_ROOTS,       /* count, values */
    SECTION_MACHINE,     /* top level, root, streams, models; structs, enums, cases, epoch */
    SECTION_VARIABLE,    /* scope, name, whether it is bound, value */
    SECTION_MEMBER,      /* the record of a module, a position in it, value */
    SECTION_STR,         /* payload */
    SECTION_BARE_CASE,   /* as a case, with no payload */
    SECTION_BUILTIN,     /* its place in the machine's table */
    SECTION_CONSTRUCTOR, /* name, conversion */
    SECTION_STRUCT,      /* table of conversions */
    SECTION_ENUM,        /* table of cases */

    SECTION_TENSOR,      /* array: dtype, rank, sizes, payload */
    SECTION_COMPLEX,     /* two arrays */
    SECTION_BYTES,       /* payload */
    SECTION_QUANTIZED,   /* its form; a payload of the weights, or the struct on loan */
    SECTION_MODEL,       /* its settings, and three cells for each node of each tree */
    SECTION_GENERATOR,   /* payload of the state */
    SECTION_CASE,        /* name, payload */
    SECTION_LIST,        /* count, values */
    SECTION_RECORD,      /* count, whether it is pristine, module, struct, entries */
    SECTION_EXPORTS,     /* key, module, count, payloads of the names; the values are members */
    SECTION_DICT,        /* as a record */
    SECTION_TRANSFORMED, /* the place of its Builtin in the binary, what it has captured */
    SECTION_CLOSURE,     /* view, offset of the function, upvalues */
    SECTION_UPVALUE,     /* value */
    SECTION_VIEW,        /* key, module, scope */
    SECTION_SCOPE,       /* key, ScopeKind, parent */
    SECTION_MODULE,      /* key, identity, name, text, two flags; structs, imported ones, enums */
} SectionTag;

enum { FIRST_CAPTIVE_SECTION = SECTION_TENSOR };

typedef enum { SCOPE_OF_ENTRY, SCOPE_OF_MODULE, SCOPE_OF_BLOCK } ScopeKind;

/* The tag of any other cell is the Kind of a value that is no object. */
enum { CELL_SECTION = KIND_TENSOR, CELL_CAPTIVE };

struct Cell {
    uint64_t tag, word;
};

/* A sealed parcel is this, the cells, the starts, the payloads' lengths, and then the payloads. */
typedef struct {
    uint64_t cell_count, section_count, payload_count, may_have_cycles;
} SealedHeader;

enum { PAYLOAD_ALIGNMENT = 8 };

/* Builtins lie as far from this in every process that runs the same binary. */
#define BUILTIN_ANCHOR ((uintptr_t)ELEMENTS_UNKNOWN)

#endif
