/* Values and tensors, across twill.h in both directions. */
#include <math.h>
#include <stdlib.h>

#include "client.h"

static void containers_cross_both_ways(void) {
    twill_runtime *twill = twill_open(NULL);
    twill_value *items[] = {twill_integer(twill, INT64_MIN), twill_string(twill, "a\0b", 3),
                            twill_bool(twill, true)};
    twill_value *keys[] = {twill_string(twill, "n", 1), twill_string(twill, "s", 1),
                           twill_number(twill, 7)};
    twill_value *record = twill_pack(twill, TWILL_RECORD, keys, items, 3);
    check_shown(twill, call(twill, "fn(r) = list(r.n, len(r.s), field(r, \"7\"))", record),
                "[-9223372036854775808, 3, true]");
    check_shown(twill, twill_pack(twill, TWILL_CASE, keys, items + 2, 1), "n(true)");

    twill_value *dict = twill_pack(twill, TWILL_DICT, keys, items, 3);
    call(twill, "fn(d) = dict_del(d, \"n\")", dict);
    CHECK(twill_kind_of(dict) == TWILL_DICT && twill_length(dict) == 2, "a key was deleted");
    CHECK(twill_unpack(twill, dict, keys, items) && is_text(keys[0], "s") &&
              is_text(keys[1], "7") && twill_length(items[0]) == 3 &&
              twill_to_integer(items[1]) == 1,
          "the other keys come in order");
    twill_close(twill);
}

static void misuse_is_an_error(void) {
    twill_runtime *twill = twill_open(NULL), *other = twill_open(NULL);
    twill_value *one = twill_number(twill, 1), *twice[] = {one, one};
    check_refused(twill, twill_show(twill, NULL), "NULL");
    check_refused(twill, twill_call(twill, one, NULL, 0, NULL, 0), "a function");
    check_refused(twill, twill_pack(twill, TWILL_DICT, twice, twice, 2), "twice");
    check_refused(twill, twill_unpack(twill, one, NULL, twice), "the number 1");
    check_refused(twill, twill_set(twill, "a b", one), "a b");
    check_refused(other, twill_show(other, one), "another runtime");
    check_refused(twill, call(twill, "sum", twill_get(twill, "absent")), "absent");
    double data[1];
    twill_tensor bad = {.data = data, .rank = 2, .shape = (int64_t[]){2, -1}};
    check_refused(twill, twill_copy_tensor(twill, &bad), "-1");
    bad.rank = 65;
    check_refused(twill, twill_copy_tensor(twill, &bad), "64");
    CHECK(isnan(twill_to_number(NULL)) && !twill_to_bytes(one), "the wrong kind");
    twill_close(other);
    twill_close(twill);
}

/* Strides in bytes, of any sign and alignment, against a plain loop. */
static void any_layout_is_read(void) {
    static const struct {
        twill_dtype dtype;
        int64_t size;
    } types[] = {{TWILL_F64, 8}, {TWILL_F32, 4}, {TWILL_BF16, 2}, {TWILL_I8, 1}, {TWILL_C64, 8}};
    static unsigned char memory[1 << 17];
    for (size_t i = 0; i < sizeof memory; i++)
        memory[i] = random_bits() & 0x3F; /* never a NaN */
    twill_runtime *twill = twill_open(NULL);
    for (int trial = 0; trial < 400; trial++) {
        int64_t size = types[trial % 5].size, shape[3], strides[3];
        int64_t unit = trial % 3 ? size : 1;
        for (int i = 0; i < 3; i++) {
            shape[i] = (int64_t)random_below(20);
            strides[i] = random_below(3) ? unit * ((int64_t)random_below(81) - 40) : size;
        }
        unsigned char *first = memory + sizeof memory / 2 + random_below(8);
        twill_tensor in = {first, types[trial % 5].dtype, 3, shape, strides}, out = {0};
        twill_value *value = twill_lend_tensor(twill, &in, NULL, NULL);
        CHECK(twill_take_tensor(twill, value, &out) && out.dtype == in.dtype && out.rank == 3, "%s",
              twill_error(twill));
        for (int64_t at = 0; out.data && at < shape[0] * shape[1] * shape[2]; at++) {
            int64_t offset = at / (shape[1] * shape[2]) * strides[0] +
                             at / shape[2] % shape[1] * strides[1] + at % shape[2] * strides[2];
            CHECK(memcmp((char *)out.data + at * size, first + offset, (size_t)size) == 0,
                  "trial %d", trial);
        }
        twill_release(twill, value);
    }
    twill_close(twill);
}

