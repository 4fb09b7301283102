// A generator of cuRAND's host API.
#pragma once

#include <curand.h>

#include <memory>
#include <variant>
#include <vector>

#include "client/cuda/kernels/rand_groups.cuh"

namespace hyb::runtime::random {

// Thrown for a call that cuRAND's own rules refuse. The runtime's failures are thrown as in status.h.
struct Refusal {
  curandStatus_t status;
};

enum class Side { kHost, kDevice };

class Generator {
 public:
  Generator(curandRngType_t type, Side side);

  void SetStream(cudaStream_t stream) { stream_ = stream; }
  void SetSeed(unsigned long long seed);
  void SetOffset(unsigned long long offset);
  void SetOrdering(curandOrdering_t ordering);

  // Makes the states anew from the settings.
  void Restart();

  template <Distribution Kind, typename Value>
  void Generate(const Request<Value>& request);

 private:
  struct FreeOnDevice {
    void operator()(void* memory) const { cudaFree(memory); }
  };

  // One for each subsequence, on the generator's side.
  template <typename State>
  struct States {
    std::vector<State> on_host;
    std::unique_ptr<State, FreeOnDevice> on_device;
  };

  template <typename State>
  void Allocate();
  template <typename State>
  void StartAll(States<State>& states);
  template <Distribution Kind, typename State, typename Value>
  void Fill(States<State>& states, Request<Value> request);

  Side side_;
  std::variant<States<curandStateXORWOW>, States<curandStateMRG32k3a>, States<curandStatePhilox4_32_10>> states_;
  cudaStream_t stream_ = nullptr;
  unsigned long long seed_ = 0;
  unsigned long long offset_ = 0;  // Where a restart goes on. As in cuRAND it grows by groups, even for Philox.
  curandOrdering_t ordering_ = CURAND_ORDERING_PSEUDO_DEFAULT;
  Cursor cursor_ = {};
  bool started_ = false;  // Whether the states follow from the settings above.
};

}  // namespace hyb::runtime::random
