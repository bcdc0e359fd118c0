/* The tile executor, a vectorised interpreter. Compiling lowers each step to kernel calls, with
 * conversions between dtypes, and allocates registers by a linear scan. Running makes each call in
 * turn on one tile. A call that broadcasts an operand is made once for each patch of the tile.
 * A compiled loop (tile_loop.h) stands in for a run of cheap calls. */
#include "ir/tile_program.h"

#include <alloca.h>

#include "base/compiling.h"
#include "base/pool.h"
#include "ir/tile_loop.h"

enum {
    PAGE = 4096,
    FEW_REGISTERS = 3,           /* so many still fit the cache with two pages each */
    CALLS_PER_STEP = TRACKS + 2, /* a conversion for each operand, the kernel, and one more */
    MAX_REGISTERS = 256,
    UNPICKED = UINT16_MAX,
    LOOP_SPEEDUP = 3, /* of a compiled step over a kernel call */
    MOST_STREAMS = 32,
    UNCACHED_BYTES = 24 << 20, /* of all the streams together */
    LEAST_COMPILED = 1 << 15,  /* calls times elements. Fewer do not repay looking a loop up. */
};

struct TileProgram {
    size_t elements, count, registers;
    size_t widest; /* bytes in an element */
    Sink sink;
    size_t passes;  /* over a tile: its loops, and the instructions outside them */
    size_t streams; /* arrays that are worth prefetching */
    const Location *stream[MOST_STREAMS];
    Instruction code[];
};

static size_t map_cost(MapKind kind) {
    static const uint8_t costs[] = {
#define PRIMITIVE(NAME, name, arity, cost, ...) [MAP_##NAME] = (cost),
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"
    };
    return costs[kind];
}

size_t step_cost(const Step *step) {
    return step->kind == STEP_MAP ? map_cost(step->map) : 1;
}

Location location_of(const Array *x, size_t count) {
    char *data = (char *)array_read(x);
    return (Location){.data = data, .is_broadcast = x->count < count, .dtype = x->dtype};
}

Location location_of_result(Array *x) {
    return (Location){.data = array_write(x), .dtype = x->dtype};
}

Location location_in_register(DType dtype) {
    return (Location){.reg = UNPICKED, .dtype = dtype};
}

Location location_in_room(DType dtype) {
    return (Location){.reg = ROOM, .dtype = dtype};
}

/* Compiling */

TileProgram *tile_program_new(size_t steps, size_t elements) {
    TileProgram *program =
        scratch(1, sizeof *program + steps * CALLS_PER_STEP * sizeof(Instruction));
    *program = (TileProgram){.elements = elements, .widest = 1};
    return program;
}

static Instruction *append(TileProgram *program, const Location *in, int count, Location out) {
    size_t index = program->count++;
    Instruction *instruction = &program->code[index];
    if (is_register(out))
        out.reg = (uint16_t)(index + 1);
    *instruction = (Instruction){.count = count, .out = out, .last_reader = index};
    for (int i = 0; i < count; i++) {
        instruction->in[i] = in[i];
        if (is_register(in[i]))
            program->code[in[i].reg - 1].last_reader = index;
    }
    program->widest = max_size(program->widest, dtype_size(out.dtype));
    return instruction;
}

/* An f16 or bf16 value is kept in a register as the f32 that the next step will want. */
static Location add_rounding(TileProgram *program, Location in, DType narrow) {
    Instruction *instruction = append(program, &in, 1, location_in_register(F32));
    instruction->action = MAP;
    instruction->kind = narrow == F16 ? MAP_AS_F16 : MAP_AS_BF16;
    instruction->real = F32;
    return instruction->out;
}

