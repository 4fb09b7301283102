// The classes of one format of 8 bits or fewer. Its header includes this, having defined:
//   __HYB_NAMED(count)          a class's name, where `count` is nothing, x2 or x4
//   __HYB_FAMILY(count, after)  the same, with another end than the format's name
//   __HYB_WIDTH                 the bits that each of several codes takes
//   __HYB_WAYS                  1 for constructors, and 2 for conversion operators too
//   __HYB_ENCODE(wide), __HYB_DECODE(code)
// Every conversion is explicit, and saturates.

#if __HYB_WAYS >= 1
#define __HYB_FROM(count, parameters, ...) \
  __HYB_ANYWHERE explicit __HYB_NAMED(count) parameters : __x(static_cast<decltype(__x)>(__VA_ARGS__)) {}
#else
#define __HYB_FROM(count, parameters, ...)
#endif
#if __HYB_WAYS >= 2
#define __HYB_TO(Type, ...) \
  __HYB_ANYWHERE explicit operator Type() const { return __VA_ARGS__; }
#else
#define __HYB_TO(Type, ...)
#endif

#define __HYB_CODE(from, ...) __HYB_ENCODE(__hybWide_##from(__VA_ARGS__))
#define __HYB_PART(index) __HYB_DECODE(static_cast<unsigned char>(__x >> __HYB_WIDTH * index))
#define __HYB_JOIN(each, low, high) (low | static_cast<unsigned>(high) << each * __HYB_WIDTH)

// A NaN gives 0, or only the top bit of 64.
#define __HYB_TO_WHOLE(Integer, lowest, highest)                                                              \
  __HYB_TO(Integer, __builtin_isunordered(__HYB_PART(0), 0.0f)                                                \
                        ? static_cast<Integer>(sizeof(Integer) == 8 ? 1ULL << 63 : 0)                         \
                    : __HYB_PART(0) <= static_cast<float>(lowest)  ? static_cast<Integer>(lowest)             \
                    : __HYB_PART(0) >= static_cast<float>(highest) ? static_cast<Integer>(highest)            \
                                                                   : static_cast<Integer>(__HYB_PART(0)))
#define __HYB_TO_BOTH_SIGNS(Integer, highest)           \
  __HYB_TO_WHOLE(signed Integer, -highest - 1, highest) \
  __HYB_TO_WHOLE(unsigned Integer, 0, 2ULL * highest + 1)
#define __HYB_WITH_BOTH_SIGNS(Integer, highest)                                                            \
  __HYB_FROM(, (Integer __value), __HYB_CODE(whole, __value < 0 ? 0ULL - __value : __value, __value < 0)) \
  __HYB_FROM(, (unsigned Integer __value), __HYB_CODE(whole, __value, 0))                                  \
  __HYB_TO_BOTH_SIGNS(Integer, highest)

struct __HYB_NAMED() {
  __HYB_NAMED()() = default;
  __HYB_FROM(, (float __value), __HYB_CODE(float, __value))
  __HYB_FROM(, (double __value), __HYB_CODE(double, __value))
  __HYB_FROM(, (__half __value), __HYB_CODE(halfraw, {__value.__x}))
  __HYB_FROM(, (__nv_bfloat16 __value), __HYB_CODE(bfloat16raw, {__value.__x}))
  __HYB_WITH_BOTH_SIGNS(short, __SHRT_MAX__)
  __HYB_WITH_BOTH_SIGNS(int, __INT_MAX__)
  __HYB_WITH_BOTH_SIGNS(long, __LONG_MAX__)
  __HYB_WITH_BOTH_SIGNS(long long, __LONG_LONG_MAX__)
  __HYB_TO_BOTH_SIGNS(char, __SCHAR_MAX__)
  __HYB_TO_WHOLE(char, (static_cast<char>(-1) < 0 ? -128 : 0), (static_cast<char>(-1) < 0 ? 127 : 255))
  __HYB_TO(bool, __hybWide_float(__HYB_PART(0)).__bits << 1 != 0)
  __HYB_TO(float, __HYB_PART(0))
  __HYB_TO(double, __HYB_PART(0))
  __HYB_TO(__half, __float2half(__HYB_PART(0)))
  __HYB_TO(__nv_bfloat16, __float2bfloat16(__HYB_PART(0)))

  __HYB_FAMILY(, _storage_t) __x;
};

#define __HYB_TWO(low, high) __HYB_JOIN(1, __HYB_NAMED()(low).__x, __HYB_NAMED()(high).__x)

struct __HYB_NAMED(x2) {
  __HYB_NAMED(x2)() = default;
  __HYB_FROM(x2, (float2 __pair), __HYB_TWO(__pair.x, __pair.y))
  __HYB_FROM(x2, (double2 __pair), __HYB_TWO(__pair.x, __pair.y))
  __HYB_FROM(x2, (__half2 __pair), __HYB_TWO(__pair.x, __pair.y))
  __HYB_FROM(x2, (__nv_bfloat162 __pair), __HYB_TWO(__pair.x, __pair.y))
  __HYB_TO(float2, {__HYB_PART(0), __HYB_PART(1)})
  __HYB_TO(__half2, __floats2half2_rn(__HYB_PART(0), __HYB_PART(1)))
  __HYB_TO(__nv_bfloat162, __floats2bfloat162_rn(__HYB_PART(0), __HYB_PART(1)))

  __HYB_FAMILY(x2, _storage_t) __x;
};

#define __HYB_FROM_FOUR(Vector) \
  __HYB_FROM(x4, (Vector __four), __HYB_JOIN(2, __HYB_TWO(__four.x, __four.y), __HYB_TWO(__four.z, __four.w)))
#define __HYB_FROM_PAIRS(Pair) \
  __HYB_FROM(x4, (Pair __low, Pair __high), __HYB_JOIN(2, __HYB_TWO(__low.x, __low.y), __HYB_TWO(__high.x, __high.y)))

struct __HYB_NAMED(x4) {
  __HYB_NAMED(x4)() = default;
  __HYB_FROM_FOUR(float4)
  __HYB_FROM_FOUR(double4)
  __HYB_FROM_FOUR(double4_16a)
  __HYB_FROM_FOUR(const double4_32a&)
  __HYB_FROM_PAIRS(__half2)
  __HYB_FROM_PAIRS(__nv_bfloat162)
  __HYB_TO(float4, {__HYB_PART(0), __HYB_PART(1), __HYB_PART(2), __HYB_PART(3)})

  __HYB_FAMILY(x4, _storage_t) __x;
};

#undef __HYB_NAMED
#undef __HYB_ENCODE
#undef __HYB_DECODE
#undef __HYB_FROM
#undef __HYB_TO
#undef __HYB_CODE
#undef __HYB_PART
#undef __HYB_JOIN
#undef __HYB_TO_WHOLE
#undef __HYB_TO_BOTH_SIGNS
#undef __HYB_WITH_BOTH_SIGNS
#undef __HYB_TWO
#undef __HYB_FROM_FOUR
#undef __HYB_FROM_PAIRS
