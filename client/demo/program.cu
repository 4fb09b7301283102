// A whole program, as nvcc would take it: estimates pi from the points of a lattice that lie inside a circle.
#include <cstdio>

__global__ void count_inside(int side, unsigned* rows) {
  const int y = blockIdx.x * blockDim.x + threadIdx.x;
  if (y >= side) return;
  unsigned inside = 0;
  for (int x = 0; x < side; ++x) inside += (2 * x + 1) * (2 * x + 1) + (2 * y + 1) * (2 * y + 1) < 4 * side * side;
  rows[y] = inside;
}

int main() {
  const int side = 4096;
  unsigned* rows = nullptr;
  cudaDeviceProp device;
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) return 1;
  cudaMallocManaged(&rows, side * sizeof *rows);
  count_inside<<<side / 128, 128>>>(side, rows);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  double inside = 0;
  for (int y = 0; y < side; ++y) inside += rows[y];
  std::printf("pi is about %.4f, says %s\n", 4 * inside / side / side, device.name);
  cudaFree(rows);
}