/* The kernels convert only to and from f32 and f64, so any other pair goes through f64. */
static Location add_conversion(TileProgram *program, Location in, Location out) {
    if (is_register(out) && is_register(in) && in.dtype == out.dtype)
        return in;
    if (is_register(out) && in.dtype == F32 && (out.dtype == F16 || out.dtype == BF16))
        return add_rounding(program, in, out.dtype);
    if (!dtype_is_real(in.dtype) && !dtype_is_real(out.dtype))
        in = add_conversion(program, in, location_in_register(F64));
    Instruction *instruction = append(program, &in, 1, out);
    instruction->action = dtype_is_real(out.dtype) ? LOAD : STORE;
    instruction->real = dtype_is_real(out.dtype) ? out.dtype : in.dtype;
    return instruction->out;
}

static const Walk *broadcasting_walk(const Step *step, Shape shape, const Location *in) {
    bool is_needed = false;
    for (int i = 0; i < step->count; i++)
        is_needed |= in[i].is_broadcast && step->in[i]->count > 1;
    if (!is_needed)
        return NULL;
    WalkAxis axis[MAX_RANK];
    for (int i = 0; i < shape.rank; i++)
        axis[i] = (WalkAxis){.size = shape.dim[i]};
    for (int i = 0; i < step->count; i++)
        walk_broadcast(axis, shape.rank, i, in[i].is_broadcast ? step->in[i]->shape : shape);
    Walk *walk = scratch(1, sizeof *walk);
    walk_init(walk, axis, shape.rank);
    return walk;
}

Location tile_program_add(TileProgram *program, const Step *step, Shape shape, const Location *in,
                          Location out) {
    if (step->kind == STEP_CONVERT)
        return add_conversion(program, in[0], out);

    Location reals[TRACKS], anywhere = location_in_register(step->real);
    for (int i = 0; i < step->count; i++)
        reals[i] = in[i].dtype == step->real ? in[i] : add_conversion(program, in[i], anywhere);
    /* A kernel that gives a mask writes only 0 and 1, which a register can keep as reals. */
    if (is_register(out) && out.dtype == BOOL)
        out = anywhere;
    bool is_direct = out.dtype == step->real;
    Instruction *instruction = append(program, reals, step->count, is_direct ? out : anywhere);
    instruction->action = MAP;
    instruction->kind = step->map;
    instruction->real = step->real;
    instruction->walk = broadcasting_walk(step, shape, in);
    return is_direct ? instruction->out : add_conversion(program, instruction->out, out);
}

/* The lowest register that is free at an instruction. A kernel may overwrite an operand that it
 * reads for the last time, but a conversion may not, since the elements differ in size. Nor may a
 * loop, which does all its instructions at once. */
static uint16_t free_register(const TileProgram *program, const uint16_t *busy_until,
                              size_t index) {
    const Instruction *instruction = &program->code[index];
    size_t needed_from =
        instruction->loop ? instruction->loop->first : index + (instruction->action == MAP);
    uint16_t reg = ROOM + 1;
    while (reg <= program->registers && busy_until[reg] >= needed_from)
        reg++;
    assert(reg < MAX_REGISTERS);
    return reg;
}

static void allocate_registers(TileProgram *program) {
    uint16_t busy_until[MAX_REGISTERS] = {0};
    for (size_t index = 0; index < program->count; index++) {
        Instruction *instruction = &program->code[index];
        for (Location *in = instruction->in; in < instruction->in + instruction->count; in++)
            if (is_register(*in))
                in->reg = program->code[in->reg - 1].out.reg;
        if (!is_register(instruction->out) || stays_in_loop(instruction))
            continue;
        uint16_t reg = instruction->out.reg = free_register(program, busy_until, index);
        busy_until[reg] = (uint16_t)instruction->last_reader;
        program->registers = max_size(program->registers, reg);
    }
}

static size_t cost_of(const TileProgram *program) {
    size_t executed = 0, compiled = 0;
    for (const Instruction *at = program->code; at < program->code + program->count; at++)
        *(at->loop ? &compiled : &executed) += at->action == MAP ? map_cost(at->kind) : 1;
    return executed + ceil_div(compiled, LOOP_SPEEDUP);
}

