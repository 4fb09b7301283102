// What the CUDA C++ that is made of .NET's IL stands on. It goes through the hub on every device.
#pragma once

// With no lines of its own, so that a report names the C# line that it was inlined at.
#define __HYB_DOTNET static __device__ __attribute__((nodebug))

namespace __hyb::dotnet {

// LaunchBlock in client/dotnet says what these hold. The statics follow.
struct Launch {
  unsigned status;
  unsigned heap_used;
  char* thrown;
  char* heap;
  unsigned heap_size;
  unsigned printed;
};

struct Thread {
  Launch* launch;
  unsigned shared_size;
  unsigned shared_used;
  int loop_depth;
};

// A status is one of these, or a number of the client's, below a line's index.
enum Fault : unsigned {
  kNullReference = 1,
  kIndexOutOfRange,
  kDivideByZero,
  kOverflow,
  kInvalidCast,
  kHeapIsFull,
  kSharedIsFull,
  kThrown,
};

template <int kRank>
struct Array {
  char* data;
  int length[kRank];
};

struct Delegate {
  char* target;
  int method;
};

template <typename Value, int kAlignment>
struct __attribute__((packed, aligned(kAlignment))) Packed {
  Value value;
};

// See compiler/hub/checks.h.
__device__ void Check(bool holds, unsigned* status, unsigned fault) __asm__("hyb.check");

#define __HYB_UNCHANGING(Value, Stored, name)                                        \
  __HYB_DOTNET Value Unchanging(const Value* place) __asm__("hyb.unchanging." name); \
  __HYB_DOTNET Value Unchanging(const Value* place) {                                \
    return (Value) * (__attribute__((address_space(1))) const Stored*)place;         \
  }
using Address = char*;
using GlobalAddress = __attribute__((address_space(1))) char*;
__HYB_UNCHANGING(signed char, signed char, "i8")
__HYB_UNCHANGING(unsigned char, unsigned char, "u8")
__HYB_UNCHANGING(short, short, "i16")
__HYB_UNCHANGING(unsigned short, unsigned short, "u16")
__HYB_UNCHANGING(int, int, "i32")
__HYB_UNCHANGING(unsigned, unsigned, "u32")
__HYB_UNCHANGING(long long, long long, "i64")
__HYB_UNCHANGING(unsigned long long, unsigned long long, "u64")
__HYB_UNCHANGING(float, float, "f32")
__HYB_UNCHANGING(double, double, "f64")
__HYB_UNCHANGING(Address, GlobalAddress, "address")
#undef __HYB_UNCHANGING

template <int kRank>
__HYB_DOTNET Array<kRank> Unchanging(const Array<kRank>* place) {
  Array<kRank> array = {Unchanging(&place->data)};
#pragma unroll
  for (int i = 0; i < kRank; ++i) array.length[i] = Unchanging(&place->length[i]);
  return array;
}

__HYB_DOTNET Delegate Unchanging(const Delegate* place) {
  return {Unchanging(&place->target), Unchanging(&place->method)};
}

template <typename To, typename From>
__HYB_DOTNET To SameBytes(From from) {
  static_assert(sizeof(To) == sizeof(From), "an [IntrinsicType] must have the size of its CUDA type");
  Packed<char[sizeof(To)], alignof(To)> to;
  __builtin_memcpy(&to, &from, sizeof(To));
  return *reinterpret_cast<To*>(&to);
}

template <typename To, typename From>
__HYB_DOTNET bool Fits(From from) {
  const To to = static_cast<To>(from);
  return (static_cast<From>(to) == from) & ((to < 0) == (from < 0));
}

template <typename Integer>
__HYB_DOTNET bool SumFits(Integer a, Integer b) {
  const auto sum = static_cast<Integer>(0ULL + a + b);
  return (sum < a) == (b < 0);
}

template <typename Integer>
__HYB_DOTNET bool DifferenceFits(Integer a, Integer b) {
  const auto difference = static_cast<Integer>(0ULL + a - b);
  return (difference > a) == (b < 0);
}

__HYB_DOTNET bool ProductFits(int a, int b) { return Fits<int>(1LL * a * b); }
__HYB_DOTNET bool ProductFits(unsigned a, unsigned b) { return __umulhi(a, b) == 0; }
__HYB_DOTNET bool ProductFits(unsigned long long a, unsigned long long b) { return __umul64hi(a, b) == 0; }
__HYB_DOTNET bool ProductFits(long long a, long long b) {
  return __mul64hi(a, b) == static_cast<long long>(1ULL * a * b) >> 63;
}

__HYB_DOTNET void Clear(char* memory, unsigned long long words) {
  for (unsigned long long i = 0; i < words; ++i) reinterpret_cast<unsigned long long*>(memory)[i] = 0;
}

// Cleared memory, which lasts until the launch ends.
__HYB_DOTNET char* Allocate(Thread* thread, unsigned at, unsigned long long bytes) {
  Launch* launch = thread->launch;
  const unsigned size = Unchanging(&launch->heap_size);
  const unsigned long long words = bytes == 0 ? 1 : (bytes - 1) / 8 + 1;
  Check(words <= size, &launch->status, at | kHeapIsFull);
  const unsigned first = atomicAdd(&launch->heap_used, static_cast<unsigned>(words));
  // Threads that find it full must not take the count round to 0.
  if (first > size - words) atomicMin(&launch->heap_used, size);
  Check(first <= size - words, &launch->status, at | kHeapIsFull);
  char* memory = Unchanging(&launch->heap) + 8ULL * first;
  Clear(memory, words);
  return memory;
}

// The same in `frame`, if it fits.
template <int kFrameBytes>
__HYB_DOTNET char* Allocate(Thread* thread, unsigned at, unsigned long long bytes, char (&frame)[kFrameBytes]) {
  if (bytes > kFrameBytes) return Allocate(thread, at, bytes);
  Clear(frame, (bytes + 7) / 8);
  return frame;
}

__HYB_DOTNET char* AllocateShared(Thread* thread, unsigned at, unsigned long long bytes, unsigned alignment) {
  extern __shared__ __attribute__((aligned(16))) char memory[];
  const unsigned first = (thread->shared_used + alignment - 1) & -alignment;
  Check(first + bytes <= thread->shared_size, &thread->launch->status, at | kSharedIsFull);
  thread->shared_used = first + static_cast<unsigned>(bytes);
  return memory + first;
}

// Makes the lengths of a new array into their product.
template <int kRank>
__HYB_DOTNET unsigned long long CountElements(Thread* thread, unsigned at, const long long (&lengths)[kRank]) {
  unsigned long long count = 1;
#pragma unroll
  for (const unsigned long long length : lengths) {
    Check(length <= 0x7fffffff, &thread->launch->status, at | kOverflow);
    count *= length;
    Check(count <= 0x7fffffff, &thread->launch->status, at | kHeapIsFull);
  }
  return count;
}

__HYB_DOTNET void Throw(Thread* thread, unsigned at, char* exception) {
  Launch* launch = thread->launch;
  if (atomicCAS(&launch->status, 0, at | (exception ? kThrown : kNullReference)) == 0) launch->thrown = exception;
  Check(false, &launch->status, at | kThrown);
}

// The rest are intrinsics of the .NET library's stand-ins.

__HYB_DOTNET void Print(Thread* thread, unsigned at, char* call) {
  char* line = Allocate(thread, at, 16);
  const auto word = static_cast<unsigned>((line - Unchanging(&thread->launch->heap)) / 8);
  *reinterpret_cast<char**>(line + 8) = call;
  *reinterpret_cast<unsigned*>(line) = atomicExch(&thread->launch->printed, word + 1);
}

// Gives how many parallel loops the thread was in.
__HYB_DOTNET int EnterLoop(Thread* thread, unsigned, int step) { return (thread->loop_depth += step) - step; }

// In signed arithmetic, which tells the compiler that neighbouring threads have neighbouring indices.
__HYB_DOTNET int IndexX() { return int(blockIdx.x) * int(blockDim.x) + int(threadIdx.x); }
__HYB_DOTNET int IndexY() { return int(blockIdx.y) * int(blockDim.y) + int(threadIdx.y); }
__HYB_DOTNET int IndexZ() { return int(blockIdx.z) * int(blockDim.z) + int(threadIdx.z); }

__HYB_DOTNET long long ThreadsInGrid() {
  return 1LL * gridDim.x * blockDim.x * gridDim.y * blockDim.y * gridDim.z * blockDim.z;
}
__HYB_DOTNET long long ThreadInGrid() {
  return (1LL * IndexZ() * gridDim.y * blockDim.y + IndexY()) * gridDim.x * blockDim.x + IndexX();
}

}  // namespace __hyb::dotnet
