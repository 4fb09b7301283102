// Times a kernel by the device's clock.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <vector>

// Prints `name` and the median seconds of one `launch`.
template <typename Launch>
void Time(const char* name, const Launch& launch) {
  constexpr int kRuns = 9, kLaunches = 10;
  cudaEvent_t start = nullptr, stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  launch();
  std::vector<float> milliseconds(kRuns);
  for (float& time : milliseconds) {
    launch();  // So that the device is busy when the clock starts.
    cudaEventRecord(start);
    for (int i = 0; i < kLaunches; ++i) launch();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&time, start, stop);
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  std::printf("%s %g\n", name, milliseconds[kRuns / 2] / (1e3 * kLaunches));
}
