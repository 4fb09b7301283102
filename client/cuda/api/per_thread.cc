// The symbols that a file calls if it is compiled with a default stream for each thread.
#include "client/cuda/core/streams.h"

namespace {

template <auto kFunction>
struct WithOwnStream;

template <typename Result, typename... Arguments, Result (*kFunction)(Arguments...)>
struct WithOwnStream<kFunction> {
  static Result Call(Arguments... arguments) {
    const hyb::runtime::PerThreadDefault scope;
    return kFunction(arguments...);
  }
};

}  // namespace

// An indirect function is the one way to give a template's instance a name of C's.
#define HYB_DEFINE(name)                                                                 \
  extern "C" decltype(&(name)) ResolveOwn_##name() { return WithOwnStream<name>::Call; } \
  extern "C" decltype(name) name##_ptsz __attribute__((ifunc("ResolveOwn_" #name)));
__HYB_CUDA_STREAM_FUNCTIONS(HYB_DEFINE)
