/* The readers of npy, npz and safetensors files and of tables, on sound files and on damaged ones.
 */
#include <math.h>
#include <stdio.h>

#include "../harness/check.h"
#include "../harness/folder.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "formats/tables/csv.h"
#include "formats/tables/table.h"
#include "formats/tensors/store.h"
#include "ops/elementwise.h"
#include "value/table.h"
#include "vm/operator.h"
#include "vm/print.h"

/* Any bits at all, NaNs with payloads among them. */
static Array *random_array(DType dtype, size_t most_rank, size_t longest) {
    size_t rank = random_below(most_rank + 1);
    Dim *dims = shape_room(rank);
    for (size_t axis = 0; axis < rank; axis++)
        dims[axis] = (Dim)random_below(longest + 1);
    Array *x = array_new(dtype, (Shape){dims, (int)rank});
    uint8_t *bytes = array_write(x);
    for (size_t i = 0; i < array_bytes(x); i++)
        bytes[i] = (uint8_t)(dtype == BOOL ? random_below(2) : random_bits());
    return x;
}

static bool same_array(const Array *a, const Array *b) {
    return a->dtype == b->dtype && shape_equal(a->shape, b->shape) &&
           memcmp(array_read(a), array_read(b), array_bytes(a)) == 0;
}

/* What a file must hold of x. */
static Array *with_one_nan(Array *x) {
    static const uint64_t nans[DTYPE_COUNT] = {
        [F16] = 0x7E00, [BF16] = 0x7FC0, [F32] = 0x7FC00000, [F64] = 0x7FF8000000000000};
    Array *copy = array_copy(x);
    for (size_t i = 0; dtype_class(x->dtype) == CLASS_FLOAT && i < x->count; i++)
        if (isnan(array_get(x, i)))
            memcpy(element_address(array_read(copy), x->dtype, i), &nans[x->dtype],
                   dtype_size(x->dtype));
    return copy;
}

static Value record_of_every_dtype(size_t most_rank, size_t longest) {
    Table *record = table_new(0);
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        table_set_c(record, scratch_text("\"é\\\n%s", dtype_name(dtype)),
                    array_value(random_array(dtype, most_rank, longest)));
    return record_value(record);
}

static void npy_keeps_every_bit(void) {
    for (size_t round = 0; round < 35; round++) {
        Array *x = random_array((DType)(round % DTYPE_COUNT), 3, 40);
        store_save(array_value(x), in_folder("a.npy"));
        Array *y = value_array(store_load(in_folder("a.npy")));
        CHECK(x->dtype == BF16 ? y->dtype == F32 : same_array(with_one_nan(x), y), "round %zu",
              round);
        for (size_t i = 0; i < x->count; i++)
            CHECK(same_bits(array_get(x, i), array_get(y, i)), "round %zu, element %zu", round, i);
    }
}

static void safetensors_keeps_every_bit_and_aligns_it(void) {
    for (int round = 0; round < 10; round++) {
        const Table *saved = record_of_every_dtype(3, 41).table;
        store_save(record_value((Table *)saved), in_folder("a.safetensors"));
        const Table *loaded = store_load(in_folder("a.safetensors")).table;
        CHECK(loaded->count == saved->count, "%u tensors", loaded->count);
        for (size_t i = 0; i < loaded->count; i++) {
            const Array *x = value_array(loaded->entries[i].value);
            CHECK(str_equal(loaded->entries[i].key, saved->entries[i].key), "name %zu", i);
            CHECK(same_array(x, with_one_nan(value_array(saved->entries[i].value))), "tensor %zu",
                  i);
            CHECK((uintptr_t)array_read(x) % dtype_size(x->dtype) == 0, "%zu is unaligned", i);
        }
    }
}

/* One NaN with every bit set, at the edges of a vector and of a block, among infinities. */
static void every_format_writes_one_nan(void) {
    static const char *const file_names[] = {"a.bin", "a.npy", "a.safetensors", "a.npz"};
    static const Dim lengths[] = {1, 2, 8, 9, (1 << 18) + 1};
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++)
        for (size_t i = 0; dtype_class(dtype) == CLASS_FLOAT && i < COUNT_OF(lengths); i++)
            for (size_t format = 0; format < COUNT_OF(file_names); format++) {
                Array *x = array_copy(array_filled(dtype, SHAPE(lengths[i]), -INFINITY));
                memset(element_address(array_read(x), dtype, x->count - 1), 0xFF,
                       dtype_size(dtype));
                bool is_tree = format >= 2;
                Table *tree = table_new(1);
                table_set_c(tree, "x", array_value(x));
                store_save(is_tree ? record_value(tree) : array_value(x),
                           in_folder(file_names[format]));
                Value loaded = store_load(in_folder(file_names[format]));
                Array *y = value_array(is_tree ? table_get_c(loaded.table, "x") : loaded);
                CHECK(same_array(y, with_one_nan(tensor_cast(x, y->dtype))), "%s of %zu in %s",
                      dtype_name(dtype), x->count, file_names[format]);
            }
}

