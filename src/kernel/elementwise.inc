/* elementwise.inc: the elementwise functions, a row each. The order of the rows means nothing.
 *
 * A new function takes a row here, a formula in kernel/math/ and a slope in ops/slope.c or
 * ops/special_slope.c.
 *
 *     PRIMITIVE(NAME, name, arity, cost, (kernel), (op))
 *     FUNCTION(NAME, name, arity, cost, (kernel), (op), (builtin))    one that programs can call
 *
 * The row gives the MapKind MAP_NAME. Its operands are a, b and c. Whoever includes this file
 * defines both macros, and reads one group:
 *
 *     cost      the time for an element, in additions                 ir/tile_program.c
 *     kernel    a loop of loops/stream.h, and the formula it runs     kernel/loops/map.c
 *     op        a Typing, a Precision, and the fields of an Op        ops/elementwise.c
 *     builtin   the checker's traits; a Derivative; a sample          builtins/tensor/elementwise.c
 *               operand or, for two operands, the parameters; help */
// clang-format off

/* Exact functions of one operand */

PRIMITIVE(NEG, neg, 1, 1, (inline_unary, vec_neg),
          (ARITHMETIC, EXACT, .vjp = neg_slope))

FUNCTION(ABS, abs, 1, 1, (inline_unary, vec_abs),
         (ARITHMETIC, EXACT, .vjp = abs_slope, .reads = {IN_A}),
         (KEEPS_UNITS, DIFFERENTIABLE, "m - 1", "The magnitude. Its slope at 0 is 0."))

FUNCTION(SQUARE, square, 1, 1, (inline_unary, vec_square),
         (ARITHMETIC, EXACT, .vjp = square_slope, .reads = {IN_A}),
         (SQUARES, DIFFERENTIABLE, "m - 1", "x * x."))

FUNCTION(SQRT, sqrt, 1, 3, (inline_unary, vec_sqrt),
         (FRACTIONAL, EXACT, .vjp = sqrt_slope, .reads = {OUT}),
         (TAKES_ROOT, DIFFERENTIABLE, "m", "The square root; NaN below 0."))

FUNCTION(RELU, relu, 1, 1, (inline_unary, vec_relu),
         (SAME, EXACT, .vjp = relu_slope, .reads = {OUT}),
         (KEEPS_UNITS, DIFFERENTIABLE, "m - 1", "x where it is positive or NaN, else 0."))

FUNCTION(SIGN, sign, 1, 1, (call_unary, vec_sign),
         (SAME, EXACT, .constant = ALL_IN),
         (DROPS_UNITS, NO_DERIVATIVE, "m - 1", "-1, 0, 1 or NaN."))

FUNCTION(ISNAN, isnan, 1, 1, (call_unary, vec_isnan),
         (MASK, EXACT, .constant = ALL_IN),
         (DROPS_UNITS | SETS_DTYPE, NO_DERIVATIVE, "m", "The mask of where x is NaN."))

FUNCTION(FLOOR, floor, 1, 1, (inline_unary, vec_floor),
         (FRACTIONAL, EXACT, .constant = ALL_IN),
         (0, NO_DERIVATIVE, "m", "Rounds down."))

FUNCTION(CEIL, ceil, 1, 1, (call_unary, vec_ceil),
         (FRACTIONAL, EXACT, .constant = ALL_IN),
         (0, NO_DERIVATIVE, "m", "Rounds up."))

FUNCTION(ROUND, round, 1, 1, (call_unary, vec_round),
         (FRACTIONAL, EXACT, .constant = ALL_IN),
         (0, NO_DERIVATIVE, "m", "Rounds to nearest, halves away from 0."))

/* The value that storing a in that dtype gives. Only the tile executor uses these two. */
PRIMITIVE(AS_F16, as_f16, 1, 1, (inline_unary, vec_as_f16),
          (SAME, EXACT, .constant = ALL_IN))

PRIMITIVE(AS_BF16, as_bf16, 1, 1, (inline_unary, vec_as_bf16),
          (SAME, EXACT, .constant = ALL_IN))

/* Elementary and special functions */

FUNCTION(EXP, exp, 1, 8, (batch_unary, vec_exp, exp_is_unusual, exp_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = exp_slope, .reads = {OUT}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "e to the power x."))

FUNCTION(EXPM1, expm1, 1, 8, (call_unary, vec_expm1),
         (FRACTIONAL, ELEMENTARY, .vjp = expm1_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "exp(x) - 1, accurate near 0."))

