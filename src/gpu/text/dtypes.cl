/* dtypes.cl: loading, rounding and storing elements, with the bits of kernel/element.h.
 *
 * For a dtype D, an element is a STORED(D) in memory and a VALUE(D), a float or a double, in a
 * register. ROUND(D, x) is the value that storing x would give, and STORE takes only such values.
 * The 16-bit floats are converted by integer operations, which no driver can make loose. */
#define STORED(dtype) JOIN(Stored_, dtype)
#define VALUE(dtype) JOIN(Value_, dtype)
#define LOAD(dtype, stored) JOIN(load_, dtype)(stored)
#define STORE(dtype, value) JOIN(store_, dtype)(value)
#define ROUND(dtype, x) JOIN(round_, dtype)(x)

typedef int8_t Stored_bool, Stored_i8;
typedef int32_t Stored_i32;
typedef int64_t Stored_i64;
typedef uint16_t Stored_f16, Stored_bf16;
typedef float Stored_f32, Value_bool, Value_i8, Value_f16, Value_bf16, Value_f32;
typedef double Stored_f64, Value_i32, Value_i64, Value_f64;

#define load_bool (float)
#define load_i8 (float)
#define load_i32 (double)
#define load_i64 (double)
#define load_f32
#define load_f64

#define store_bool (int8_t)
#define store_i8 (int8_t)
#define store_i32 (int32_t)
#define store_f32
#define store_f64

#define round_bool(x) ((x) != 0 ? 1.0F : 0.0F)
#define round_i8(x) (float)saturated(x, -128, 127)
#define round_i32(x) (double)saturated(x, -0x1p31, 0x1p31 - 1)
#define round_i64(x) (double)store_i64(x)
#define round_f16(x) load_f16(store_f16(NARROWED(x)))
#define round_bf16(x) load_bf16(store_bf16(NARROWED(x)))
#define round_f32(x) (float)(x)
#define round_f64(x) (double)(x)

#define NARROWED(x) (sizeof(x) == sizeof(float) ? (float)(x) : rounded_to_odd(x))

ALWAYS_INLINE int32_t saturated(double x, double low, double high) {
    return isnan(x) ? 0 : (int32_t)(x < low ? low : x > high ? high : x);
}

ALWAYS_INLINE int64_t store_i64(double x) {
    if (x >= 0x1p63)
        return 0x7fffffffffffffff;
    return isnan(x) ? 0 : (int64_t)(x < -0x1p63 ? -0x1p63 : x);
}

/* A float that rounds to f16 or bf16 as x does: 13 bits of x's fraction, the last a sticky bit. */
ALWAYS_INLINE float rounded_to_odd(double x) {
    uint64_t bits = double_bits(x), dropped = ((uint64_t)1 << (52 - 13)) - 1;
    return (float)double_from_bits((bits | ((bits & dropped) + dropped)) & ~dropped);
}

ALWAYS_INLINE float load_bf16(uint32_t bits) {
    return float_from_bits(bits << 16);
}

ALWAYS_INLINE uint16_t store_bf16(float x) {
    uint32_t bits = float_bits(x);
    return isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* Shifted into an f32's fields, a finite f16's bits read as 2^-112 times its value. */
ALWAYS_INLINE float load_f16(uint32_t bits) {
    uint32_t size = bits & 0x7fff, finite = float_bits(float_from_bits(size << 13) * 0x1p112F);
    return float_from_bits(finite | (size >= 0x7c00 ? 0x7f800000 : 0) | (bits & 0x8000) << 16);
}

ALWAYS_INLINE uint16_t store_f16(float x) {
    uint32_t sign = float_bits(x) >> 16 & 0x8000, size = float_bits(fabs(x));
    if (!(fabs(x) < 65520))
        return sign | (isnan(x) ? 0x7e00 : 0x7c00);
    if (fabs(x) < 0x1p-14F) /* an ulp of 1/2 is that of a subnormal f16 */
        return sign | (float_bits(fabs(x) + 0.5F) - float_bits(0.5F));
    return sign | (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
}