/* Damage. */

static void require_the_name(UNUSED void *data, const char *message) {
    CHECK(strstr(message, "damaged"), "the file is not named: %s", message);
}

/* Comparing reads the mapped elements. */
static void load_it(void *path) {
    Value value = store_load(*(Chars *)path);
    if (value.kind == KIND_RECORD)
        value_equal(value, store_load(*(Chars *)path));
}

static void read_it_as_table(void *path) {
    value_text(read_table(*(Chars *)path, (TableOptions){0}));
}

static void read_it_with_options(void *path) {
    value_text(read_table(
        *(Chars *)path,
        (TableOptions){.separator = chars_of("é"), .decimal = ',', .has_skip = true, .skip = 1}));
}

static void read_it_without_header(void *path) {
    TableOptions options = {.header = ANSWER_NO, .keep_blank = ANSWER_YES, .footer = 1};
    value_text(read_table(*(Chars *)path, options));
}

static void read_it_as_frame(void *path) {
    read_frame(*(Chars *)path, (TableOptions){0});
}

static void read_it_as_matrix(void *path) {
    read_matrix(*(Chars *)path, (TableOptions){0});
}

static bool is_read(ProtectedFn *reader, Chars bytes) {
    Mark mark = temporaries_mark();
    Chars path = in_folder("damaged");
    write_afresh(path, bytes);
    size_t before = memory_use().allocated;
    bool succeeded = protect(reader, require_the_name, &path);
    CHECK(memory_use().allocated - before < 1 << 20, "a small file took a megabyte");
    temporaries_cut(mark);
    return succeeded;
}

/* Changes a few bytes at a time, mostly to ones that mean something. */
static void read_with_damage(ProtectedFn *reader, Chars sound, Chars likely) {
    enum { ROUNDS = 600 };
    char *bytes = scratch(sound.length, 1);
    for (int round = 0; round < ROUNDS; round++) {
        memcpy(bytes, sound.bytes, sound.length);
        for (size_t left = 1 + random_below(3); left > 0; left--)
            bytes[random_below(sound.length)] =
                (char)(random_below(8) ? likely.bytes[random_below(likely.length)]
                                       : (int)random_below(256));
        is_read(reader, (Chars){bytes, sound.length});
    }
}

static void damaged_tensor_files_fail_by_name_or_load(void) {
    static const char *const file_names[] = {"a.npy", "a.safetensors"};
    store_save(array_value(array_filled(F32, SHAPE(2, 3), 1)), in_folder("a.npy"));
    store_save(record_of_every_dtype(2, 2), in_folder("a.safetensors"));
    for (size_t i = 0; i < COUNT_OF(file_names); i++) {
        Chars whole = contents(in_folder(file_names[i]));
        for (size_t length = 0; length <= whole.length; length++)
            CHECK(is_read(load_it, (Chars){whole.bytes, length}) == (length == whole.length),
                  "%s cut at %zu", file_names[i], length);
        read_with_damage(load_it, whole, chars_of("0123456789 ,:\"'\\u[](){}-<>iU"));
    }
}

/* Damage to an archive is found, unless it falls on a field that means nothing to the reader. */
static void damaged_archives_fail_by_name_or_load_unchanged(void) {
    Table *record = table_new(0);
    table_set_c(record, "first", array_value(random_array(I32, 2, 3)));
    table_set_c(record, "second", array_value(random_array(I8, 2, 9)));
    for (int compresses = 0; compresses < 2; compresses++) {
        store_save_with(record_value(record), in_folder("a.npz"),
                        (SaveOptions){.compresses = compresses});
        Chars whole = contents(in_folder("a.npz"));
        char *bytes = memcpy(scratch(whole.length, 1), whole.bytes, whole.length);
        CHECK(is_read(load_it, whole), "the sound file is refused");
        for (size_t i = 0; i < whole.length; i++) {
            CHECK(!is_read(load_it, (Chars){whole.bytes, i}), "cut at %zu", i);
            bytes[i] = (char)(bytes[i] ^ (1 + random_below(255)));
            if (is_read(load_it, (Chars){bytes, whole.length}))
                CHECK(value_equal(store_load(in_folder("damaged")), record_value(record)),
                      "byte %zu", i);
            bytes[i] = whole.bytes[i];
        }
        read_with_damage(load_it, whole, (Chars){"\0\1\2\10\377PK", 7});
    }
}