static void add_stream(TileProgram *program, const Location *location) {
    for (size_t i = 0; i < program->streams; i++)
        if (program->stream[i]->data == location->data)
            return;
    if (location->data && !location->is_broadcast && program->streams < MOST_STREAMS)
        program->stream[program->streams++] = location;
}

/* Prefetching slows a program whose arrays are in the cache, or that makes only one pass. */
static void find_streams(TileProgram *program) {
    if (program->passes == 1 || program->elements < UNCACHED_BYTES / MOST_STREAMS / sizeof(double))
        return;
    for (const Instruction *at = program->code; at < program->code + program->count; at++) {
        for (int i = 0; i < at->count; i++)
            add_stream(program, &at->in[i]);
        add_stream(program, &at->out);
    }
    size_t bytes = 0;
    for (size_t i = 0; i < program->streams; i++)
        bytes += program->elements * dtype_size(program->stream[i]->dtype);
    if (bytes < UNCACHED_BYTES)
        program->streams = 0;
}

size_t tile_program_finish(TileProgram *program, Sink sink) {
    for (size_t index = 0; index < program->count; index++)
        program->code[index].kernels = kernels_for(program->code[index].real);
    if (program->elements * program->count >= LEAST_COMPILED || compile_mode() == COMPILE_ALWAYS)
        tile_loops_compile(program->code, program->count, program->elements, sink);
    program->sink = sink;
    allocate_registers(program);
    for (size_t index = 0; index < program->count; index++)
        program->passes += !program->code[index].loop || program->code[index].loop->first == index;
    find_streams(program);
    return cost_of(program);
}

bool tile_program_adds(const TileProgram *program) {
    const TileLoop *last = program->code[program->count - 1].loop;
    return last && last->adds;
}

/* Running */

static void map_patches(const Instruction *instruction, const ProgramTile *tile) {
    const WalkAxis *columns = &instruction->walk->axis[0], *rows = &instruction->walk->axis[1];
    MapKernel *kernel = instruction->kernels->map[instruction->kind];
    DType real = instruction->out.dtype;
    for (size_t done = 0; done < tile->count;) {
        Patch patch = walk_patch(instruction->walk, tile->begin + done, tile->begin + tile->count);
        Stream stream[TRACKS];
        for (int i = 0; i < instruction->count; i++) {
            const Location *in = &instruction->in[i];
            size_t offset = in->is_broadcast ? (size_t)patch.offset[i] : done;
            stream[i] = (Stream){.data = element_address(tile_address(in, tile), real, offset),
                                 .row_step = rows->stride[i],
                                 .repeats = !columns->stride[i]};
        }
        kernel(element_address(tile_address(&instruction->out, tile), real, done), stream,
               patch.rows, patch.columns);
        done += patch.rows * patch.columns;
    }
}

ALWAYS_INLINE void execute(const Instruction *instruction, const ProgramTile *tile) {
    const Location *in = instruction->in, *out = &instruction->out;
    const Kernels *kernels = instruction->kernels;
    if (instruction->action == LOAD) {
        kernels->load(tile_address(out, tile), tile_address(in, tile), in->dtype, tile->count);
    } else if (instruction->action == STORE) {
        kernels->store(tile_address(out, tile), out->dtype, tile_address(in, tile), tile->count);
    } else if (instruction->walk) {
        map_patches(instruction, tile);
    } else {
        Stream stream[TRACKS];
        for (int i = 0; i < instruction->count; i++)
            stream[i] = (Stream){.data = tile_address(&in[i], tile), .repeats = in[i].is_broadcast};
        kernels->map[instruction->kind](tile_address(out, tile), stream, 1, tile->count);
    }
}

/* Whether the program is one pass that keeps nothing in the cache, and so needs no tiles. */
static bool is_one_pass(const TileProgram *program) {
    const TileLoop *loop = program->code[0].loop;
    return program->passes == 1 && program->registers == 0 && (!loop || loop->spreads == 0);
}

