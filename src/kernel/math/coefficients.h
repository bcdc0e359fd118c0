/* coefficients.h: the constants of the elementary functions.
 *
 * Written by tools/coefficients.py. NAME_TERMS is a polynomial P, lowest power first.
 * A constant given as an array is the sum of its parts. */
#ifndef TWILL_KERNEL_MATH_COEFFICIENTS_H
#define TWILL_KERNEL_MATH_COEFFICIENTS_H

#include "kernel/simd/simd.h"

/* 2 / pi in binary. The point follows the first word. */
static CONSTANT uint64_t TWO_OVER_PI_BITS[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
    0xf0cfbc209af4361d};
static CONSTANT double WIDE_HALF_PI[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};

#if REAL_BITS == 32

static CONSTANT Real LOG2_E = 0x1.715476p+0F;
static CONSTANT Real LOG10_E = 0x1.bcb7b2p-2F;
static CONSTANT Real TWO_OVER_PI = 0x1.45f306p-1F;
static CONSTANT Real SQRT_HALF = 0x1.6a09e6p-1F;
static CONSTANT Real NORMAL_PEAK = 0x1.988454p-2F;
static CONSTANT Real ERFC_KNEE = 0x1.4p+1F;
static CONSTANT Real NDTR_KNEE = 0x1.cp+1F;
static CONSTANT Real NDTRI_TAIL_FROM = 0x1.8p+2F;
static CONSTANT Real LN2[] = {0x1.62e43p-1F, -0x1.05c61p-29F};
static CONSTANT Real LOG10_OF_2[] = {0x1.344136p-2F, -0x1.ec10cp-27F};
static CONSTANT Real HALF_PI[] = {0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};

/* exp(r) = 1 + r + r^2 P(r); error 2^-28.3 */
static CONSTANT Real EXP_TERMS[] = {0x1.fffffcp-2F, 0x1.555492p-3F, 0x1.5558aap-5F, 0x1.12397ep-7F,
                                    0x1.6a53d6p-10F};

/* expm1(r) = r + r^2 P(r); error 2^-31.0 */
static CONSTANT Real EXPM1_TERMS[] = {0x1p-1F,        0x1.555554p-3F,  0x1.5554fp-5F,
                                      0x1.111302p-7F, 0x1.6d436ap-10F, 0x1.9e153ap-13F};

/* tanh(r) = r + r^3 P(r^2); error 2^-32.5 */
static CONSTANT Real TANH_TERMS[] = {-0x1.55554ep-2F, 0x1.1105a4p-3F, -0x1.afe2d6p-5F};

/* log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2); error 2^-30.2 */
static CONSTANT Real LOG_TERMS[] = {0x1.55557ap-1F, 0x1.995ed6p-2F, 0x1.31e08p-2F};

/* sin(r) = r + r^3 P(r^2); error 2^-27.8 */
static CONSTANT Real SIN_TERMS[] = {-0x1.555544p-3F, 0x1.1106dp-7F, -0x1.99214ap-13F};

/* cos(r) = 1 + r^2 P(r^2); error 2^-32.8 */
static CONSTANT Real COS_TERMS[] = {-0x1p-1F, 0x1.55554ap-5F, -0x1.6c0c1ap-10F, 0x1.99e146p-16F};

/* erf(x) = x + x P(x^2), up to 1; error 2^-29.3 */
static CONSTANT Real ERF_TERMS[] = {0x1.06eba8p-3F,  -0x1.81273ep-2F, 0x1.ce2cf2p-4F,
                                    -0x1.b7f88cp-6F, 0x1.54017p-8F,   -0x1.a3d7ecp-11F,
                                    0x1.4916f2p-14F};

/* erf(1 + t) = 1 - exp(P(t)); error 2^-26.9 */
static CONSTANT Real ERF_BEYOND_ONE_TERMS[] = {-0x1.d97fcp+0F,  -0x1.51c99ep+1F, -0x1.afaec8p-1F,
                                               -0x1.53a776p-5F, 0x1.423c1ep-7F,  -0x1.d4e1dap-10F,
                                               0x1.726bap-13F};

