// For the cuBLAS programs: an array on the device, and what it should hold.
#pragma once

#include <cublas_v2.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "check.h"

template <typename T>
struct Array {
  // Small whole numbers, so that sums of their products are exact in any order.
  explicit Array(size_t size, int most = 4) : want(size) {
    static unsigned state = 1;
    for (T& value : want) value = T(float(int(((state = state * 1664525 + 1013904223) >> 16) % (2 * most + 1)) - most));
    CHECK(cudaMalloc(&device, size * sizeof(T)));
    Upload();
  }
  Array(const Array&) = delete;
  ~Array() { CHECK(cudaFree(device)); }

  void Upload() { CHECK(cudaMemcpy(device, want.data(), want.size() * sizeof(T), cudaMemcpyHostToDevice)); }

  void Set(std::vector<T> values) {
    want = std::move(values);
    Upload();
  }

  bool Agrees() const {
    std::vector<T> got(want.size());
    CHECK(cudaMemcpy(got.data(), device, got.size() * sizeof(T), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < got.size(); ++i) {
      if (Wide(got[i]) == Wide(want[i])) continue;
      printf("element %zu is %g, not %g\n", i, Wide(got[i]), Wide(want[i]));
      return false;
    }
    return true;
  }

  // Element i of a BLAS vector.
  T& At(int i, int n, int step) { return want[step < 0 ? (i - n + 1) * step : i * step]; }

  static double Wide(T value) {
    if constexpr (sizeof(T) == 2)
      return float(value);
    else
      return value;
  }

  std::vector<T> want;
  T* device = nullptr;
};

// Picks the routine for a type.
template <typename T, typename Single, typename Double>
auto For(Single single, Double twice) {
  if constexpr (sizeof(T) == 4)
    return single;
  else
    return twice;
}
#define BLAS(name) For<T>(cublasS##name, cublasD##name)

struct Shape {
  cublasOperation_t op_a, op_b;
  int m, n, k;
  int lda() const { return (op_a == CUBLAS_OP_N ? m : k) + 1; }
  int ldb() const { return (op_b == CUBLAS_OP_N ? k : n) + 2; }
  int ldc() const { return m + 3; }
  int a_size() const { return lda() * (op_a == CUBLAS_OP_N ? k : m) + 1; }
  int b_size() const { return ldb() * (op_b == CUBLAS_OP_N ? n : k) + 1; }
  int c_size() const { return ldc() * n; }
};

template <typename In, typename Out>
void HostGemm(Shape s, double alpha, const In* a, const In* b, double beta, Out* c) {
  const int lda = s.lda(), ldb = s.ldb();
  for (int j = 0; j < s.n; ++j) {
    for (int i = 0; i < s.m; ++i) {
      double sum = 0;
      for (int l = 0; l < s.k; ++l)
        sum += Array<In>::Wide(a[s.op_a == CUBLAS_OP_N ? i + l * lda : l + i * lda]) *
               Array<In>::Wide(b[s.op_b == CUBLAS_OP_N ? l + j * ldb : j + l * ldb]);
      Out& out = c[i + j * s.ldc()];
      out = Out(float(alpha * sum + (beta == 0 ? 0 : beta * Array<Out>::Wide(out))));
    }
  }
}
