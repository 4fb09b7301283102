#include "client/cuda/rand/generator.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/cuda/core/library.h"
#include "client/cuda/core/status.h"

namespace hyb::runtime::random {
namespace {

constexpr std::string_view kKernelFile = "rand_generate.cu";
constexpr unsigned kBlockThreads = 128;
constexpr unsigned long long kTurnsPerLaunch = 2048;  // lavapipe limits a thread's loop iterations.

// The counts of subsequences decide the order of the output, so they are cuRAND's.
struct Family {
  std::string_view state;
  unsigned subsequences;
  unsigned legacy_subsequences;
};
template <typename State>
constexpr Family kFamily = {"curandStateXORWOW", 4096, 4096};
template <>
constexpr Family kFamily<curandStateMRG32k3a> = {"curandStateMRG32k3a", 81920, 4096};
template <>
constexpr Family kFamily<curandStatePhilox4_32_10> = {"curandStatePhilox4_32_10", 65536, 65536};

template <typename Value>
constexpr std::string_view kValueName = std::is_integral_v<Value> ? "unsigned"
                                        : sizeof(Value) == 4      ? "float"
                                                                  : "double";

LaunchShape ShapeFor(unsigned threads, cudaStream_t stream) {
  return {.grid = (threads + kBlockThreads - 1) / kBlockThreads, .block = kBlockThreads, .stream = stream};
}

[[noreturn]] void RefuseType(std::string_view name) {
  Report(fmt::format("hyb's cuRAND has no {} generator; use XORWOW, MRG32k3a or Philox4_32_10", name));
  throw Refusal{CURAND_STATUS_TYPE_ERROR};
}

}  // namespace

// Here and not at the first use, which may be in a stream capture.
template <typename State>
void Generator::Allocate() {
  States<State>& states = states_.emplace<States<State>>();
  if (side_ == Side::kHost) return;
  void* memory = nullptr;
  const cudaError_t code = cudaMalloc(&memory, kFamily<State>.subsequences * sizeof(State));
  if (code == cudaErrorMemoryAllocation) throw Refusal{CURAND_STATUS_ALLOCATION_FAILED};
  if (code != cudaSuccess) throw Refusal{CURAND_STATUS_INITIALIZATION_FAILED};
  states.on_device.reset(static_cast<State*>(memory));
}

Generator::Generator(curandRngType_t type, Side side) : side_(side) {
  switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW: Allocate<curandStateXORWOW>(); return;
    case CURAND_RNG_PSEUDO_MRG32K3A: Allocate<curandStateMRG32k3a>(); return;
    case CURAND_RNG_PSEUDO_PHILOX4_32_10: Allocate<curandStatePhilox4_32_10>(); return;
    case CURAND_RNG_TEST: RefuseType("test");
    case CURAND_RNG_PSEUDO_MTGP32: RefuseType("MTGP32");
    case CURAND_RNG_PSEUDO_MT19937: RefuseType("MT19937");
    case CURAND_RNG_QUASI_DEFAULT:
    case CURAND_RNG_QUASI_SOBOL32:
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL32:
    case CURAND_RNG_QUASI_SOBOL64:
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL64: RefuseType("Sobol");
  }
  throw Refusal{CURAND_STATUS_TYPE_ERROR};
}

void Generator::SetSeed(unsigned long long seed) {
  if (seed != seed_) started_ = false;
  seed_ = seed;
}

void Generator::SetOffset(unsigned long long offset) {
  offset_ = offset;
  started_ = false;
}

void Generator::SetOrdering(curandOrdering_t ordering) {
  const bool seeded =
      ordering == CURAND_ORDERING_PSEUDO_SEEDED && std::holds_alternative<States<curandStateXORWOW>>(states_);
  const bool dynamic = ordering == CURAND_ORDERING_PSEUDO_DYNAMIC && side_ == Side::kDevice;
  if (!seeded && !dynamic && ordering != CURAND_ORDERING_PSEUDO_BEST && ordering != CURAND_ORDERING_PSEUDO_DEFAULT &&
      ordering != CURAND_ORDERING_PSEUDO_LEGACY) {
    throw Refusal{CURAND_STATUS_OUT_OF_RANGE};
  }
  if (seeded) Report("CURAND_ORDERING_PSEUDO_SEEDED gives the default ordering's numbers in hyb, not NVIDIA's");
  if (ordering != ordering_) started_ = false;
  ordering_ = ordering;
}

template <typename State>
void Generator::StartAll(States<State>& states) {
  constexpr Family kOwn = kFamily<State>;
  cursor_.place = offset_;
  cursor_.subsequences = ordering_ == CURAND_ORDERING_PSEUDO_LEGACY ? kOwn.legacy_subsequences : kOwn.subsequences;
  if (side_ == Side::kHost) {
    states.on_host.resize(cursor_.subsequences);
    for (unsigned i = 0; i < cursor_.subsequences; ++i) Start(seed_, cursor_, i, &states.on_host[i]);
  } else {
    Launch({kKernelFile, fmt::format("start<{}>", kOwn.state)}, ShapeFor(cursor_.subsequences, stream_),
           states.on_device.get(), seed_, cursor_);
  }
  started_ = true;
}

void Generator::Restart() {
  std::visit([this](auto& states) { StartAll(states); }, states_);
}

template <Distribution Kind, typename State, typename Value>
void Generator::Fill(States<State>& states, Request<Value> request) {
  constexpr unsigned kValuesInPlace = kValuesInGroup<State, Kind> / kPlacesInGroup<State>;
  if (request.count % kValuesInPlace != 0) throw Refusal{CURAND_STATUS_LENGTH_NOT_MULTIPLE};
  if (request.count == 0) return;
  if (request.output == nullptr) throw Refusal{CURAND_STATUS_OUT_OF_RANGE};
  if (!started_) StartAll(states);
  for (unsigned long long left = request.count; left != 0; left -= request.count) {
    request.count = std::min(left, kTurnsPerLaunch * cursor_.subsequences * kValuesInGroup<State, Kind>);
    const unsigned long long groups = GroupCount<State, Kind>(cursor_, request.count);
    if (side_ == Side::kHost) {
      for (unsigned long long group = 0; group < groups; ++group) {
        FillGroup<Kind>(request, cursor_, group, &states.on_host[SubsequenceOf<State>(cursor_, group)]);
      }
    } else {
      Launch({kKernelFile, fmt::format("generate<{}, {}, {}>", kFamily<State>.state, int{Kind}, kValueName<Value>)},
             ShapeFor(std::min<unsigned long long>(groups, cursor_.subsequences), stream_), states.on_device.get(),
             cursor_, request);
    }
    const unsigned long long places = request.count / kValuesInPlace;
    offset_ += (cursor_.place % kPlacesInGroup<State> + places) / kPlacesInGroup<State>;
    cursor_.place += places;
    request.output += request.count;
  }
}

template <Distribution Kind, typename Value>
void Generator::Generate(const Request<Value>& request) {
  std::visit([&](auto& states) { Fill<Kind>(states, request); }, states_);
}

template void Generator::Generate<kBits>(const Request<unsigned>&);
template void Generator::Generate<kUniform>(const Request<float>&);
template void Generator::Generate<kUniform>(const Request<double>&);
template void Generator::Generate<kNormal>(const Request<float>&);
template void Generator::Generate<kNormal>(const Request<double>&);
template void Generator::Generate<kLogNormal>(const Request<float>&);
template void Generator::Generate<kLogNormal>(const Request<double>&);

}  // namespace hyb::runtime::random
