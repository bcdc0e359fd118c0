/* Calls a twill function and its gradient from C.
 *
 *     cc embed.c $(pkg-config --cflags --libs twill) -o embed */
#include <stdio.h>
#include <string.h>
#include <twill.h>

static const char SOURCE[] = "fn cost(w: [n], decay = 0) = sum(square(w - 1) + decay * w * w)\n"
                             "value_and_grad(cost)\n";

int main(void) {
    twill_runtime *twill = twill_open(NULL);
    twill_value *function = twill_run(twill, "cost.tw", SOURCE, strlen(SOURCE));

    double w[] = {0.5, 2, 4};
    twill_tensor lent = {.data = w, .dtype = TWILL_F64, .rank = 1, .shape = (int64_t[]){3}};
    twill_value *arguments[] = {twill_lend_tensor(twill, &lent, NULL, NULL),
                                twill_number(twill, 0.25)};
    twill_value *result = twill_call(twill, function, arguments, 2, (const char *[]){"decay"}, 1);

    /* A failure of any step above shows here. */
    twill_value *pair[2];
    twill_tensor slope;
    if (!twill_unpack(twill, result, NULL, pair) || !twill_take_tensor(twill, pair[1], &slope)) {
        fprintf(stderr, "%s\n", twill_error(twill));
        twill_close(twill);
        return 1;
    }
    printf("cost %g, gradient", twill_to_number(pair[0]));
    for (int64_t i = 0; i < slope.shape[0]; i++)
        printf(" %g", ((const double *)slope.data)[i]);
    printf("\n");
    twill_close(twill);
    return 0;
}
