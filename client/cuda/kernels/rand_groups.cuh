// The order of a generator's output, for its kernels and for the host. A generator has many subsequences, which take
// turns to give one group of values: four for Philox, otherwise a pair of normal values or a single other one.
#pragma once

#include <curand_kernel.h>

namespace hyb::runtime::random {

enum Distribution { kBits, kUniform, kNormal, kLogNormal };

// Where a generator stands counts values for Philox, and groups otherwise.
template <typename State>
constexpr unsigned kPlacesInGroup = __is_same(State, curandStatePhilox4_32_10) ? 4 : 1;

template <typename State, int Kind>
constexpr unsigned kValuesInGroup = kPlacesInGroup<State> == 1 && Kind >= kNormal ? 2 : kPlacesInGroup<State>;

struct Cursor {
  unsigned long long place;
  unsigned subsequences;
};

template <typename Value>
struct Request {
  Value* output;
  unsigned long long count;
  Value mean, stddev;
};

template <typename State>
__host__ __device__ void Start(unsigned long long seed, Cursor cursor, unsigned subsequence, State* state) {
  const unsigned long long groups = cursor.place / kPlacesInGroup<State>;
  const unsigned long long turns = groups / cursor.subsequences + (subsequence < groups % cursor.subsequences ? 1 : 0);
  curand_init(seed, subsequence, turns * kPlacesInGroup<State>, state);
}

template <typename Vector, typename Value>
__host__ __device__ void Unpack(Vector vector, Value* values) {
  values[0] = vector.x, values[1] = vector.y;
  if constexpr (sizeof(Vector) == 4 * sizeof(Value)) values[2] = vector.z, values[3] = vector.w;
}

template <int Kind, typename State, typename Value>
__host__ __device__ void DrawGroup(State* state, Value* values) {
  constexpr bool kFloat = sizeof(Value) == sizeof(float);
  if constexpr (kPlacesInGroup<State> == 4) {
    if constexpr (Kind == kBits) Unpack(curand4(state), values);
    if constexpr (Kind == kUniform && kFloat) Unpack(curand_uniform4(state), values);
    if constexpr (Kind == kUniform && !kFloat) Unpack(curand_uniform4_double(state), values);
    if constexpr (Kind >= kNormal && kFloat) Unpack(curand_normal4(state), values);
    if constexpr (Kind >= kNormal && !kFloat) Unpack(curand_normal4_double(state), values);
  } else {
    if constexpr (Kind == kBits) values[0] = curand(state);
    if constexpr (Kind == kUniform && kFloat) values[0] = curand_uniform(state);
    if constexpr (Kind == kUniform && !kFloat) values[0] = curand_uniform_double(state);
    if constexpr (Kind >= kNormal && kFloat) Unpack(curand_normal2(state), values);
    if constexpr (Kind >= kNormal && !kFloat) Unpack(curand_normal2_double(state), values);
  }
}

// A request's groups are counted from the one that the cursor is in.
template <typename State, int Kind>
__host__ __device__ unsigned long long GroupCount(Cursor cursor, unsigned long long values) {
  return (cursor.place % kPlacesInGroup<State> + values + kValuesInGroup<State, Kind> - 1) /
         kValuesInGroup<State, Kind>;
}

template <typename State>
__host__ __device__ unsigned SubsequenceOf(Cursor cursor, unsigned long long group) {
  return (cursor.place / kPlacesInGroup<State> + group) % cursor.subsequences;
}

// A request may begin and end inside a group of Philox's. The state passes a group only with the group's last value.
template <int Kind, typename State, typename Value>
__host__ __device__ void FillGroup(const Request<Value>& request, Cursor cursor, unsigned long long group,
                                   State* state) {
  constexpr unsigned kSize = kValuesInGroup<State, Kind>;
  State advanced = *state;
  Value values[kSize];
  DrawGroup<Kind>(&advanced, values);
  const unsigned long long first = group * kSize - cursor.place % kPlacesInGroup<State>;  // It may wrap below 0.
  for (unsigned i = 0; i < kSize; ++i) {
    if constexpr (Kind == kNormal) values[i] = request.mean + request.stddev * values[i];
    if constexpr (Kind == kLogNormal) values[i] = __hyb::LogNormal(values[i], request.mean, request.stddev);
    if (first + i < request.count) request.output[first + i] = values[i];
  }
  if (first + kSize <= request.count) *state = advanced;
}

}  // namespace hyb::runtime::random