static void count_return(void *count) {
    ++*(int *)count;
}

static void a_loan_lasts_while_it_is_needed(void) {
    twill_runtime *twill = twill_open(NULL);
    double data[] = {1, 2, 3, 4};
    twill_tensor tensor = {.data = data, .rank = 1, .shape = (int64_t[]){4}};
    int returned = 0;
    twill_value *lent = twill_lend_tensor(twill, &tensor, count_return, &returned);
    run(twill, "let kept = 0");
    check_shown(twill, call(twill, "fn(x) { kept = reshape(x, 2, 2); x[0] = 9; sum(x) }", lent),
                "18");
    twill_release(twill, lent);
    CHECK(data[0] == 1, "it is not written");
    check_shown(twill, run(twill, "sum(kept)"), "10");
    CHECK(returned == 0 || getenv("TWILL_COMPILE"),
          "a variable needs it, unless a replay copied it");
    run(twill, "kept = 0");
    CHECK(returned == 1, "it is given back");

    twill_lend_tensor(twill, &tensor, count_return, &returned);
    tensor.rank = -1;
    CHECK(!twill_lend_tensor(twill, &tensor, count_return, &returned) && returned == 2, "at once");
    twill_close(twill);
    CHECK(returned == 3, "closing gives back the rest");
}

static int64_t counter(twill_runtime *twill, twill_value *function) {
    twill_value *count = twill_call(twill, function, NULL, 0, NULL, 0);
    int64_t found = twill_to_integer(count);
    twill_release(twill, count);
    return found;
}

static void taken_elements_are_the_hosts_own(void) {
    static const char *const shared[] = {"w", "reshape(w, 10, 100)", "list(w)[0]", "w.to(f64)"};
    twill_runtime *twill = twill_open(NULL);
    twill_tensor out;
    run(twill, "let w = ones(1000)");
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        twill_value *value = run(twill, shared[i]);
        CHECK(twill_take_tensor(twill, value, &out), "%s", twill_error(twill));
        *(double *)out.data = 5;
        check_shown(twill, run(twill, "sum(w)"), "1000");
        check_refused(twill, twill_show(twill, value), "taken");
    }
    twill_value *allocated = twill_get(twill, "mem_bytes");
    twill_value *fresh = run(twill, "reshape(cumsum(w), 10, 100)");
    int64_t before = counter(twill, allocated);
    CHECK(twill_take_tensor(twill, fresh, &out) && ((double *)out.data)[999] == 1000, "its value");
    CHECK(counter(twill, allocated) - before < 4000, "a fresh result is not copied");
    twill_close(twill);
}

static void calls_leave_nothing_behind(void) {
    twill_runtime *twill = twill_open(NULL);
    twill_value *f = run(twill, "fn(x) { assert(x[0] < 1); {y: x * 2, z: list(x, \"a\")} }");
    twill_value *live = twill_get(twill, "mem_live_bytes");
    int64_t before = 0;
    for (int i = 0; i < 600; i++) {
        if (i == 300)
            before = counter(twill, live);
        double data[] = {i % 2, 0};
        twill_tensor in = {.data = data, .rank = 1, .shape = (int64_t[]){2}};
        twill_value *x = twill_copy_tensor(twill, &in), *y = twill_call(twill, f, &x, 1, NULL, 0);
        CHECK(!y == (i % 2 == 1), "every other call fails");
        twill_release(twill, x);
        twill_release(twill, y);
    }
    CHECK(counter(twill, live) == before, "bytes in use");
    twill_close(twill);
}

int main(void) {
    RUN(containers_cross_both_ways);
    RUN(misuse_is_an_error);
    RUN(any_layout_is_read);
    RUN(a_loan_lasts_while_it_is_needed);
    RUN(taken_elements_are_the_hosts_own);
    RUN(calls_leave_nothing_behind);
    return check_summary();
}
