// The runtime's functions for typed pointers, kernels and variables, and with the parameters that CUDA 12 gave them.
#pragma once

#include "cuda_runtime_api.h"

// Their meaning depends on the file's default stream, so each file has its own.
#define __HYB_OVERLOAD static inline cudaError_t
#define __HYB_FOR_ANY       \
  template <typename __Any> \
  __HYB_OVERLOAD

__HYB_FOR_ANY cudaMalloc(__Any** __to, size_t __bytes) { return cudaMalloc((void**)__to, __bytes); }
__HYB_FOR_ANY cudaMallocPitch(__Any** __to, size_t* __pitch, size_t __width, size_t __height) {
  return cudaMallocPitch((void**)__to, __pitch, __width, __height);
}
__HYB_FOR_ANY cudaMallocManaged(__Any** __to, size_t __bytes, unsigned __flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)__to, __bytes, __flags);
}
__HYB_FOR_ANY cudaHostAlloc(__Any** __to, size_t __bytes, unsigned __flags) {
  return cudaHostAlloc((void**)__to, __bytes, __flags);
}
__HYB_FOR_ANY cudaMallocHost(__Any** __to, size_t __bytes, unsigned __flags = 0) {
  return cudaHostAlloc((void**)__to, __bytes, __flags);
}
__HYB_FOR_ANY cudaHostGetDevicePointer(__Any** __to, void* __host, unsigned __flags) {
  return cudaHostGetDevicePointer((void**)__to, __host, __flags);
}
__HYB_FOR_ANY cudaMallocAsync(__Any** __to, size_t __bytes, cudaStream_t __stream) {
  return cudaMallocAsync((void**)__to, __bytes, __stream);
}
__HYB_FOR_ANY cudaMallocAsync(__Any** __to, size_t __bytes, cudaMemPool_t __pool, cudaStream_t __stream) {
  return cudaMallocFromPoolAsync((void**)__to, __bytes, __pool, __stream);
}
__HYB_FOR_ANY cudaMallocFromPoolAsync(__Any** __to, size_t __bytes, cudaMemPool_t __pool, cudaStream_t __stream) {
  return cudaMallocFromPoolAsync((void**)__to, __bytes, __pool, __stream);
}
__HYB_OVERLOAD cudaEventCreate(cudaEvent_t* __event, unsigned __flags) {
  return cudaEventCreateWithFlags(__event, __flags);
}

#define __HYB_SYMBOL (const void*)__builtin_addressof(__symbol)
__HYB_FOR_ANY cudaGetSymbolAddress(void** __to, const __Any& __symbol) {
  return cudaGetSymbolAddress(__to, __HYB_SYMBOL);
}
__HYB_FOR_ANY cudaGetSymbolSize(size_t* __to, const __Any& __symbol) { return cudaGetSymbolSize(__to, __HYB_SYMBOL); }
__HYB_FOR_ANY cudaMemcpyToSymbol(const __Any& __symbol, const void* __from, size_t __bytes, size_t __offset = 0,
                                 cudaMemcpyKind __kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol(__HYB_SYMBOL, __from, __bytes, __offset, __kind);
}
__HYB_FOR_ANY cudaMemcpyToSymbolAsync(const __Any& __symbol, const void* __from, size_t __bytes, size_t __offset = 0,
                                      cudaMemcpyKind __kind = cudaMemcpyHostToDevice, cudaStream_t __stream = 0) {
  return cudaMemcpyToSymbolAsync(__HYB_SYMBOL, __from, __bytes, __offset, __kind, __stream);
}
__HYB_FOR_ANY cudaMemcpyFromSymbol(void* __to, const __Any& __symbol, size_t __bytes, size_t __offset = 0,
                                   cudaMemcpyKind __kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(__to, __HYB_SYMBOL, __bytes, __offset, __kind);
}
__HYB_FOR_ANY cudaMemcpyFromSymbolAsync(void* __to, const __Any& __symbol, size_t __bytes, size_t __offset = 0,
                                        cudaMemcpyKind __kind = cudaMemcpyDeviceToHost, cudaStream_t __stream = 0) {
  return cudaMemcpyFromSymbolAsync(__to, __HYB_SYMBOL, __bytes, __offset, __kind, __stream);
}

