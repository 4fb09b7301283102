// Lambdas and variable templates; the host's OpenMP and math; calls before and after main.
// flags: --extended-lambda -Xcompiler -fopenmp,-Wall,-fopt-info
#include <omp.h>

#include "check.h"

template <typename T>
__constant__ T factor = 3;
static __device__ int launches;

template <typename Function>
__global__ void Apply(int* value, Function function) {
  *value = function(*value) * factor<int>;
  ++launches;
}

struct Cell {
  Cell() {
    CHECK(cudaMallocManaged(&value, sizeof *value));
    *value = 1;
  }
  ~Cell() {
    int count = 0;
    CHECK(cudaMemcpyFromSymbol(&count, launches, sizeof count));
    CHECK(cudaFree(value));
    EXPECT(count == 2);
    puts("PASS");
  }
  int* value;
} cell;

int main(int count, char**) {
  Apply<<<1, 1>>>(cell.value, [=] __device__(int x) { return x + count; });
  CHECK(cudaDeviceSynchronize());
  const int five = 5;
  CHECK(cudaMemcpyToSymbol(factor<int>, &five, sizeof five));
  Apply<<<1, 1>>>(cell.value, [] __host__ __device__(int x) { return x + int(__builtin_logb(8.0 * x)); });
  CHECK(cudaDeviceSynchronize());
  EXPECT(*cell.value == (6 + 5) * 5);
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += omp_get_num_threads();
  EXPECT(threads == 9);
  EXPECT(rsqrtf(4) == 0.5f && cospi(0.5) == 0 && sinpif(-0.5f) == -1 && min(2, 3) == 2);
  EXPECT(fabs(erfinv(erf(0.3)) - 0.3) < 1e-15 && fabs(normcdfinv(normcdf(-5.0)) + 5) < 1e-14);
}
