/* cuda.cl: the prelude for CUDA C++ under NVRTC, which has no headers. opencl.cl defines the same
 * names. Contraction is turned off by an option of the compiler. */
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

#define KERNEL extern "C" __global__ void __launch_bounds__(GROUP_SIZE, RESIDENT_GROUPS) run
#define GLOBAL
#define CONSTANT const
#define SHARED __shared__ __align__(16)
#define LOCAL
#define ALWAYS_INLINE static __forceinline__
#define NO_INLINE __noinline__
#define LITERAL(Type) Type

#define GROUP ((Index)blockIdx.x)
#define MEMBER ((int)threadIdx.x)
#define group_barrier() __syncthreads()

#define float_bits __float_as_uint
#define double_bits(x) ((uint64_t)__double_as_longlong(x))
#define float_from_bits __uint_as_float
#define double_from_bits __longlong_as_double
#define multiply_high __umul64hi
#define __builtin_clz __clz

#define INFINITY __uint_as_float(0x7f800000)
#define NAN __uint_as_float(0x7fc00000)
#define FLT_MIN 0x1p-126F
#define FLT_MAX 0x1.fffffep127F
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
