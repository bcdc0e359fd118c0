/* Running a program, declared in program.h. */
#include <alloca.h>

#include "base/pool.h"
#include "tensor/instruction.h"

enum {
    TILE_BYTES = 4096,
    PAGE = 4096, /* a load waits for a store to a near place in any page, so tiles start alike */
    STRIP = 256, /* work is shared in these, which keeps vectors whole and cores off one line */
};

/* The elements [begin, end) of the tile that starts at `origin`. */
typedef struct {
    size_t origin, begin, end;
    char *registers, *room;
} Part;

/* Where a value that is not broadcast has the part's first element. */
ALWAYS_INLINE void *address(const Location *location, const Part *part) {
    if (location->data)
        return element_address(location->data, location->dtype, part->begin);
    char *tile = location->reg == ROOM ? part->room
                                       : part->registers + (size_t)(location->reg - 1) * TILE_BYTES;
    return element_address(tile, location->dtype, part->begin - part->origin);
}

ALWAYS_INLINE Patch first_patch(const Walk *walk, const Part *part) {
    return walk ? walk_patch(walk, part->begin, part->end)
                : (Patch){.rows = 1, .columns = part->end - part->begin};
}

/* An operand over the instruction's first patch of the part, whose rows have this length. */
ALWAYS_INLINE Stream stream_of(const Instruction *instruction, int operand, const Part *part,
                               const Patch *patch) {
    const Location *in = &instruction->in[operand];
    const Walk *walk = instruction->walk;
    if (!in->is_broadcast)
        return (Stream){address(in, part), patch->columns, false};
    if (!walk)
        return (Stream){in->data, 0, true};
    return (Stream){element_address(in->data, in->dtype, patch->offset[operand]),
                    walk->axis[1].stride[operand], !walk->axis[0].stride[operand]};
}

static void run_map(const Instruction *instruction, Part part) {
    while (part.begin < part.end) {
        Patch patch = first_patch(instruction->walk, &part);
        Stream in[TRACKS];
        for (int i = 0; i < instruction->count; i++)
            in[i] = stream_of(instruction, i, &part, &patch);
        instruction->kernels->map[instruction->kind](address(&instruction->out, &part), in,
                                                     patch.rows, patch.columns);
        part.begin += patch.rows * patch.columns;
    }
}

/* patch is the chain's, whose offsets are right only for the walk that it came from. */
ALWAYS_INLINE void set_link(MapLink *link, const Instruction *instruction, const Part *part,
                            Patch patch) {
    if (instruction->walk)
        patch = first_patch(instruction->walk, part);
    bool is_fresh = instruction->carried == NOT_CARRIED;
    link->kind = instruction->kind;
    link->position = is_fresh ? 0 : instruction->carried;
    link->fresh = is_fresh ? stream_of(instruction, 0, part, &patch) : (Stream){0};
    for (int i = 0, others = 0; i < instruction->count; i++)
        if (i != link->position)
            link->other[others++] = stream_of(instruction, i, part, &patch);
    link->out = instruction->is_only_carried ? NULL : address(&instruction->out, part);
}

/* What is too short for the chain kernel goes through the links' own kernels. */
static void run_chain(const Instruction *first, Part part) {
    size_t length = (size_t)first->chain_length, step = first->kernels->chain_step;
    MapLink links[LONGEST_CHAIN];
    while (part.begin < part.end) {
        Patch patch = first_patch(first->chain_walk, &part);
        if (patch.columns < step) {
            Part rest = part;
            rest.end = part.begin += patch.columns;
            for (size_t i = 0; i < length; i++)
                run_map(&first[i], rest);
            continue;
        }
        for (size_t i = 0; i < length; i++)
            set_link(&links[i], &first[i], &part, patch);
        size_t columns = patch.columns & -step;
        first->kernels->chain(links, length, patch.rows, columns);
        part.begin += patch.rows * columns;
    }
}

static void run_tile(const Program *program, const Part *tile) {
    const Instruction *next = program->code, *end = next + program->count;
    size_t count = tile->end - tile->begin;
    for (; next < end; next += next->chain_length) {
        const Location *in = next->in, *out = &next->out;
        if (next->action == LOAD)
            next->kernels->load(address(out, tile), address(in, tile), in->dtype, count);
        else if (next->action == STORE)
            next->kernels->store(address(out, tile), out->dtype, address(in, tile), count);
        else if (next->chain_length > 1)
            run_chain(next, *tile);
        else
            run_map(next, *tile);
    }
}

const void *program_read(const Program *program, size_t begin, size_t count, void *room) {
    const Location *result = &program->code[program->count - 1].out;
    size_t length = program->count == 1 ? count : TILE_BYTES / program->widest;
    char *registers = alloca(program->registers * TILE_BYTES + PAGE);
    Part tile = {.registers = registers + -(uintptr_t)registers % PAGE};
    for (size_t done = 0; done < count; done += length) {
        tile.origin = tile.begin = begin + done;
        tile.end = begin + min_size(done + length, count);
        tile.room = room ? element_address(room, result->dtype, done) : NULL;
        run_tile(program, &tile);
    }
    return result->data ? element_address(result->data, result->dtype, begin) : room;
}

typedef struct {
    const Program *program;
    size_t count;
} Run;

static void run_strips(void *job, size_t begin, size_t end) {
    const Run *run = job;
    size_t first = begin * STRIP;
    program_read(run->program, first, min_size(end * STRIP, run->count) - first, NULL);
}

void program_run(const Program *program, size_t count) {
    pool_for(run_strips, &(Run){program, count}, ceil_div(count, STRIP), STRIP * program->cost);
}