__HYB_FOR_ANY cudaLaunchKernel(__Any* __kernel, dim3 __grid, dim3 __block, void** __arguments, size_t __shared = 0,
                               cudaStream_t __stream = 0) {
  return cudaLaunchKernel((const void*)__kernel, __grid, __block, __arguments, __shared, __stream);
}
__HYB_FOR_ANY cudaLaunchCooperativeKernel(__Any* __kernel, dim3 __grid, dim3 __block, void** __arguments,
                                          size_t __shared = 0, cudaStream_t __stream = 0) {
  return cudaLaunchCooperativeKernel((const void*)__kernel, __grid, __block, __arguments, __shared, __stream);
}
template <typename... __Parameters, typename... __Arguments>
__HYB_OVERLOAD cudaLaunchKernelEx(const cudaLaunchConfig_t* __config, void (*__kernel)(__Parameters...),
                                  __Arguments&&... __arguments) {
  return [&](__Parameters... __converted) {
    void* __addresses[] = {(void*)__builtin_addressof(__converted)..., nullptr};
    return cudaLaunchKernelExC(__config, (const void*)__kernel, __addresses);
  }(static_cast<__Arguments&&>(__arguments)...);
}
__HYB_FOR_ANY cudaFuncGetAttributes(cudaFuncAttributes* __to, __Any* __kernel) {
  return cudaFuncGetAttributes(__to, (const void*)__kernel);
}
__HYB_FOR_ANY cudaFuncSetAttribute(__Any* __kernel, cudaFuncAttribute __attribute_name, int __value) {
  return cudaFuncSetAttribute((const void*)__kernel, __attribute_name, __value);
}
__HYB_FOR_ANY cudaFuncSetCacheConfig(__Any* __kernel, cudaFuncCache __wish) {
  return cudaFuncSetCacheConfig((const void*)__kernel, __wish);
}
__HYB_FOR_ANY cudaFuncSetSharedMemConfig(__Any* __kernel, cudaSharedMemConfig __wish) {
  return cudaFuncSetSharedMemConfig((const void*)__kernel, __wish);
}
__HYB_FOR_ANY cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* __to, __Any __kernel, int __block, size_t __shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(__to, (const void*)__kernel, __block, __shared);
}
__HYB_FOR_ANY cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* __to, __Any __kernel, int __block,
                                                                     size_t __shared, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(__to, (const void*)__kernel, __block, __shared);
}
template <typename __Function, typename __Any>
__HYB_OVERLOAD cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* __grid, int* __block, __Any __kernel,
                                                              __Function __shared, int __most = 0) {
  return __hybFindBestBlock(
      __grid, __block, (const void*)__kernel,
      [](void* __function, int __threads) -> size_t { return (*static_cast<__Function*>(__function))(__threads); },
      &__shared, __most);
}
__HYB_FOR_ANY cudaOccupancyMaxPotentialBlockSize(int* __grid, int* __block, __Any __kernel, size_t __shared = 0,
                                                 int __most = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      __grid, __block, __kernel, [=](int) { return __shared; }, __most);
}
__HYB_FOR_ANY cudaOccupancyMaxPotentialBlockSizeWithFlags(int* __grid, int* __block, __Any __kernel,
                                                          size_t __shared = 0, int __most = 0, unsigned = 0) {
  return cudaOccupancyMaxPotentialBlockSize(__grid, __block, __kernel, __shared, __most);
}

static inline cudaMemLocation __hybLocationOf(int __device) {
  return {__device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, __device};
}
__HYB_OVERLOAD cudaMemPrefetchAsync(const void* __memory, size_t __bytes, int __device, cudaStream_t __stream = 0) {
  return cudaMemPrefetchAsync(__memory, __bytes, __hybLocationOf(__device), 0, __stream);
}
__HYB_OVERLOAD cudaMemAdvise(const void* __memory, size_t __bytes, cudaMemoryAdvise __advice, int __device) {
  return cudaMemAdvise(__memory, __bytes, __advice, __hybLocationOf(__device));
}
__HYB_OVERLOAD cudaGraphInstantiate(cudaGraphExec_t* __to, cudaGraph_t __graph, cudaGraphNode_t*, char*, size_t) {
  return cudaGraphInstantiate(__to, __graph);
}
__HYB_OVERLOAD cudaGraphAddDependencies(cudaGraph_t __graph, const cudaGraphNode_t* __from, const cudaGraphNode_t* __to,
                                        size_t __count) {
  return cudaGraphAddDependencies(__graph, __from, __to, nullptr, __count);
}
__HYB_OVERLOAD cudaGraphGetEdges(cudaGraph_t __graph, cudaGraphNode_t* __from, cudaGraphNode_t* __to, size_t* __count) {
  return cudaGraphGetEdges(__graph, __from, __to, nullptr, __count);
}
__HYB_OVERLOAD cudaGraphExecUpdate(cudaGraphExec_t __runnable, cudaGraph_t __graph, cudaGraphNode_t* __node,
                                   cudaGraphExecUpdateResult* __result) {
  cudaGraphExecUpdateResultInfo __outcome = {};
  const cudaError_t __status = cudaGraphExecUpdate(__runnable, __graph, &__outcome);
  if (__node != nullptr) *__node = __outcome.errorNode;
  if (__result != nullptr) *__result = __outcome.result;
  return __status;
}