/* A tile that ends inside a row of a sum ends after its last lane. */
static size_t tile_length(const TileProgram *program, size_t done, size_t longest) {
    if (program->sink.kind != ROW_SUMS || program->sink.length % SUM_LANES == 0)
        return longest;
    return longest - (done + longest) % program->sink.length % SUM_LANES;
}

/* Only one pass of a tile reads each stream, so memory would be idle during the others. Instead a
 * part of the next tile is fetched after every pass. */
ALWAYS_INLINE void prefetch(const TileProgram *program, const ProgramTile *tile, size_t pass) {
    size_t share = tile->count / program->passes, first = tile->begin + tile->count + pass * share;
    for (size_t i = 0; i < program->streams && first + share <= program->elements; i++) {
        const Location *stream = program->stream[i];
        const char *start = element_address(stream->data, stream->dtype, first);
        for (size_t byte = 0; byte < share * dtype_size(stream->dtype); byte += CACHE_LINE)
            __builtin_prefetch(start + byte);
    }
}

/* Registers start on pages, as large arrays do, to avoid 4K aliasing: a load waits for an earlier
 * store whose address is nearly the same within its page. */
static void run_tiles(const TileProgram *program, size_t begin, size_t count, void *room,
                      void *totals) {
    DType dtype = program->code[program->count - 1].out.dtype;
    size_t bytes = program->registers <= FEW_REGISTERS ? 2 * PAGE : PAGE;
    size_t longest = is_one_pass(program) ? count : bytes / program->widest;
    char *registers = alloca(program->registers * bytes + PAGE);
    ProgramTile tile = {.register_bytes = bytes,
                        .registers = registers + -(uintptr_t)registers % PAGE,
                        .totals = totals};
    for (size_t done = 0; done < count; done += tile.count) {
        tile.begin = begin + done;
        tile.count = count - done <= longest ? count - done : tile_length(program, done, longest);
        tile.room = room ? element_address(room, dtype, done) : NULL;
        tile.summed = done;
        for (size_t i = 0, pass = 0; i < program->count;) {
            const TileLoop *loop = program->code[i].loop;
            if (loop)
                tile_loop_run(loop, &tile);
            else
                execute(&program->code[i], &tile);
            i = loop ? loop->end : i + 1;
            if (program->streams > 0)
                prefetch(program, &tile, pass++);
        }
    }
}

const void *tile_program_read(const TileProgram *program, size_t begin, size_t count, void *room) {
    assert(!tile_program_adds(program));
    const Location *result = &program->code[program->count - 1].out;
    run_tiles(program, begin, count, room, NULL);
    return result->data ? element_address(result->data, result->dtype, begin) : room;
}

void tile_program_add_up(const TileProgram *program, size_t begin, size_t rows, size_t columns,
                         void *totals) {
    assert(tile_program_adds(program));
    size_t length = program->sink.length;
    if (rows == 1 || columns == length) {
        run_tiles(program, begin, rows * columns, NULL, totals);
        return;
    }
    assert(program->sink.kind == COLUMN_SUMS);
    ProgramTile first = {.begin = begin, .count = columns, .totals = totals};
    if (is_one_pass(program) && tile_loop_run_strip(program->code[0].loop, &first, rows, length))
        return;
    for (size_t row = 0; row < rows; row++)
        run_tiles(program, begin + row * length, columns, NULL, totals);
}

typedef struct {
    const TileProgram *program;
    size_t count;
} ProgramRun;

/* Work is shared in strips, which keeps vectors whole and two cores off one cache line. */
enum { STRIP = 256 };

static void run_strips(void *job, size_t begin, size_t end) {
    const ProgramRun *run = job;
    size_t first = begin * STRIP;
    tile_program_read(run->program, first, min_size(end * STRIP, run->count) - first, NULL);
}

void tile_program_run(const TileProgram *program, size_t count) {
    ProgramRun run = {.program = program, .count = count};
    pool_for(run_strips, &run, ceil_div(count, STRIP), STRIP * cost_of(program));
}
