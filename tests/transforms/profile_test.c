/* Which site a profile charges. The tests make the ticks themselves, so nothing is timed. */
#include "base/profile.h"

#include <stdlib.h>

#include "../harness/check.h"
#include "base/text/source.h"
#include "ir/plan.h"
#include "ops/elementwise.h"
#include "ops/lazy/pending.h"
#include "ops/rule.h"
#include "transforms/reverse.h"

static const Span anywhere;
static const ProfiledStatement first = {.at = &anywhere}, second = {.at = &anywhere},
                               third = {.at = &anywhere};

static ProfileSite *new_root(void) {
    free(runtime()->profile);
    profile_start();
    return profile_site();
}

static ProfileSite *enter(ProfileSite *from, const ProfiledStatement *statement) {
    profile_enter(from, statement);
    return runtime()->profile->current;
}

static void each_chain_of_calls_has_one_site(void) {
    ProfileSite *root = new_root(), *a = enter(root, &first), *b = enter(root, &second);
    ProfileSite *under_a = enter(a, &third), *under_b = enter(b, &third);
    CHECK(under_a->parent == a && under_b->parent == b, "the callers are lost");
    CHECK(enter(a, &third) == under_a, "a second visit makes a new site");
    CHECK(enter(under_a, &first) == a, "recursion makes a new site");
    CHECK(runtime()->profile->count == 5, "%zu sites", (size_t)runtime()->profile->count);
}

static void a_full_tree_loses_only_callers(void) {
    static ProfiledStatement statements[40];
    ProfileSite *root = new_root();
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        statements[i].at = &anywhere;
    size_t wrong = 0;
    for (size_t chain = 0; chain < MAX_PROFILE_SITES / 8; chain++) {
        ProfileSite *site = root;
        for (size_t i = 0; i < COUNT_OF(statements); i += 2) {
            const ProfiledStatement *next = &statements[i + random_below(2)];
            site = enter(site, next);
            wrong += site->statement != next;
        }
    }
    size_t count = runtime()->profile->count;
    CHECK(count >= MAX_PROFILE_SITES / 2 && count < MAX_PROFILE_SITES, "%zu sites", count);
    CHECK(wrong == 0, "%zu statements were taken for others", wrong);
}

static void lazy_steps_share_a_pass_by_their_costs(void) {
    ProfileSite *root = new_root(), *of_exp = enter(root, &first);
    Array *x = tensor_unary(MAP_EXP, array_filled(F64, SHAPE(USUAL_FUSION_THRESHOLD), 1));
    ProfileSite *of_square = enter(root, &second);
    Array *y = tensor_unary(MAP_SQUARE, x);
    size_t costs[] = {step_cost(&pending_of(x)->step), step_cost(&pending_of(y)->step), 3};

    ProfileSite *of_reader = enter(root, &third);
    FusedReader reader = fused_reader_open(y);
    fused_reader_read(&reader, 0, y->count, scratch(y->count, sizeof(double)));
    profile_tick(runtime()->profile, 100 * (costs[0] + costs[1] + costs[2]));
    fused_reader_close(&reader, costs[2]);

    const ProfileSite *sites[] = {of_exp, of_square, of_reader};
    for (size_t i = 0; i < COUNT_OF(sites); i++)
        CHECK(sites[i]->nanoseconds == 100 * costs[i], "site %zu has %zu", i,
              (size_t)sites[i]->nanoseconds);
    CHECK(profile_site() == of_reader, "the reader's site is not at work again");
}

static Form form_of_operand(const OpCall *call) {
    return (Form){.shape = call->in[0]->shape, .dtype = F64};
}

static Array *ones(UNUSED const OpCall *call, Form form) {
    return array_filled(form.dtype, form.shape, 1);
}

static Array *slow_vjp(UNUSED const OpCall *call, Array *g, UNUSED size_t operand) {
    profile_tick(runtime()->profile, 7);
    return g;
}

static void a_derivative_is_charged_under_its_operation(void) {
    static const Op slow_op = {
        .name = "slow", .shape = form_of_operand, .eval = ones, .vjp = slow_vjp};
    ProfileSite *root = new_root();
    Level *level = level_begin(&reverse_mode);
    Array *x = graph_variable(level, array_number(2)), *one = array_number(1);
    ProfileSite *forward = enter(root, &first);
    Array *y = op_apply(&(OpCall){.op = &slow_op, .in = &x, .count = 1});
    ProfileSite *sweeping = enter(root, &second);
    graph_sweep(level, &y, &one, 1, FREE_GRAPH);
    CHECK(profile_site() == sweeping, "the sweep's site is not at work again");
    CHECK(enter(forward, &backward_work)->nanoseconds == 7, "the rule's time is elsewhere");
}

int main(void) {
    RUN(each_chain_of_calls_has_one_site);
    RUN(a_full_tree_loses_only_callers);
    RUN(lazy_steps_share_a_pass_by_their_costs);
    RUN(a_derivative_is_charged_under_its_operation);
    return check_summary();
}
