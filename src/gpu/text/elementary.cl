/* elementary.cl: vec_NAME for all the other elementwise functions. The f32 text needs the f64. */
#include "gpu/text/exact.cl"
#include "kernel/math/gamma.h"
#include "kernel/math/hyperbolic.h"
#include "kernel/math/incomplete_beta.h"
#include "kernel/math/incomplete_gamma.h"
#include "kernel/math/normal.h"
#include "kernel/math/power.h"
#include "kernel/math/trigonometry.h"

#if REAL_BITS == 64

#include "kernel/math/philox.h"

#else

/* These have only an f64 formula, as in kernel/loops/via_f64.h. */
#define vec_asin (float)vec_asin_f64
#define vec_acos (float)vec_acos_f64
#define vec_atan (float)vec_atan_f64
#define vec_atan2 (float)vec_atan2_f64
#define vec_lgamma (float)vec_lgamma_f64
#define vec_digamma (float)vec_digamma_f64
#define vec_polygamma (float)vec_polygamma_f64
#define vec_gammainc (float)vec_gammainc_f64
#define vec_gamma_density (float)vec_gamma_density_f64
#define vec_betainc (float)vec_betainc_f64
#define vec_beta_density (float)vec_beta_density_f64

static NO_INLINE Vec general_power(Vec x, Vec p) {
    return (float)vec_pow_f64(x, p);
}

#endif
