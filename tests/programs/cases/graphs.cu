// A captured graph with a branch and a host function, replayed often and then updated; and captures that go wrong.
#include "check.h"

__global__ void Stir(unsigned* value, unsigned salt) { *value = *value * 31 + salt; }

cudaStream_t trunk, branch;
cudaEvent_t event;
unsigned *value, *pinned;
int calls;

cudaGraph_t Capture(unsigned salt) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  Stir<<<1, 1, 0, trunk>>>(value, salt);
  CHECK(cudaEventRecord(event, trunk));
  CHECK(cudaStreamWaitEvent(branch, event));
  Stir<<<1, 1, 0, branch>>>(value, 2);
  CHECK(cudaEventRecord(event, branch));
  CHECK(cudaStreamWaitEvent(trunk, event));
  CHECK(cudaMemcpyAsync(pinned, value, sizeof *value, cudaMemcpyDeviceToHost, trunk));
  CHECK(cudaLaunchHostFunc(trunk, [](void*) { ++calls; }, nullptr));
  CHECK(cudaStreamEndCapture(trunk, &graph));
  return graph;
}

int main() {
  CHECK(cudaStreamCreate(&trunk));
  CHECK(cudaStreamCreate(&branch));
  CHECK(cudaEventCreate(&event));
  CHECK(cudaMalloc(&value, sizeof *value));
  CHECK(cudaMemset(value, 0, sizeof *value));
  CHECK(cudaMallocHost(&pinned, sizeof *pinned));
  cudaGraphExec_t replay;
  CHECK(cudaGraphInstantiate(&replay, Capture(0)));
  unsigned expected = 0;
  for (unsigned salt : {1, 9}) {
    cudaGraphExecUpdateResultInfo outcome;
    CHECK(cudaGraphExecUpdate(replay, Capture(salt), &outcome));
    for (int round = 0; round < 5; ++round) {
      CHECK(cudaGraphLaunch(replay, trunk));
      expected = (expected * 31 + salt) * 31 + 2;
    }
    CHECK(cudaStreamSynchronize(trunk));
    EXPECT(*pinned == expected);
  }
  EXPECT(calls == 10);

  // Its memory is there after each launch, until it is freed.
  cudaGraph_t graph;
  unsigned* brief;
  CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  CHECK(cudaMallocAsync(&brief, sizeof *brief, trunk));
  CHECK(cudaMemsetAsync(brief, 0, sizeof *brief, trunk));
  Stir<<<1, 1, 0, trunk>>>(brief, 6);
  CHECK(cudaStreamEndCapture(trunk, &graph));
  CHECK(cudaGraphInstantiate(&replay, graph));
  for (int round = 0; round < 3; ++round) {
    CHECK(cudaGraphLaunch(replay, trunk));
    CHECK(cudaMemcpy(&expected, brief, sizeof expected, cudaMemcpyDefault));
    EXPECT(expected == 6);
    CHECK(cudaFree(brief));
  }

  CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  EXPECT(cudaStreamSynchronize(trunk) == cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(trunk, &graph) == cudaErrorStreamCaptureInvalidated && graph == nullptr);
  CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(event, trunk));
  CHECK(cudaStreamWaitEvent(branch, event));
  Stir<<<1, 1, 0, branch>>>(value, 2);
  EXPECT(cudaStreamEndCapture(trunk, &graph) == cudaErrorStreamCaptureUnjoined);
  CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  EXPECT(cudaDeviceSynchronize() == cudaErrorStreamCaptureUnsupported);
  CHECK(cudaStreamDestroy(trunk));
  CHECK(cudaStreamSynchronize(nullptr));
  puts("PASS");
}
