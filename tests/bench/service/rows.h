// The rows of the service's benchmark. Each starts a daemon, checks its results, and says whether it meets its target.
#pragma once

#include <string>

namespace hyb::test {

bool RoundTrip();
bool PythonRoundTrip();
bool LocalTransfer();
bool TcpTransfer();
// Against the OpenCL runtime that the loader finds first.
bool FirstLaunch();

// Against CUDA's driver API, on the first card, which `device` must name.
bool GpuLaunches(const std::string& device);
bool GpuTransfer(const std::string& device);

// Against CuPy.
bool PythonLaunches(const std::string& device);

bool Footprints();
bool BufferGrowth();
bool GridGrowth();
bool LengthGrowth();
bool ClientGrowth();

}  // namespace hyb::test