static void damaged_tables_fail_by_name_or_load(void) {
    ProtectedFn *const readers[] = {read_it_as_table,  read_it_with_options, read_it_as_frame,
                                    read_it_as_matrix, read_it_as_table,     read_it_without_header,
                                    read_it_as_frame};
    const char *const tables[] = {
        "Title;;\r\n\r\nname;\"size; net\";n\r\n\"say \"\"hé\"\"\";1.234,5;007\r\n\"a\nb\"; -2e3 ;NA\r\n",
        "sep=;\naébéc\n1,5é\"xé\"é\n2é\"\"\"\"é3",
        "# note\na,\"b c\",d\n1,2.5,\n3,NA,0x1p4\n",
        "1\t2\t3\n4\t\t6e1\r7\t1_000\t\"9\"",
        "# note\n# name  x  n\n\"a b\"  1.5  2\n# late\nc   2,500.5 \t9007199254740993\n",
        "#a,b\n1,\"\"\n,\n\n#2,x\nend\n",
        "# a b\n1 250\n\n2 9007199254740993\n"};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        CHECK(is_read(readers[i], chars_of(tables[i])), "table %zu is refused", i);
        read_with_damage(readers[i], chars_of(tables[i]), chars_of("\"\",;\t\r\n .0#e"));
    }
}

static bool header_loads(const char *header, size_t element_bytes) {
    Text *file = text_new();
    text_append(file, (const char *)&(uint64_t){strlen(header)}, sizeof(uint64_t));
    text_printf(file, "%s%*s", header, (int)element_bytes, "");
    return is_read(load_it, text_chars(file));
}

static void offsets_must_cover_the_file_exactly(void) {
    static const struct {
        const char *name, *dtype, *shape, *offsets;
        size_t element_bytes;
        bool is_sound;
    } seconds[] = {
        {"b", "I16", "2", "4,8", 8, true},
        {"\\ud83d\\ude00", "U8", "0,7", "4,4", 4, true},
        {"b", "I16", "2", "2,6", 6, false},
        {"b", "I16", "2", "0,4", 4, false},
        {"b", "I16", "2", "6,10", 10, false},
        {"b", "I16", "2", "8,4", 8, false},
        {"b", "I16", "2", "4,8", 7, false},
        {"b", "I16", "2", "4,8", 9, false},
        {"b", "I16", "3", "4,8", 8, false},
        {"b", "I16", "-2", "4,8", 8, false},
        {"b", "I16", "2", "4,8,8", 8, false},
        {"b", "U8", "4294967296,4294967296", "4,4", 4, false},
        {"b", "U8", "0,4294967296,4294967296", "4,4", 4, false},
        {"b", "U8", "4", "4,18446744073709551624", 8, false},
        {"b", "F8_E4M3", "4", "4,8", 8, false},
        {"\\u0061", "I16", "2", "4,8", 8, false},
        {"\\ud83d", "I16", "2", "4,8", 8, false},
    };
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        const char *header =
            scratch_text("{\"a\":{\"dtype\":\"F32\",\"shape\":[],\"data_offsets\":[0,4]},"
                         "\"%s\":{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%s]}}",
                         seconds[i].name, seconds[i].dtype, seconds[i].shape, seconds[i].offsets);
        CHECK(header_loads(header, seconds[i].element_bytes) == seconds[i].is_sound, "%s", header);
    }
}

int main(void) {
    make_folder();
    RUN(npy_keeps_every_bit);
    RUN(safetensors_keeps_every_bit_and_aligns_it);
    RUN(every_format_writes_one_nan);
    RUN(damaged_tensor_files_fail_by_name_or_load);
    RUN(damaged_archives_fail_by_name_or_load_unchanged);
    RUN(damaged_tables_fail_by_name_or_load);
    RUN(offsets_must_cover_the_file_exactly);
    remove_folder();
    return check_summary();
}
