// cuRAND's generators, with a thread for each subsequence.
#include "rand_groups.cuh"

using namespace hyb::runtime::random;  // NOLINT(google-build-using-namespace): for the names of entries.

template <typename State>
__global__ void start(State* states, unsigned long long seed, Cursor cursor) {
  const unsigned subsequence = blockIdx.x * blockDim.x + threadIdx.x;
  if (subsequence < cursor.subsequences) Start(seed, cursor, subsequence, &states[subsequence]);
}

template <typename State, int Kind, typename Value>
__global__ void generate(State* states, Cursor cursor, Request<Value> request) {
  const unsigned long long groups = GroupCount<State, Kind>(cursor, request.count);
  unsigned long long group = blockIdx.x * blockDim.x + threadIdx.x;
  if (group >= groups || group >= cursor.subsequences) return;
  State* home = &states[SubsequenceOf<State>(cursor, group)];
  State state = *home;
  for (; group < groups; group += cursor.subsequences) FillGroup<Kind>(request, cursor, group, &state);
  *home = state;
}
