// cuBLAS's handles: settings, invalid arguments, copies, one handle on two streams, and capture into a graph.
// flags: -lcublas -lcublasLt
#include <cublasLt.h>

#include "blas_check.h"

constexpr cublasOperation_t kN = CUBLAS_OP_N;
constexpr Shape s = {kN, kN, 40, 30, 20};
const float kOne = 1;

void Settings(cublasHandle_t blas) {
  int version;
  CHECK(cublasGetVersion_v2(blas, &version));
  EXPECT(version == CUBLAS_VERSION);
  cublasMath_t math;
  CHECK(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
  CHECK(cublasGetMathMode(blas, &math));
  EXPECT(math == CUBLAS_TF32_TENSOR_OP_MATH);
  cublasAtomicsMode_t atomics;
  CHECK(cublasSetAtomicsMode(blas, CUBLAS_ATOMICS_ALLOWED));
  CHECK(cublasGetAtomicsMode(blas, &atomics));
  EXPECT(atomics == CUBLAS_ATOMICS_ALLOWED);
  CHECK(cublasSetWorkspace(blas, nullptr, 0));
  EXPECT(strcmp(cublasGetStatusName(CUBLAS_STATUS_INVALID_VALUE), "CUBLAS_STATUS_INVALID_VALUE") == 0);
  cublasLtHandle_t light;
  CHECK(cublasLtCreate(&light));
  CHECK(cublasLtDestroy(light));
}

void Arguments(cublasHandle_t blas) {
  Array<float> x(16);
  float* const p = x.device;
  EXPECT(cublasSgemm(nullptr, kN, kN, 2, 2, 2, &kOne, p, 2, p, 2, &kOne, p, 2) == CUBLAS_STATUS_NOT_INITIALIZED);
  for (const cublasStatus_t status : {
           cublasSgemm(blas, kN, kN, -1, 2, 2, &kOne, p, 2, p, 2, &kOne, p, 2),
           cublasSgemm(blas, kN, kN, 2, 2, 2, &kOne, p, 1, p, 2, &kOne, p, 2),
           cublasSgemm(blas, kN, CUBLAS_OP_T, 2, 3, 2, &kOne, p, 2, p, 2, &kOne, p, 2),
           cublasSgemm(blas, kN, CUBLAS_OP_CONJG, 2, 2, 2, &kOne, p, 2, p, 2, &kOne, p, 2),
           cublasSgemm(blas, kN, kN, 2, 2, 2, nullptr, p, 2, p, 2, &kOne, p, 2),
           cublasSgemmStridedBatched(blas, kN, kN, 2, 2, 2, &kOne, p, 2, 0, p, 2, 0, &kOne, p, 2, 0, -1),
           cublasSgemv(blas, kN, 2, 2, &kOne, p, 2, p, 0, &kOne, p, 1),
           cublasSger(blas, 2, 2, &kOne, p, 1, p, 1, p, 1),
           cublasSetVector(2, 4, &kOne, 0, p, 1),
       }) {
    EXPECT(status == CUBLAS_STATUS_INVALID_VALUE);
  }
  CHECK(cublasSgemm(blas, kN, kN, 0, 2, 2, &kOne, nullptr, 1, nullptr, 2, &kOne, nullptr, 1));
  EXPECT(x.Agrees());
  CHECK(cudaGetLastError());
}

void Copies(cudaStream_t stream) {
  Array<double> from(200), to(200);
  CHECK(cublasSetVector(50, sizeof(double), from.want.data(), 2, to.device, 3));
  for (int i = 0; i < 50; ++i) to.want[3 * i] = from.want[2 * i];
  EXPECT(to.Agrees());
  CHECK(cublasSetMatrixAsync(5, 4, sizeof(double), from.want.data(), 6, to.device, 7, stream));
  double back[20];
  CHECK(cublasGetMatrixAsync(5, 4, sizeof(double), to.device, 7, back, 5, stream));
  CHECK(cudaStreamSynchronize(stream));
  for (int i = 0; i < 20; ++i) EXPECT(back[i] == from.want[i % 5 + i / 5 * 6]);
}

struct Accumulator {
  void Issue(cublasHandle_t blas, const float* one) {
    CHECK(cublasSgemm(blas, kN, kN, s.m, s.n, s.k, one, a.device, s.lda(), b.device, s.ldb(), one, c.device, s.ldc()));
  }
  void Expect() { HostGemm(s, 1, a.want.data(), b.want.data(), 1, c.want.data()); }

  Array<float> a{size_t(s.a_size())}, b{size_t(s.b_size())}, c{size_t(s.c_size())};
};

void TwoStreams(cublasHandle_t blas, const cudaStream_t (&streams)[2]) {
  Accumulator sums[2];
  for (int i = 0; i < 40; ++i) {
    CHECK(cublasSetStream(blas, streams[i % 2]));
    sums[i % 2].Issue(blas, &kOne);
    sums[i % 2].Expect();
  }
  EXPECT(sums[0].c.Agrees() && sums[1].c.Agrees());
}

// The graph outlives the handle.
void Capture(cudaStream_t stream) {
  Accumulator sum;
  Array<float> one(1), total(1);
  one.Set({1});
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  CHECK(cublasSetStream(blas, stream));
  CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  sum.Issue(blas, one.device);
  CHECK(cublasSasum(blas, s.c_size(), sum.c.device, 1, total.device));
  cudaGraph_t graph;
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cublasDestroy(blas));
  EXPECT(sum.c.Agrees());
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));
  for (int i = 0; i < 3; ++i) {
    CHECK(cudaGraphLaunch(executable, stream));
    sum.Expect();
  }
  total.want = {0};
  for (const float value : sum.c.want) total.want[0] += std::fabs(value);
  EXPECT(sum.c.Agrees() && total.Agrees());
  CHECK(cudaGraphExecDestroy(executable));
}

int main() {
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
  Settings(blas);
  Arguments(blas);
  Copies(streams[0]);
  TwoStreams(blas, streams);
  Capture(streams[0]);
  CHECK(cublasDestroy(blas));
  puts("PASS");
}