/* erfc(x) = exp(-x^2) / (1 + x P(t)), with t = (x - ERFC_KNEE) / (x + ERFC_KNEE); error 2^-24.9 */
static CONSTANT Real ERFC_TERMS[] = {
    0x1.7f5a94p+0F,   0x1.677d68p-2F,  -0x1.ff062ep-5F,  -0x1.0c57fep-5F, 0x1.48fddcp-6F,
    0x1.0827c4p-8F,   -0x1.940f5p-8F,  -0x1.f9b6b8p-13F, 0x1.ca7bf8p-10F, -0x1.6bb244p-14F,
    -0x1.94433ep-12F, 0x1.c5075ap-16F, 0x1.6c9e4ap-15F};

/* ndtr(-x) = exp(-x^2 / 2) / (2 + x P(t)), with t = (x - NDTR_KNEE) / (x + NDTR_KNEE); error
 * 2^-25.1 */
static CONSTANT Real NDTR_TERMS[] = {
    0x1.0ec038p+1F,   0x1.fd4a96p-2F,  -0x1.5c2ae8p-4F,  -0x1.874a42p-5F, 0x1.c3ad8cp-6F,
    0x1.ab86e6p-8F,   -0x1.1c5b6cp-7F, -0x1.68200ap-11F, 0x1.5ea05p-9F,   -0x1.70a3dep-16F,
    -0x1.79009cp-11F, 0x1.a6450cp-16F, 0x1.d9d1ecp-14F};

/* ndtri(p) = (p - 1/2) P(w - NDTRI_TAIL_FROM / 2), with w = -log(4 p (1 - p)); error 2^-24.9 */
static CONSTANT Real NDTRI_TERMS[] = {0x1.25e47ap+2F,   0x1.5deb0ep-1F,  -0x1.09e872p-6F,
                                      -0x1.35fdb8p-9F,  0x1.21439ep-11F, -0x1.2dc066p-15F,
                                      -0x1.4e6fc8p-18F, 0x1.5578b6p-20F, -0x1.de91b4p-25F,
                                      -0x1.0d244ep-26F, 0x1.06230ap-29F};

/* |ndtri(p)| = sqrt(w) P(1 / sqrt(w)), to a third of the precision; error 2^-13.7 */
static CONSTANT Real NDTRI_TAIL_TERMS[] = {0x1.6b9154p+0F, -0x1.5a6a76p-3F, -0x1.0d48aap-1F,
                                           0x1.9e48bp-1F};

#else

