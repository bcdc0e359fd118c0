/* epilogue.c: folding maps, such as a bias and an activation, into the product before them.
 *
 * One block then goes through all the maps while another is still being multiplied. So no block
 * may write what another touches, which the reuse of the workspace could otherwise bring about. */
#include "schedule/lowering.h"

void add_product(Lowering *l, Action action, PlannedProduct product) {
    OpenProduct *open = &l->open;
    action.product = open->product = lasting_copy(l, &product, sizeof product);
    add_action(l, action);
    open->code_count = l->schedule->program.code.count;
    size_t size = dtype_size(product.real), m = product.size.m, n = product.size.n,
           k = product.size.k;
    open->footprints[0] = (Footprint){
        .first = action.out, .bytes = m * n * size, .is_written = true, .is_by_block = true};
    open->footprints[1] = (Footprint){.first = action.in[0], .bytes = m * k * size};
    open->footprints[2] = (Footprint){.first = action.in[1], .bytes = k * n * size};
    open->footprint_count = 3;
}

/* Gives the map the product's rows and columns, if it can have them. */
static bool conform(Action *map, size_t operand_count, ProductSize size) {
    if (map->rows == 1 && map->columns == size.m * size.n) {
        map->rows = (uint32_t)size.m;
        map->columns = (uint32_t)size.n;
        for (size_t i = 0; i < operand_count; i++)
            map->map.row_step[i] = map->map.repeats[i] ? 0 : map->columns;
    }
    return map->rows == size.m && map->columns == size.n;
}

static Footprint footprint_of_operand(const Action *map, size_t i, size_t size) {
    size_t step = map->map.row_step[i], length = map->map.repeats[i] ? 1 : map->columns;
    return (Footprint){.first = map->in[i],
                       .bytes = ((map->rows - 1) * step + length) * size,
                       .is_by_block = step == map->columns && length == map->columns};
}

static bool fold(Lowering *l, Action map, size_t operand_count, DType real) {
    OpenProduct *open = &l->open;
    PlannedProduct *product = open->product;
    if (!product || open->code_count != l->schedule->program.code.count || product->real != real ||
        !gemm_takes_epilogue(real, product->size) || product->epilogue_count == MOST_FOLDED ||
        !conform(&map, operand_count, product->size))
        return false;

    Footprint *added = &open->footprints[open->footprint_count];
    for (size_t i = 0; i < operand_count; i++)
        added[i] = footprint_of_operand(&map, i, dtype_size(real));
    added[operand_count] = open->footprints[0];
    added[operand_count].first = map.out;
    for (size_t i = 0; i <= operand_count; i++)
        for (const Footprint *earlier = open->footprints; earlier < added + i; earlier++)
            if (footprints_conflict(*earlier, added[i]))
                return false;

    open->footprint_count += operand_count + 1;
    if (!product->epilogue)
        product->epilogue = arena_alloc(&l->schedule->arena, MOST_FOLDED * sizeof map);
    product->epilogue[product->epilogue_count++] = map;
    return true;
}

void add_map(Lowering *l, Action map, size_t operand_count, DType real) {
    if (!fold(l, map, operand_count, real))
        add_action(l, map);
}