FUNCTION(LOG, log, 1, 8, (batch_unary, vec_log, log_is_unusual, log_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = log_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m", "The natural logarithm."))

FUNCTION(LOG1P, log1p, 1, 8, (batch_unary, vec_log1p, log1p_is_unusual, log1p_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = log1p_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "log(1 + x), accurate near 0."))

FUNCTION(LOG2, log2, 1, 8, (batch_unary, vec_log2, log_is_unusual, log2_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = log2_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m", "The logarithm to base 2, exact for a power of two."))

FUNCTION(LOG10, log10, 1, 8, (batch_unary, vec_log10, log_is_unusual, log10_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = log10_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m", "The logarithm to base 10, exact for a power of ten."))

FUNCTION(LOGADDEXP, logaddexp, 2, 16, (staged_logaddexp, vec_logaddexp),
         (FRACTIONAL, ELEMENTARY, .vjp = logaddexp_slope, .reads = {IN_BOTH, IN_BOTH}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "a: Tensor, b: Tensor",
          "log(exp(a) + exp(b)), without overflow."))

FUNCTION(SIN, sin, 1, 8, (batch_unary, vec_sin, angle_is_huge, sin_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = sin_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The sine of x radians."))

FUNCTION(COS, cos, 1, 8, (batch_unary, vec_cos, angle_is_huge, cos_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = cos_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The cosine of x radians."))

FUNCTION(TAN, tan, 1, 8, (call_unary, vec_tan),
         (FRACTIONAL, ELEMENTARY, .vjp = tan_slope, .reads = {OUT}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The tangent of x radians."))

FUNCTION(ASIN, asin, 1, 8, (call_unary, vec_asin),
         (FRACTIONAL, ELEMENTARY, .vjp = asin_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The inverse of sin, from -pi / 2 to pi / 2."))

FUNCTION(ACOS, acos, 1, 8, (call_unary, vec_acos),
         (FRACTIONAL, ELEMENTARY, .vjp = acos_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The inverse of cos, from 0 to pi."))

FUNCTION(ATAN, atan, 1, 8, (call_unary, vec_atan),
         (FRACTIONAL, ELEMENTARY, .vjp = atan_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "3 * m - 3", "The inverse of tan, from -pi / 2 to pi / 2."))

FUNCTION(SINH, sinh, 1, 8, (call_unary, vec_sinh),
         (FRACTIONAL, ELEMENTARY, .vjp = sinh_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The hyperbolic sine."))

FUNCTION(COSH, cosh, 1, 8, (call_unary, vec_cosh),
         (FRACTIONAL, ELEMENTARY, .vjp = cosh_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The hyperbolic cosine."))

FUNCTION(TANH, tanh, 1, 8, (batch_unary, vec_tanh, never, batch_tanh),
         (FRACTIONAL, ELEMENTARY, .vjp = tanh_slope, .reads = {OUT}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The hyperbolic tangent."))

FUNCTION(ASINH, asinh, 1, 8, (call_unary, vec_asinh),
         (FRACTIONAL, ELEMENTARY, .vjp = asinh_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "3 * m - 3", "The inverse of sinh."))

FUNCTION(ACOSH, acosh, 1, 8, (call_unary, vec_acosh),
         (FRACTIONAL, ELEMENTARY, .vjp = acosh_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m + 1", "The inverse of cosh; NaN below 1."))

FUNCTION(ATANH, atanh, 1, 8, (call_unary, vec_atanh),
         (FRACTIONAL, ELEMENTARY, .vjp = atanh_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The inverse of tanh; NaN beyond -1 and 1."))

FUNCTION(SIGMOID, sigmoid, 1, 8, (batch_unary, vec_sigmoid, exp_is_unusual, sigmoid_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = sigmoid_slope, .reads = {OUT}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "1 / (1 + exp(-x))."))

FUNCTION(ERF, erf, 1, 8, (batch_unary, vec_erf, never, batch_erf),
         (FRACTIONAL, ELEMENTARY, .vjp = erf_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "The error function."))

FUNCTION(ERFC, erfc, 1, 12, (batch_unary, vec_erfc, erfc_is_unusual, erfc_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = erfc_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1", "1 - erf(x), accurate far into the tail."))

FUNCTION(NDTR, ndtr, 1, 12, (batch_unary, vec_ndtr, ndtr_is_unusual, ndtr_usual),
         (FRACTIONAL, ELEMENTARY, .vjp = ndtr_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m - 1",
          "The probability that a standard normal variable is at most x."))

FUNCTION(LOG_NDTR, log_ndtr, 1, 24, (call_unary, vec_log_ndtr),
         (FRACTIONAL, ELEMENTARY, .vjp = log_ndtr_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "stack([m - 1, -8 * m])",
          "log(ndtr(x)), accurate in both tails."))

FUNCTION(NDTRI, ndtri, 1, 12, (batch_unary, vec_ndtri, never, batch_ndtri),
         (FRACTIONAL, ELEMENTARY, .vjp = ndtri_slope, .reads = {OUT}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "m / 2",
          "The inverse of ndtr: the standard normal quantile of the probability x."))

FUNCTION(LGAMMA, lgamma, 1, 8, (call_costly_unary, MAP_LGAMMA, lgamma_of_first),
         (FRACTIONAL, ELEMENTARY, .vjp = lgamma_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "stack([m, m / 2 - 2, m * 9])",
          "The logarithm of the magnitude of the gamma function."))

FUNCTION(DIGAMMA, digamma, 1, 64, (call_unary, vec_digamma),
         (FRACTIONAL, ELEMENTARY, .vjp = digamma_slope, .reads = {IN_A}),
         (NEEDS_PLAIN, DIFFERENTIABLE, "stack([m, m / 2 - 2, m * 9])", "The derivative of lgamma."))

FUNCTION(POW, pow, 2, 8, (pick_power, vec_pow),
         (POWER, ELEMENTARY, .vjp = pow_slope, .reads = {IN_BOTH, IN_BOTH | OUT}),
         (RAISES, DIFFERENTIABLE, "x: Tensor, p: Tensor", "x to the power p, also written x ^ p."))

FUNCTION(ATAN2, atan2, 2, 8, (call_binary, vec_atan2),
         (FRACTIONAL, ELEMENTARY, .vjp = atan2_slope, .reads = {IN_BOTH, IN_BOTH}),
         (0, DIFFERENTIABLE, "y: Tensor, x: Tensor",
          "The angle of the point (x, y), from -pi to pi."))

/* Derivative b + 1 of lgamma at a, for a whole b >= 0 */
PRIMITIVE(POLYGAMMA, polygamma, 2, 8, (call_binary, vec_polygamma),
          (SAME, ELEMENTARY, .vjp = polygamma_slope, .reads = {IN_BOTH}, .constant = IN_B))

/* Of (a, x) and of (a, b, x). Their builtins are in builtins/tensor/elementwise.c. */
PRIMITIVE(GAMMAINC, gammainc, 2, 200, (call_binary, vec_gammainc),
          (FRACTIONAL, ELEMENTARY, .vjp = gammainc_slope, .reads = {0, IN_BOTH}))

PRIMITIVE(BETAINC, betainc, 3, 200, (call_ternary, vec_betainc),
          (FRACTIONAL, ELEMENTARY, .vjp = betainc_slope, .reads = {0, 0, ALL_IN}))

/* Arithmetic */

PRIMITIVE(ADD, add, 2, 1, (inline_binary, vec_add),
          (ARITHMETIC, EXACT, .vjp = unchanged_vjp))

PRIMITIVE(SUB, sub, 2, 1, (inline_binary, vec_sub),
          (ARITHMETIC, EXACT, .vjp = sub_slope))

PRIMITIVE(MUL, mul, 2, 1, (inline_binary, vec_mul),
          (PRODUCT, EXACT, .vjp = mul_slope, .reads = {IN_B, IN_A}))

PRIMITIVE(DIV, div, 2, 3, (inline_binary, vec_div),
          (FRACTIONAL, EXACT, .vjp = div_slope, .reads = {IN_B, IN_BOTH}))

/* a - floor(a / b) * b, with one rounding at the end */
PRIMITIVE(MOD, mod, 2, 3, (call_binary, vec_mod),
          (ARITHMETIC, EXACT, .vjp = mod_slope, .reads = {0, IN_BOTH}))

/* a * b + c, rounded once. The operands have one real dtype. */
PRIMITIVE(FMA, fma, 3, 1, (inline_ternary, vec_fma),
          (SAME, EXACT, .vjp = fma_slope, .reads = {IN_B, IN_A}))

/* trunc(a / b) */
PRIMITIVE(QUOTIENT, quotient, 2, 3, (call_binary, vec_quotient),
          (ARITHMETIC, STEPWISE, .constant = ALL_IN))

/* Comparisons and choices */

/* NaN if either is. +0 is greater than -0. */
FUNCTION(MAXIMUM, maximum, 2, 1, (inline_binary, vec_maximum),
         (PROMOTED, EXACT, .vjp = maximum_slope, .reads = {IN_BOTH, IN_BOTH}),
         (0, DIFFERENTIABLE, "a: Tensor, b: Tensor",
          "The greater of each pair. A tie gives its derivative to a."))

FUNCTION(MINIMUM, minimum, 2, 1, (inline_binary, vec_minimum),
         (PROMOTED, EXACT, .vjp = minimum_slope, .reads = {IN_BOTH, IN_BOTH}),
         (0, DIFFERENTIABLE, "a: Tensor, b: Tensor",
          "The lesser of each pair. A tie gives its derivative to a."))

FUNCTION(GREATER, greater, 2, 1, (inline_binary, vec_greater),
         (MASK, EXACT, .constant = ALL_IN),
         (DROPS_UNITS | SETS_DTYPE, NO_DERIVATIVE, "a: Tensor, b: Tensor",
          "The mask of where a > b."))

FUNCTION(GREATER_EQUAL, greater_equal, 2, 1, (inline_binary, vec_greater_equal),
         (MASK, EXACT, .constant = ALL_IN),
         (DROPS_UNITS | SETS_DTYPE, NO_DERIVATIVE, "a: Tensor, b: Tensor",
          "The mask of where a >= b."))

FUNCTION(LESS, less, 2, 1, (swapped, MAP_GREATER),
         (MASK, EXACT, .constant = ALL_IN),
         (DROPS_UNITS | SETS_DTYPE, NO_DERIVATIVE, "a: Tensor, b: Tensor",
          "The mask of where a < b."))

FUNCTION(LESS_EQUAL, less_equal, 2, 1, (swapped, MAP_GREATER_EQUAL),
         (MASK, EXACT, .constant = ALL_IN),
         (DROPS_UNITS | SETS_DTYPE, NO_DERIVATIVE, "a: Tensor, b: Tensor",
          "The mask of where a <= b."))

FUNCTION(EQUAL, equal, 2, 1, (inline_binary, vec_equal),
         (MASK, EXACT, .constant = ALL_IN),
         (DROPS_UNITS | SETS_DTYPE, NO_DERIVATIVE, "a: Tensor, b: Tensor",
          "The mask of where a equals b."))

/* b where a is not zero, else c */
PRIMITIVE(WHERE, where, 3, 1, (inline_ternary, vec_where),
          (PROMOTED, EXACT, .vjp = where_slope, .reads = {0, IN_A, IN_A}, .constant = IN_A))

/* minimum(maximum(a, b), c) */
PRIMITIVE(CLIP, clip, 3, 1, (inline_ternary, vec_clip),
          (BOUNDED, EXACT, .vjp = clip_slope, .reads = {ALL_IN, ALL_IN, ALL_IN}))

/* Factors of derivatives */

PRIMITIVE(ONE_LESS_SQUARE, one_less_square, 1, 1, (call_unary, vec_one_less_square),
          (SAME, ELEMENTARY, .vjp = one_less_square_slope, .reads = {IN_A}))

/* The slope of log_ndtr: the normal density over ndtr */
PRIMITIVE(INVERSE_MILLS, inverse_mills, 1, 16, (call_unary, vec_inverse_mills),
          (SAME, ELEMENTARY, .vjp = inverse_mills_slope, .reads = {IN_A | OUT}))

/* The slopes of gammainc and betainc in their last operand */
PRIMITIVE(GAMMA_DENSITY, gamma_density, 2, 64, (call_binary, vec_gamma_density),
          (SAME, ELEMENTARY, .vjp = gamma_density_slope, .reads = {0, IN_BOTH | OUT}))

PRIMITIVE(BETA_DENSITY, beta_density, 3, 128, (call_ternary, vec_beta_density),
          (SAME, ELEMENTARY, .vjp = beta_density_slope, .reads = {0, 0, ALL_IN}))

/* a where b > 0, else +0 */
PRIMITIVE(GATE, gate, 2, 1, (inline_binary, vec_gate),
          (SAME, EXACT, .vjp = gate_slope, .reads = {IN_B}, .constant = IN_B))

/* +0 where a is zero, else a * b */
PRIMITIVE(SCALE, scale, 2, 1, (inline_binary, vec_scale),
          (SAME, EXACT, .vjp = scale_slope, .reads = {IN_B, IN_A}))

/* +0 where a or b is zero, else a * b */
PRIMITIVE(SCALE_BOTH, scale_both, 2, 1, (inline_binary, vec_scale_both),
          (SAME, EXACT, .vjp = scale_both_slope, .reads = {IN_B, IN_A}))

#undef PRIMITIVE
#undef FUNCTION
