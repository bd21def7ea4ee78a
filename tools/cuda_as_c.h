/* Declares what the kernels use of CUDA, so that clang-tidy can read them as C. */
// NOLINTBEGIN
#include <vector_types.h>

#define __CUDACC__
#undef __device__
#undef __noinline__
#undef __shared__
#define __device__
#define __noinline__
#define __shared__

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;

void __syncthreads(void);
int __syncthreads_or(int condition);
int __popcll(unsigned long long bits);
int __ffs(int bits);
int atomicExch(int *word, int value);
uint2 make_uint2(unsigned x, unsigned y);
float __ldg(const float *from);
float4 make_float4(float x, float y, float z, float w);
unsigned long long cuda_atomic(void *target, double value);

#define atomicAdd cuda_atomic
#define atomicMax cuda_atomic
#define atomicMin cuda_atomic
#define atomicOr cuda_atomic
#define atomicCAS(target, expected, value) cuda_atomic(target, (expected) + (value))
// NOLINTEND
