/* opencl.cl: the prelude for OpenCL C 1.2. cuda.cl defines the same names. */
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef char int8_t;
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void run
#define GLOBAL __global
#define CONSTANT __constant
#define SHARED __local __attribute__((aligned(16))) /* declares a group's memory */
#define LOCAL __local                               /* points into it */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))
#define LITERAL(Type) (Type)

#define GROUP ((Index)get_group_id(0))
#define MEMBER ((int)get_local_id(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)

#define float_bits as_uint
#define double_bits as_ulong
#define float_from_bits as_float
#define double_from_bits as_double
#define multiply_high(a, b) mul_hi((ulong)(a), (ulong)(b))
#define __builtin_clz(x) (int)clz(x)
