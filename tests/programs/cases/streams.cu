// Order among more streams than the server has queues, across host functions, events, threads and a reset.
// flags: --default-stream per-thread
#include <atomic>
#include <thread>
#include <vector>

#include "check.h"

__global__ void Stir(unsigned* value, unsigned salt) { *value = *value * 31 + salt; }

unsigned Read(const unsigned* value) {
  unsigned result = 0;
  CHECK(cudaMemcpy(&result, value, sizeof result, cudaMemcpyDeviceToHost));
  return result;
}

void PassAlongStreams() {
  unsigned *value, expected = 0;
  CHECK(cudaMalloc(&value, sizeof *value));
  cudaEvent_t baton;
  CHECK(cudaEventCreate(&baton));
  std::vector<cudaStream_t> streams(100);
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaMemsetAsync(value, 0, sizeof *value, streams[0]));
  std::atomic<bool> open = false;
  const auto await_gate = [](void* gate) {
    while (!*static_cast<std::atomic<bool>*>(gate)) std::this_thread::yield();
  };
  CHECK(cudaLaunchHostFunc(streams[0], await_gate, &open));
  for (unsigned at = 0; at < streams.size(); ++at) {
    CHECK(cudaStreamWaitEvent(streams[at], baton));
    Stir<<<1, 1, 0, streams[at]>>>(value, at);
    CHECK(cudaEventRecord(baton, streams[at]));
    if (at > 0) CHECK(cudaStreamDestroy(streams[at]));
    expected = expected * 31 + at;
  }
  EXPECT(cudaEventQuery(baton) == cudaErrorNotReady);
  open = true;
  CHECK(cudaEventSynchronize(baton));
  CHECK(cudaStreamQuery(streams[0]));
  EXPECT(Read(value) == expected);
  EXPECT(cudaStreamQuery(streams[1]) == cudaErrorInvalidResourceHandle);
}

void WorkAlone(unsigned salt) {
  unsigned *value, expected = 0;
  CHECK(cudaMalloc(&value, sizeof *value));
  CHECK(cudaMemset(value, 0, sizeof *value));
  for (int round = 0; round < 200; ++round) {
    Stir<<<1, 1, 0, round % 50 == 7 ? cudaStreamLegacy : nullptr>>>(value, salt + round);
    expected = expected * 31 + salt + round;
  }
  EXPECT(Read(value) == expected);
  CHECK(cudaFree(value));
}

int main() {
  PassAlongStreams();
  CHECK(cudaDeviceReset());
  std::vector<std::thread> threads(8);
  for (unsigned salt = 0; salt < threads.size(); ++salt) threads[salt] = std::thread(WorkAlone, salt);
  for (std::thread& thread : threads) thread.join();
  WorkAlone(99);
  puts("PASS");
}
