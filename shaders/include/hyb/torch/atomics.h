// Stands in for <ATen/cuda/Atomic.cuh>: atomic updates of every type that a tensor holds.
#pragma once

#include "hyb/torch/types.h"

namespace __hyb::torch {

// As UpdateAtomically, also for a part of a word.
template <typename Value, typename Update>
__HYB_DEVICE Value UpdateAny(Value* address, Value operand, Update update) {
  if constexpr (sizeof(Value) >= sizeof(unsigned)) {
    return UpdateAtomically(address, operand, update);
  } else {
    using Part = std::conditional_t<sizeof(Value) == 1, unsigned char, unsigned short>;
    const unsigned offset = reinterpret_cast<size_t>(address) % sizeof(unsigned), shift = 8 * offset;
    const auto part_of = [shift](unsigned word) { return BitCast<Value>(static_cast<Part>(word >> shift)); };
    const auto update_part = [&](unsigned word, unsigned /*operand*/) {
      const unsigned changes = BitCast<Part>(part_of(word)) ^ BitCast<Part>(update(part_of(word), operand));
      return word ^ changes << shift;
    };
    return part_of(
        UpdateAtomically(reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset), 0U, update_part));
  }
}

}  // namespace __hyb::torch

#define __HYB_UPDATE(name, Value, ...)                                                                     \
  __HYB_DEVICE Value name(Value* address, Value value) {                                                   \
    return __hyb::torch::UpdateAny(address, value, [](Value a, Value b) -> Value { return __VA_ARGS__; }); \
  }

__HYB_UPDATE(atomicAdd, bool, a || b)
__HYB_UPDATE(atomicAdd, int8_t, a + b)
__HYB_UPDATE(atomicAdd, uint8_t, a + b)
__HYB_UPDATE(atomicAdd, int16_t, a + b)

__HYB_DEVICE int64_t atomicAdd(int64_t* address, int64_t value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(address), value);
}
__HYB_DEVICE c10::Half atomicAdd(c10::Half* address, c10::Half value) {
  return atomicAdd(reinterpret_cast<__half*>(address), __hyb::BitCast<__half>(value));
}
__HYB_DEVICE c10::BFloat16 atomicAdd(c10::BFloat16* address, c10::BFloat16 value) {
  return atomicAdd(reinterpret_cast<__nv_bfloat16*>(address), __hyb::BitCast<__nv_bfloat16>(value));
}

#define __HYB_ADD(Value)                                                                             \
  __HYB_DEVICE Value gpuAtomicAdd(Value* address, Value value) { return atomicAdd(address, value); } \
  __HYB_DEVICE void gpuAtomicAddNoReturn(Value* address, Value value) { atomicAdd(address, value); }
// A NaN on either side is the result.
#define __HYB_NUMBER(Value)                                  \
  __HYB_ADD(Value)                                           \
  __HYB_UPDATE(gpuAtomicMul, Value, a* b)                    \
  __HYB_UPDATE(gpuAtomicMin, Value, b != b || b < a ? b : a) \
  __HYB_UPDATE(gpuAtomicMax, Value, b != b || b > a ? b : a)

__HYB_ADD(bool)
__HYB_NUMBER(int8_t)
__HYB_NUMBER(uint8_t)
__HYB_NUMBER(int16_t)
__HYB_NUMBER(int32_t)
__HYB_NUMBER(int64_t)
__HYB_NUMBER(c10::Half)
__HYB_NUMBER(c10::BFloat16)
__HYB_NUMBER(float)
__HYB_NUMBER(double)

#undef __HYB_UPDATE
#undef __HYB_ADD
#undef __HYB_NUMBER
