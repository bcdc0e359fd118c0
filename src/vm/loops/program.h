/* program.h: one compiled version of a loop: its machine code, what it expects on entry, and how
 * to store its variables at each exit.
 *
 * The code holds no counted reference, and releases none. So every object that it reaches stays
 * alive until the exit, which then retains what the variables hold. It has no address of a variable
 * or an object in it: all come from the inputs, which are found afresh at each entry. */
#ifndef TWILL_VM_LOOPS_PROGRAM_H
#define TWILL_VM_LOOPS_PROGRAM_H

#include "jit/machine_code.h"
#include "transforms/tape.h"
#include "vm/loops/hot.h"

/* What is known of a value while compiling, and so how it is held. */
typedef enum {
    TERM_NEVER, /* control does not come this far */
    TERM_UNIT,
    TERM_BOOL,
    TERM_WHOLE, /* a number that is whole and is not -0, held as an integer */
    TERM_NUMBER,
    TERM_I64,
    TERM_MIXED, /* a number or an I64, held as a Value is */
    TERM_OBJECT,
    TERM_FOLLOWED, /* a number that reverse mode may follow: a float, and a TapeMark as its kind */
} TermTag;

typedef struct {
    TermTag tag;
    Kind kind;         /* of an object */
    int64_t low, high; /* the bounds of a whole number */
} TermType;

/* Within the greater bound, arithmetic on numbers is exact. Two within the lesser have a product
 * that an integer holds. */
#define SMALL_WHOLE ((int64_t)1 << 31)
#define LARGEST_WHOLE ((int64_t)1 << 52)

static inline bool is_real_type(TermType type) {
    return type.tag == TERM_WHOLE || type.tag == TERM_NUMBER || type.tag == TERM_FOLLOWED;
}

/* Whether a second word goes with the value. */
static inline bool has_kind(TermTag tag) {
    return tag == TERM_MIXED || tag == TERM_FOLLOWED;
}

static inline bool is_followed_value(Value value) {
    ScalarOperand operand;
    return value.kind == KIND_TENSOR && is_lean_operand(value.tensor->array, &operand);
}

/* Not for a type that has a kind beside it. */
static inline Kind kind_of_type(TermType type) {
    static const Kind kinds[] = {
        [TERM_UNIT] = KIND_UNIT,     [TERM_BOOL] = KIND_BOOL, [TERM_WHOLE] = KIND_NUMBER,
        [TERM_NUMBER] = KIND_NUMBER, [TERM_I64] = KIND_I64,
    };
    return type.tag > TERM_I64 ? type.kind : kinds[type.tag];
}

/* Speculation. A site is the address of a node, or of one of its bytes if it has several. Once a
 * guess there has proved wrong, the next version assumes less. */

typedef struct {
    const void *site;
    int level;
} SiteDoubt;

typedef struct {
    SiteDoubt *items;
    size_t count, capacity;
} Doubts;

int doubt_level(const Doubts *doubts, const void *site);
void doubt_raise(Doubts *doubts, const void *site, int level);

/* The levels of doubt of an input. With none, a small whole number is expected to stay small. */
enum { MAY_BE_LARGE = 1, MAY_BE_FRACTION, MAY_BE_MIXED };

/* The type to expect of an input that now has this value. */
TermType type_expected(Value value, int doubt);

/* Inputs */

typedef enum { FROM_SLOT, FROM_UPVALUE, FROM_LINK, FROM_FIELD, FROM_STATE } InputSource;

/* The inputs that are no variable of the program. */
enum { STATE_AT, STATE_STOP, STATE_STEP, STATE_SEQUENCE, STATE_DRAWS, STATE_COUNT };

enum { MOST_INPUTS = 64, NO_INPUT = -1 };

typedef struct {
    InputSource source;
    int parent; /* the input that has the closure or the record; or NO_INPUT, for the frame */
    Link link;  /* the index is that of the slot, upvalue, name, entry or state */
    TermType type;
    bool is_assigned;
    bool is_source; /* a tensor that reverse mode follows, and whose mark stands for its kind */
    int same_as;    /* an earlier input that is the same variable, or NO_INPUT */
    const void *identity; /* the Function or the Builtin that it must be, or NULL */
    const void *site;
} LoopInput;

