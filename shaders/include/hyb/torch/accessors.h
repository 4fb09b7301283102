// PyTorch's views of a tensor. A packed one is a kernel's parameter, so its members have PyTorch's names and layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace at {

template <typename Value>
struct DefaultPtrTraits {
  using PtrType = Value*;
};

template <typename Value>
struct RestrictPtrTraits {
  using PtrType = Value* __restrict__;
};

template <typename Value, size_t kRank, template <typename> class Traits = DefaultPtrTraits, typename Index = int64_t>
class TensorAccessor;

}  // namespace at

namespace __hyb::torch {

// `Sides` holds a number for each axis, or points to them.
template <typename Value, size_t kRank, template <typename> class Traits, typename Index, typename Sides>
class View {
  using Part = at::TensorAccessor<Value, kRank - 1, Traits, Index>;

 public:
  using PtrType = typename Traits<Value>::PtrType;

  __HYB_ANYWHERE Value* data() const { return data_; }
  __HYB_ANYWHERE Index size(Index axis) const { return sizes_[axis]; }
  __HYB_ANYWHERE Index stride(Index axis) const { return strides_[axis]; }

  __HYB_ANYWHERE std::conditional_t<kRank == 1, Value&, Part> operator[](Index index) { return At(index); }
  __HYB_ANYWHERE std::conditional_t<kRank == 1, const Value&, const Part> operator[](Index index) const {
    return At(index);
  }

 protected:
  PtrType data_;
  Sides sizes_;
  Sides strides_;

 private:
  __HYB_ANYWHERE std::conditional_t<kRank == 1, Value&, Part> At(Index index) const {
    Value* const start = data_ + index * strides_[0];
    if constexpr (kRank == 1) {
      return *start;
    } else {
      return Part(start, &sizes_[1], &strides_[1]);
    }
  }
};

}  // namespace __hyb::torch

namespace at {

template <typename Value, size_t kRank, template <typename> class Traits, typename Index>
class TensorAccessor : public __hyb::torch::View<Value, kRank, Traits, Index, const Index*> {
 public:
  __HYB_ANYWHERE TensorAccessor(Value* data, const Index* sizes, const Index* strides) {
    this->data_ = data;
    this->sizes_ = sizes;
    this->strides_ = strides;
  }
};

template <typename Value, size_t kRank, template <typename> class Traits = DefaultPtrTraits, typename Index = int64_t>
class GenericPackedTensorAccessor : public __hyb::torch::View<Value, kRank, Traits, Index, Index[kRank]> {};

template <typename Value, size_t kRank, template <typename> class Traits = DefaultPtrTraits, typename Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<Value, kRank, Traits, Index>;

template <typename Value, size_t kRank, template <typename> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<Value, kRank, Traits, int32_t>;

template <typename Value, size_t kRank, template <typename> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<Value, kRank, Traits, int64_t>;

}  // namespace at