static CONSTANT Real LOG2_E = 0x1.71547652b82fep+0;
static CONSTANT Real LOG10_E = 0x1.bcb7b1526e50ep-2;
static CONSTANT Real TWO_OVER_PI = 0x1.45f306dc9c883p-1;
static CONSTANT Real SQRT_HALF = 0x1.6a09e667f3bcdp-1;
static CONSTANT Real NORMAL_PEAK = 0x1.9884533d43651p-2;
static CONSTANT Real ERFC_KNEE = 0x1.4p+1;
static CONSTANT Real NDTR_KNEE = 0x1.cp+1;
static CONSTANT Real NDTRI_TAIL_FROM = 0x1.8p+2;
static CONSTANT Real LN2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static CONSTANT Real LOG10_OF_2[] = {0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
static CONSTANT Real HALF_PI[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                  -0x1.f1976b7ed8fbcp-110};

/* exp(r) = 1 + r + r^2 P(r); error 2^-57.9 */
static CONSTANT Real EXP_TERMS[] = {
    0x1.000000000000ap-1,  0x1.5555555555501p-3,  0x1.55555555506b4p-5,  0x1.1111111125fep-7,
    0x1.6c16c18479567p-10, 0x1.a01a01339a137p-13, 0x1.a019995832d5ap-16, 0x1.71df1105ee071p-19,
    0x1.28ae033758a2ep-22, 0x1.ad9f13faa2e53p-26};

/* expm1(r) = r + r^2 P(r); error 2^-61.5 */
static CONSTANT Real EXPM1_TERMS[] = {0x1p-1,
                                      0x1.5555555555559p-3,
                                      0x1.555555555554dp-5,
                                      0x1.111111110f658p-7,
                                      0x1.6c16c16c1ab04p-10,
                                      0x1.a01a01b00132bp-13,
                                      0x1.a01a018e0a342p-16,
                                      0x1.71ddf81778cfap-19,
                                      0x1.27e5134c2176ap-22,
                                      0x1.af5f1ac3cf97ap-26,
                                      0x1.1f1a0bef11fe4p-29};

/* tanh(r) = r + r^3 P(r^2); error 2^-57.8 */
static CONSTANT Real TANH_TERMS[] = {-0x1.55555555554bcp-2, 0x1.11111110e0a08p-3,
                                     -0x1.ba1ba116de1b9p-5, 0x1.664ec9e756d2p-6,
                                     -0x1.223c784111c05p-7, 0x1.c384a8b688f2ap-9};

/* log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2); error 2^-59.5 */
static CONSTANT Real LOG_TERMS[] = {
    0x1.5555555555592p-1, 0x1.999999997ff2cp-2, 0x1.24924941dfe6fp-2, 0x1.c71c52159af0ep-3,
    0x1.74663ca73be59p-3, 0x1.39a1efec094c7p-3, 0x1.2f037297063fcp-3};

/* sin(r) = r + r^3 P(r^2); error 2^-57.9 */
static CONSTANT Real SIN_TERMS[] = {-0x1.5555555555548p-3,  0x1.111111110f75ep-7,
                                    -0x1.a01a019bf2632p-13, 0x1.71de355f55b91p-19,
                                    -0x1.ae5e54c1aa706p-26, 0x1.5d8e506fe4861p-33};

/* cos(r) = 1 + r^2 P(r^2); error 2^-63.8 */
static CONSTANT Real COS_TERMS[] = {-0x1p-1,
                                    0x1.555555555554ap-5,
                                    -0x1.6c16c16c14e4bp-10,
                                    0x1.a01a019c68c84p-16,
                                    -0x1.27e4f7d928a01p-22,
                                    0x1.1ee9cceaaada5p-29,
                                    -0x1.8f9f7f4cb0dbp-37};

/* erf(x) = x + x P(x^2), up to 1; error 2^-56.3 */
static CONSTANT Real ERF_TERMS[] = {
    0x1.06eba8214db69p-3,  -0x1.812746b0379fdp-2,  0x1.ce2f21a043613p-4,  -0x1.b82ce312ab283p-6,
    0x1.565bcd127305fp-8,  -0x1.c02db4934877cp-11, 0x1.f9a334442e5d1p-14, -0x1.f4d3203e94523p-17,
    0x1.b9ed95c0f2714p-20, -0x1.5f8f80b3410a3p-23, 0x1.fc1a60470eacfp-27, -0x1.455316f566282p-30,
    0x1.2659282d81116p-34};

/* erf(1 + t) = 1 - exp(P(t)); error 2^-56.9 */
static CONSTANT Real ERF_BEYOND_ONE_TERMS[] = {
    -0x1.d97fbf27aa2a1p+0,  -0x1.51c9b0006c228p+1,  -0x1.afabc11a2a87ep-1,  -0x1.5477f09a29a6bp-5,
    0x1.48c9d38f6100ep-7,   -0x1.033f5b64019ccp-9,  0x1.f1b095c54dc28p-13,  0x1.b9280bac1f7e2p-16,
    -0x1.c84874c7d1916p-16, 0x1.446a51d37a48ep-17,  -0x1.1dc2b1a667d2ap-19, 0x1.b39771d8aae0ep-23,
    0x1.fae569a9ca4f8p-25,  -0x1.21f6a8b9616cap-25, 0x1.27e9e3740817bp-27,  -0x1.6ef4c7fbd63cfp-30,
    0x1.09ed7a6ca9fb3p-33,  -0x1.5b78246c39df3p-38};

/* erfc(x) = exp(-x^2) / (1 + x P(t)), with t = (x - ERFC_KNEE) / (x + ERFC_KNEE); error 2^-57.4 */
static CONSTANT Real ERFC_TERMS[] = {
    0x1.7f5a94ff536a5p+0,  0x1.677d67d2ff27ap-2,   -0x1.ff0a4664b95b1p-5,  -0x1.0c57494bbe186p-5,
    0x1.494b9f5615853p-6,  0x1.07df43a4ff5aap-8,   -0x1.992608fe410eep-8,  -0x1.cedab5f44ffefp-13,
    0x1.f689d69b19dbcp-10, -0x1.1569b03b47045p-13, -0x1.331e9b5a29f02p-11, 0x1.499f8c07eb773p-14,
    0x1.74ad2ad1f8f9ep-13, -0x1.f2b35f5bc12c2p-16, -0x1.bc43c8ddd0269p-15, 0x1.374a01abcf29ep-17,
    0x1.fef71ea763223p-17, -0x1.592240133dd32p-19, -0x1.1487edf1af022p-18, 0x1.6abbbad1c193ap-21,
    0x1.1042c63106e28p-20, -0x1.831ed9b216504p-23, -0x1.cdb887bcd5687p-23, 0x1.96bf5bd7e124p-25,
    0x1.2fd0fbb4635e2p-25, -0x1.541226ed4b385p-27, -0x1.f06e423ebd32p-29,  0x1.2d88220b5ceep-30,
    0x1.002c66fab236cp-33};

/* ndtr(-x) = exp(-x^2 / 2) / (2 + x P(t)), with t = (x - NDTR_KNEE) / (x + NDTR_KNEE); error
 * 2^-54.2 */
static CONSTANT Real NDTR_TERMS[] = {
    0x1.0ec0375e203dbp+1,  0x1.fd4a9639d1643p-2,   -0x1.5c28ee2edf6dbp-4,  -0x1.874aac052d523p-5,
    0x1.c37c4898ccf63p-6,  0x1.ab9ad3240001bp-8,   -0x1.1bacf1f85d9a8p-7,  -0x1.67ef077022fc4p-11,
    0x1.61b211f3956bdp-9,  -0x1.2a8e097584bep-15,  -0x1.b7632d441912cp-11, 0x1.c1456c39f4d0ep-15,
    0x1.0e827f93126b4p-12, -0x1.63417046f876cp-16, -0x1.45fab752ef215p-14, 0x1.8e115b8635f92p-18,
    0x1.79c9d59da5bfdp-16, -0x1.603b6209b41p-20,   -0x1.9e4ac840ef039p-18, 0x1.1e167142c7ed8p-22,
    0x1.ac33b29cc64cfp-20, -0x1.4270e3e8cc49ap-24, -0x1.a6b1694dfa9e8p-22, 0x1.ebd41461f241bp-26,
    0x1.886fe5b1bb223p-24, -0x1.1adc2072765d2p-27, -0x1.277bf380dd51ap-26, 0x1.31dbb2f8d2a8cp-30,
    0x1.e9ff73754a6ebp-30};

/* ndtri(p) = (p - 1/2) P(w - NDTRI_TAIL_FROM / 2), with w = -log(4 p (1 - p)); error 2^-54.5 */
static CONSTANT Real NDTRI_TERMS[] = {
    0x1.25e47a9d5da59p+2,   0x1.5deb0f5218a74p-1,   -0x1.09e91f88fe11bp-6,  -0x1.35fee3cbde448p-9,
    0x1.21422adf6f138p-11,  -0x1.2db7905687a32p-15, -0x1.4bcaee94770d5p-18, 0x1.55a6c80d18e94p-20,
    -0x1.1fc54b2dabe37p-24, -0x1.09a94343cf725p-26, 0x1.afce8a31e00aap-29,  -0x1.86ec20c60f9d2p-34,
    -0x1.af1d5267ddb8dp-35, 0x1.0c98e1a3fcc4dp-37,  0x1.39e2288f7706fp-46,  -0x1.512ea0e0767f1p-43,
    0x1.432d52c568bfbp-46,  0x1.c10e9e54bcbb1p-51,  -0x1.097ee066a2f11p-51, 0x1.4d1f100cea86fp-55,
    0x1.ac996b824f5c4p-58,  -0x1.4309f20f19126p-60, -0x1.1716f9b075673p-65, 0x1.c5cdcc6a1b40ep-67};

/* |ndtri(p)| = sqrt(w) P(1 / sqrt(w)), to a third of the precision; error 2^-20.0 */
static CONSTANT Real NDTRI_TAIL_TERMS[] = {
    0x1.6a1d1ca835d55p+0,  -0x1.0e72cbb4deeafp-5, -0x1.d138ba13f73c9p+0, 0x1.de477f0520b6p+2,
    -0x1.5ae3e83735db6p+4, 0x1.707f907775d74p+5,  -0x1.cbbf9ecb7dedep+5, 0x1.e8cf9599c91bbp+4};

/* log(1 + r) = r - r^2 / 2 + r^3 P(r); error 2^-69.9 */
static CONSTANT Real LOG_NEAR_ONE_TERMS[] = {0x1.555555555556p-2,  -0x1.000000000000fp-2,
                                             0x1.999999959995fp-3, -0x1.55555550bf977p-3,
                                             0x1.2495b6dff55dcp-3, -0x1.00036b1f05729p-3};

/* atan(r) = r + r^3 P(r^2); error 2^-62.0 */
static CONSTANT Real ATAN_TERMS[] = {
    -0x1.5555555555552p-2, 0x1.99999999990dfp-3, -0x1.2492492453ad7p-3, 0x1.c71c71ab0d7ap-4,
    -0x1.745d1392aa2a9p-4, 0x1.3b1360ecc8b27p-4, -0x1.110c73ed2ee7dp-4, 0x1.e1830495292cdp-5,
    -0x1.ac73a960e572ep-5, 0x1.77ffc7b1a36a6p-5, -0x1.3025e9ab1d3dfp-5, 0x1.83c12eba3999ap-6,
    -0x1.125ad353d7f96p-7};

/* lgamma(2 + t) = DIGAMMA_OF_TWO t + t^2 P(t); error 2^-60.5 */
static CONSTANT Real LGAMMA_TERMS[] = {
    0x1.4a34cc4a60fa6p-2,  -0x1.13e001a55760bp-4,  0x1.51322ac7d8735p-6,  -0x1.e404fc218d2fp-8,
    0x1.7add6ead6c516p-9,  -0x1.38ac5c2d90b2fp-10, 0x1.0b36afa622844p-11, -0x1.d3fd4b4659366p-13,
    0x1.a127a14bd6669p-14, -0x1.78de9dd94435ap-15, 0x1.581027cc7b4e2p-16, -0x1.3cb3cfd12e03fp-17,
    0x1.255f0f0639f27p-18, -0x1.126c26ec24836p-19, 0x1.03b505cdb60ap-20,  -0x1.d0085617180c2p-22,
    0x1.8cda7f1baee55p-23, -0x1.163e4a4d0412ep-23, 0x1.51190b660518cp-24, -0x1.3043f2a365181p-28};

/* lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING_CONSTANT + P(1 / x^2) / x; error 2^-64.5 */
static CONSTANT Real STIRLING_TERMS[] = {
    0x1.5555555555555p-4,  -0x1.6c16c16c10b13p-9,  0x1.a01a015edb0c9p-11, -0x1.3813330780ae7p-11,
    0x1.b92152f9dc4e7p-11, -0x1.ee784d757a32dp-10, 0x1.46b073c7009a3p-8};

static CONSTANT Real DIGAMMA_OF_TWO[] = {0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58};
static CONSTANT Real STIRLING_CONSTANT[] = {0x1.acfe390c97d69p-2, 0x1.3494bc9001442p-56};

/* B(2k) / (2k)! from k = 1, where B is Bernoulli's number. */
static CONSTANT Real BERNOULLI[] = {
    0x1.5555555555555p-4,  -0x1.6c16c16c16c17p-10, 0x1.1566abc011567p-15, -0x1.bbd779334ef0bp-21,
    0x1.66a8f2bf70ebep-26, -0x1.22805d644267fp-31, 0x1.d6db2c4e09162p-37, -0x1.7da4e1f79955cp-42,
    0x1.355871d652e9ep-47, -0x1.f57d968caacf1p-53};

/* The nodes and weights of Gauss-Legendre quadrature from 0 to 1. */
static CONSTANT Real GAUSS_RULE[][2] = {
    {0x1.66a18fbf64a0fp-10, 0x1.cbf8bc743cc5cp-9}, {0x1.d77b63ad0c91bp-8, 0x1.0aa3c248696c9p-7},
    {0x1.20aae7fac455ap-6, 0x1.a0060a8531ffap-7},  {0x1.0a9fed30405eep-5, 0x1.18c5800a355d9p-6},
    {0x1.a8ab25d459a36p-5, 0x1.5ee963a335495p-6},  {0x1.347ec0a5e57b4p-4, 0x1.a1c6ae961fbfap-6},
    {0x1.a4e5adf8ed0ebp-4, 0x1.e0bd76c924981p-6},  {0x1.123ed9c52d88dp-3, 0x1.0d9b9a62cac1p-5},
    {0x1.590aec76f00edp-3, 0x1.2854103b35e0cp-5},  {0x1.a62dd72d3a6b8p-3, 0x1.40483e126fd14p-5},
    {0x1.f8ef3af329ac5p-3, 0x1.553ee25ebebc6p-5},  {0x1.2844a541c8387p-2, 0x1.6705e18e13ed1p-5},
    {0x1.5615518d42105p-2, 0x1.7572bdb3f6e51p-5},  {0x1.857c20798fdadp-2, 0x1.8062fc0f6fef9p-5},
    {0x1.b607c563a0372p-2, 0x1.87bc776f8c6d7p-5},  {0x1.e74437b7733b6p-2, 0x1.8b6d9eaec77adp-5},
    {0x1.0c5de42446625p-1, 0x1.8b6d9eaec77adp-5},  {0x1.24fc1d4e2fe47p-1, 0x1.87bc776f8c6d7p-5},
    {0x1.3d41efc338129p-1, 0x1.8062fc0f6fef9p-5},  {0x1.54f557395ef7dp-1, 0x1.7572bdb3f6e51p-5},
    {0x1.6bddad5f1be3cp-1, 0x1.6705e18e13ed1p-5},  {0x1.81c431433594fp-1, 0x1.553ee25ebebc6p-5},
    {0x1.96748a34b1652p-1, 0x1.40483e126fd14p-5},  {0x1.a9bd44e243fc5p-1, 0x1.2854103b35e0cp-5},
    {0x1.bb70498eb49ddp-1, 0x1.0d9b9a62cac1p-5},   {0x1.cb634a40e25e3p-1, 0x1.e0bd76c924981p-6},
    {0x1.d97027eb43509p-1, 0x1.a1c6ae961fbfap-6},  {0x1.e5754da2ba65dp-1, 0x1.5ee963a335495p-6},
    {0x1.ef56012cfbfa1p-1, 0x1.18c5800a355d9p-6},  {0x1.f6faa8c029dd5p-1, 0x1.a0060a8531ffap-7},
    {0x1.fc510938a5e6ep-1, 0x1.0aa3c248696c9p-7},  {0x1.ff4caf38204dbp-1, 0x1.cbf8bc743cc5cp-9}};

/* log(2), and log(128 / j) from j = FIRST_LOG_STEP. The first parts are multiples
 * of 2^-42, so that an exponent times the one, plus the other, is exact. */
enum { FIRST_LOG_STEP = 91 };
static CONSTANT Real SHORT_LN2[] = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
static CONSTANT Real LOG_STEPS[][2] = {
    {0x1.5d5bddf596p-2, -0x1.a0b2a08a465dcp-47},  {0x1.522ae0738ap-2, 0x1.ebe708164c759p-45},
    {0x1.4718dc271cp-2, 0x1.06c18fb4c14c5p-44},   {0x1.3c25277333p-2, 0x1.83b54b606bd5cp-46},
    {0x1.314f1e1d36p-2, -0x1.8e27ad3213cb8p-45},  {0x1.269621134ep-2, -0x1.1b61f10522625p-44},
    {0x1.1bf99635a7p-2, -0x1.1ac89575c2125p-44},  {0x1.1178e8227ep-2, 0x1.1ef78ce2d07f2p-44},
    {0x1.07138604d6p-2, -0x1.e76324e912b17p-44},  {0x1.f991c6cb3cp-3, -0x1.90d04cd7cc834p-44},
    {0x1.e530effe72p-3, -0x1.fdbdbb13f7c18p-44},  {0x1.d1037f2656p-3, -0x1.84a7e75b6f6e4p-47},
    {0x1.bd087383bep-3, -0x1.d4bc4595412b6p-45},  {0x1.a93ed3c8aep-3, -0x1.8724350562169p-45},
    {0x1.95a5adcf7p-3, 0x1.7f22858a0ff6fp-47},    {0x1.823c16551ap-3, 0x1.e0ddb9a631e83p-46},
    {0x1.6f0128b756p-3, 0x1.577390d31ef0fp-44},   {0x1.5bf406b544p-3, -0x1.27023eb68981cp-46},
    {0x1.4913d8333cp-3, -0x1.53e43558124c4p-44},  {0x1.365fcb015ap-3, -0x1.fd3a0afb9691bp-44},
    {0x1.23d712a49cp-3, 0x1.00d238fd3df5cp-46},   {0x1.1178e8227ep-3, 0x1.1ef78ce2d07f2p-45},
    {0x1.fe89139dbcp-4, 0x1.56594d82f7a82p-44},   {0x1.da72763844p-4, 0x1.a89401fa71733p-46},
    {0x1.b6ac88dad4p-4, 0x1.b1bdff50225c7p-44},   {0x1.9335e5d594p-4, 0x1.3115c3abd47dap-45},
    {0x1.700d30aeacp-4, 0x1.c1e8da99ded32p-49},   {0x1.4d3115d208p-4, -0x1.53a2582f4e1efp-48},
    {0x1.2aa04a447p-4, 0x1.7a48ba8b1cb41p-44},    {0x1.08598b59e4p-4, -0x1.7e5dd7009902cp-46},
    {0x1.ccb73cddd8p-5, 0x1.965c36e09f5fep-44},   {0x1.894aa149f8p-5, 0x1.9a19a8be97661p-44},
    {0x1.466aed42ep-5, -0x1.c167375bdfd28p-45},   {0x1.0415d89e78p-5, -0x1.dddc7f461c516p-44},
    {0x1.8492528c9p-6, -0x1.aa0ba325a0c34p-45},   {0x1.020565893p-6, 0x1.611d27c8e8417p-44},
    {0x1.010157588p-7, 0x1.bce251998b506p-44},    {0x0p+0, 0x0p+0},
    {-0x1.fe02a6b1p-8, -0x1.9e23f0dda40e4p-46},   {-0x1.fc0a8b0fcp-7, -0x1.f1e7cf6d3a69cp-50},
    {-0x1.7b91b07d6p-6, 0x1.3b955b602ace4p-44},   {-0x1.f829b0e78p-6, -0x1.980267c7e09e4p-45},
    {-0x1.39e87b9fe8p-5, -0x1.eafd480ad9015p-44}, {-0x1.77458f633p-5, 0x1.181dce586af09p-44},
    {-0x1.b42dd71198p-5, 0x1.c827ae5d6704cp-46},  {-0x1.f0a30c0118p-5, 0x1.d599e83368e91p-45},
    {-0x1.16536eea38p-4, 0x1.47c5e768fa309p-46},  {-0x1.341d7961bcp-4, -0x1.1d0929983761p-44},
    {-0x1.51b073f06p-4, -0x1.83f69278e686ap-44},  {-0x1.6f0d28ae58p-4, 0x1.4b4641b664613p-44},
    {-0x1.8c345d6318p-4, -0x1.b20f5acb42a66p-44}, {-0x1.a926d3a4acp-4, -0x1.563650bd22a9cp-44},
    {-0x1.c5e548f5bcp-4, -0x1.d0c57585fbe06p-46}, {-0x1.e27076e2bp-4, 0x1.a342c2af0003cp-45},
    {-0x1.fec9131dcp-4, 0x1.54555d1ae6607p-44},   {-0x1.0d77e7cd08p-3, -0x1.cb2cd2ee2f482p-44},
    {-0x1.1b72ad52f6p-3, -0x1.e80a41811a396p-45}, {-0x1.29552f82p-3, 0x1.5b967f4471dfcp-44},
    {-0x1.371fc201e8p-3, -0x1.ee8779b2d8abcp-44}, {-0x1.44d2b6ccb8p-3, 0x1.70cc16135783cp-46},
    {-0x1.526e5e3a1cp-3, 0x1.790ba37fc5238p-44},  {-0x1.5ff3070a7ap-3, 0x1.8586f183bebf2p-44},
    {-0x1.6d60fe719ep-3, 0x1.bc6e557134767p-44},  {-0x1.7ab890210ep-3, 0x1.bdb9072534a58p-45},
    {-0x1.87fa06520cp-3, -0x1.22120401202fcp-44}, {-0x1.9525a9cf46p-3, 0x1.297137d9f158fp-44},
    {-0x1.a23bc1fe2cp-3, 0x1.539cd91dc9f0bp-44},  {-0x1.af3c94e80cp-3, 0x1.a4e633fcd9066p-52},
    {-0x1.bc286742d8p-3, -0x1.9ac53f39d121cp-44}, {-0x1.c8ff7c79aap-3, 0x1.7794f689f8434p-45},
    {-0x1.d5c216b4fcp-3, 0x1.1ba91bbca681bp-45},  {-0x1.e27076e2bp-3, 0x1.a342c2af0003cp-44},
    {-0x1.ef0adcbdc6p-3, 0x1.b26b79c86af24p-45},  {-0x1.fb9186d5e4p-3, 0x1.d572aab993c87p-47},
    {-0x1.0402594b4dp-2, -0x1.036b89ef42d7fp-48}, {-0x1.0a324e2739p-2, -0x1.c6bee7ef4030ep-47},
    {-0x1.1058bf9ae5p-2, 0x1.4ab9d817d52cdp-44},  {-0x1.1675cababap-2, -0x1.8380e731f55c4p-44},
    {-0x1.1c898c169ap-2, 0x1.81410e5c62affp-44},  {-0x1.22941fbcf8p-2, 0x1.a6976f5eb0963p-44},
    {-0x1.2895a13de8p-2, -0x1.a8d7ad24c13fp-44},  {-0x1.2e8e2bae12p-2, 0x1.67b1e99b72bd8p-45},
    {-0x1.347dd9a988p-2, 0x1.5594dd4c58092p-45},  {-0x1.3a64c55694p-2, -0x1.7a71cbcd735dp-44},
    {-0x1.404308686ap-2, -0x1.f8ef43049f7d3p-44}, {-0x1.4618bc21c6p-2, 0x1.3d82f484c84ccp-46},
    {-0x1.4be5f95778p-2, 0x1.d7c92cd9ad824p-44},  {-0x1.51aad872ep-2, 0x1.f4bd8db0a7cc1p-44},
    {-0x1.5767717456p-2, 0x1.64ead9524d7cap-44},  {-0x1.5d1bdbf581p-2, 0x1.8d6bdc9c7c238p-44},
    {-0x1.62c82f2b9cp-2, -0x1.e54bdbd7c8a98p-44}};

#endif
#endif
