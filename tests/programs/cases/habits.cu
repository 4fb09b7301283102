// What nvcc takes and clang does not, in host code and device code; host math; launches before and after main.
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
  template <int kAmount>
  int Plus() const {
    return *value + kAmount;
  }
  int* value;
} cell;

template <typename Any>
int PlusTwo(const Any& any) {
  return any.Plus<2>();
}

int main(int count, char**) {
  // clang-format off
  Apply << <1, 1 >> > (cell.value, [=] __device__(int x) { return x + count; });
  // clang-format on
  CHECK(cudaDeviceSynchronize());
  const int five = 5;
  CHECK(cudaMemcpyToSymbol(factor<int>, &five, sizeof five));
  Apply<<<1, 1>>>(cell.value, [] __host__ __device__(int x) { return x + int(__builtin_logb(8.0 * x)); });
  CHECK(cudaDeviceSynchronize());
  EXPECT(PlusTwo(cell) == (6 + 5) * 5 + 2);
  if (count > 1) goto done;
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += omp_get_num_threads();
  EXPECT(threads == 9);
done:
  EXPECT(rsqrtf(4) == 0.5f && cospi(0.5) == 0 && sinpif(-0.5f) == -1 && min(2, 3) == 2);
  EXPECT(fabs(erfinv(erf(0.3)) - 0.3) < 1e-15 && fabs(normcdfinv(normcdf(-5.0)) + 5) < 1e-14);
}
