// PyTorch's Half or BFloat16. types.h includes it for each, having defined:
//   __HYB_TORCH, __HYB_CUDA                  the type's name, and that of CUDA's type with the same bits
//   __HYB_ROUND_TO_CUDA, __HYB_WIDEN_CUDA    the latter's conversions from and to float
//   __HYB_FRACTION_BITS

namespace c10 {

struct __HYB_TORCH {
  struct from_bits_t {};
  static constexpr __HYB_ANYWHERE from_bits_t from_bits() { return {}; }

  __HYB_TORCH() = default;
  constexpr __HYB_ANYWHERE __HYB_TORCH(unsigned short bits, from_bits_t) : x(bits) {}
  __HYB_ANYWHERE __HYB_TORCH(float value) : x(__HYB_ROUND_TO_CUDA(value).__x) {}
  __HYB_ANYWHERE __HYB_TORCH(const __HYB_CUDA& value) : x(value.__x) {}
  __HYB_ANYWHERE operator float() const { return __HYB_WIDEN_CUDA(__hyb::BitCast<__HYB_CUDA>(x)); }
  __HYB_ANYWHERE explicit(__HYB_FRACTION_BITS == 7) operator __HYB_CUDA() const {
    return __hyb::BitCast<__HYB_CUDA>(x);
  }

  unsigned short x;
};

// With a float or a double the result has that type. An integer is rounded to the narrow type first.
#define __HYB_MIXED(op, Other, Result, Inner)                                                                  \
  __HYB_ANYWHERE Result operator op(__HYB_TORCH a, Other b) { return Inner(Result(a)) op Inner(Result(b)); } \
  __HYB_ANYWHERE Result operator op(Other a, __HYB_TORCH b) { return Inner(Result(a)) op Inner(Result(b)); }
#define __HYB_ARITHMETIC(op)                                                                                        \
  __HYB_ANYWHERE __HYB_TORCH operator op(const __HYB_TORCH& a, const __HYB_TORCH& b) { return float(a) op float(b); } \
  __HYB_ANYWHERE __HYB_TORCH& operator op##=(__HYB_TORCH& a, const __HYB_TORCH& b) { return a = a op b; }           \
  __HYB_ANYWHERE float& operator op##=(float& a, const __HYB_TORCH& b) { return a op## = float(b); }                \
  __HYB_MIXED(op, float, float, float)                                                                              \
  __HYB_MIXED(op, double, double, double)                                                                           \
  __HYB_MIXED(op, int, __HYB_TORCH, float)                                                                          \
  __HYB_MIXED(op, int64_t, __HYB_TORCH, float)

// Else those of CUDA's type would suit as well as a float's.
#define __HYB_COMPARISON(op)                                                                            \
  __HYB_ANYWHERE bool operator op(__HYB_TORCH a, __HYB_TORCH b) { return float(a) op float(b); }        \
  template <typename Other, typename = std::enable_if_t<std::is_arithmetic_v<Other>>>                   \
  __HYB_ANYWHERE bool operator op(__HYB_TORCH a, Other b) { return float(a) op b; }                     \
  template <typename Other, typename = std::enable_if_t<std::is_arithmetic_v<Other>>>                   \
  __HYB_ANYWHERE bool operator op(Other a, __HYB_TORCH b) { return a op float(b); }

__HYB_COMPARISON(==)
__HYB_COMPARISON(!=)
__HYB_COMPARISON(<)
__HYB_COMPARISON(<=)
__HYB_COMPARISON(>)
__HYB_COMPARISON(>=)
__HYB_ARITHMETIC(+)
__HYB_ARITHMETIC(-)
__HYB_ARITHMETIC(*)
__HYB_ARITHMETIC(/)
__HYB_ANYWHERE __HYB_TORCH operator-(const __HYB_TORCH& a) { return -float(a); }
__HYB_DEVICE __HYB_TORCH __ldg(const __HYB_TORCH* address) { return *address; }

}  // namespace c10

template <>
struct std::numeric_limits<c10::__HYB_TORCH> : std::numeric_limits<float> {
 private:
  using Value = c10::__HYB_TORCH;
  static constexpr int kLeastNormal = 1 << __HYB_FRACTION_BITS;
  static constexpr int kInfinity = 0x8000 - kLeastNormal;
  static constexpr int kBias = kInfinity >> (__HYB_FRACTION_BITS + 1);
  static constexpr Value Of(int bits) { return Value(bits, Value::from_bits()); }

 public:
  static constexpr bool is_iec559 = __HYB_FRACTION_BITS == 10;
  static constexpr int digits = __HYB_FRACTION_BITS + 1;
  static constexpr int digits10 = __HYB_FRACTION_BITS * 3 / 10;
  static constexpr int max_digits10 = digits10 + 2;
  static constexpr int min_exponent = 2 - kBias;
  static constexpr int max_exponent = kBias + 1;
  static constexpr int min_exponent10 = (1 - kBias) * 3 / 10;
  static constexpr int max_exponent10 = max_exponent * 3 / 10;

  static constexpr Value denorm_min() { return Of(1); }
  static constexpr Value min() { return Of(kLeastNormal); }
  static constexpr Value epsilon() { return Of((kBias - __HYB_FRACTION_BITS) * kLeastNormal); }
  static constexpr Value round_error() { return Of((kBias - 1) * kLeastNormal); }
  static constexpr Value max() { return Of(kInfinity - 1); }
  static constexpr Value lowest() { return Of(0x8000 + kInfinity - 1); }
  static constexpr Value infinity() { return Of(kInfinity); }
  static constexpr Value quiet_NaN() { return Of(kInfinity + kLeastNormal / 2); }
  static constexpr Value signaling_NaN() { return Of(kInfinity + kLeastNormal / 4); }
};

#undef __HYB_TORCH
#undef __HYB_CUDA
#undef __HYB_ROUND_TO_CUDA
#undef __HYB_WIDEN_CUDA
#undef __HYB_FRACTION_BITS
#undef __HYB_MIXED
#undef __HYB_ARITHMETIC
#undef __HYB_COMPARISON