/* The places of the inputs, at one entry. */
typedef struct {
    Frame *frame;
    Value state[STATE_COUNT];
    Value *places[MOST_INPUTS];
} LoopEntry;

void entry_begin(LoopEntry *entry, Frame *frame, const LoopCursor *cursor);

/* NULL if it has no value, or may not be assigned as the input says. Its parent has a place. */
Value *entry_find(LoopEntry *entry, const LoopInput *input);

/* Exits */

typedef struct {
    bool is_input; /* or else a slot */
    uint32_t index;
    TermTag tag;
    Kind kind;
} LoopOutput;

/* A place in the tree at which the tree-walker can take over. Its snapshot holds the fuel, the end
 * of the undo log, the mark of the tape's next entry, the outputs, and the cursor of each `for`
 * under way. An output has no word if it is unit, and has its kind after it if it has one. */
typedef struct {
    Waypoint *path;
    size_t depth; /* 0 once the loop has ended */
    bool is_at_head;
    LoopOutput *outputs;
    size_t output_count;
} ExitPoint;

typedef struct {
    const ExitPoint *point; /* NULL if the checks of the prologue failed */
    const void *site;       /* of the guess that was wrong, or NULL */
    const char *reason;     /* for the profiler, or NULL */
    Span at;
} LoopExit;

enum { WORD_OF_FUEL, WORD_OF_UNDO, WORD_OF_TAPE, FIRST_OUTPUT_WORD };

enum { MOST_VARIABLES = 64, MOST_UNDOS = 64, MOST_QUERY_ARGUMENTS = 3, FUEL = 1 << 16 };

typedef struct {
    void *address;
    uint64_t word;
} Undo;

/* The argument of the machine code. */
typedef struct {
    /* On entry, each input's word and kind. On exit, the snapshot. */
    uint64_t words[FIRST_OUTPUT_WORD + 2 * (MOST_INPUTS + MOST_VARIABLES) + 4 * MOST_LOOP_LEVELS];
    Undo undos[MOST_UNDOS]; /* the stores that the unfinished statement has made */
    int64_t refills;        /* of the fuel, of which each turn of any loop burns one */
    Machine *machine;
    struct {
        Native *native;
        size_t count;
        Value args[MOST_QUERY_ARGUMENTS], result;
    } query; /* see query.c */
    struct {
        ReverseLevel *level;
        TapeEntry *next;
        TapeMark next_mark;
        TapeMark last_mark; /* with a later one next, there may be no room for a turn */
    } tape;
} LoopExchange;

typedef struct {
    Object object;
    Arena arena;
    MachineCode *code;
    LoopInput *inputs;
    size_t input_count;
    bool may_have_aliases; /* some inputs come from other closures */
    bool has_tape, ran_out_of_tape;
    size_t turn_entries; /* the most that it adds to the tape before some loop comes round */
    size_t last_entries; /* of its latest run, and of those just before that ran out of tape */
    LoopExit *exits;
    size_t exit_count, exit_capacity;
    int64_t turn_nodes; /* about how many nodes the tree-walker runs for a turn */
    int64_t profit;     /* see hot.c */
} LoopProgram;

/* A temporary, with no code yet. */
LoopProgram *program_new(void);

/* Gives NULL if the inputs are not as the program expects. Otherwise it runs, stores the variables,
 * counts the turns and fills in the stop. */
const LoopExit *program_run(LoopProgram *program, LoopEntry *entry, LoopStop *stop, int64_t *turns);

/* Doubts each numeric input that is now of another type, up to that level. False if none is. */
bool program_learn(const LoopProgram *program, LoopEntry *entry, int most, Doubts *doubts);

/* translate.c: a temporary; or NULL, and then *refusal says why. */
LoopProgram *loop_translate(const LoopHeat *heat, LoopEntry *entry, const Doubts *doubts,
                            LoopExit *refusal);

#endif
