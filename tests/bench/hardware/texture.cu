// texture SIDE: times kernels that filter a square texture of floats bilinearly, and checks them. SIDE is a multiple
// of 32.
#include <cmath>
#include <cstdlib>
#include <random>

#include "stopwatch.h"

namespace {

// Each of these tells where a pixel's samples lie, in texels.
struct Rotate {
  static constexpr int kSamples = 1;
  __host__ __device__ static float2 At(float x, float y, int, float middle) {
    return {(x - middle) * 0.875f - (y - middle) * 0.5f + middle, (x - middle) * 0.5f + (y - middle) * 0.875f + middle};
  }
};

struct Enlarge {
  static constexpr int kSamples = 1;
  __host__ __device__ static float2 At(float x, float y, int, float) { return {x * 0.375f, y * 0.375f}; }
};

// A blur towards the middle.
struct Zoom {
  static constexpr int kSamples = 16;
  __host__ __device__ static float2 At(float x, float y, int sample, float middle) {
    return {x + (middle - x) * (1.0f / 1024) * sample, y + (middle - y) * (1.0f / 1024) * sample};
  }
};

template <typename Effect>
__global__ void Apply(cudaTextureObject_t texture, float* out, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int sample = 0; sample < Effect::kSamples; ++sample) {
    const float2 at = Effect::At(x + 0.5f, y + 0.5f, sample, side * 0.5f);
    sum += tex2D<float>(texture, at.x, at.y);
  }
  out[y * side + x] = sum / Effect::kSamples;
}

float Filter(const std::vector<float>& image, int side, float2 at) {
  const float left = std::floor(at.x - 0.5f), top = std::floor(at.y - 0.5f);
  const float u = at.x - 0.5f - left, v = at.y - 0.5f - top;
  const auto texel = [&](int dx, int dy) {
    return image[std::clamp(int(top) + dy, 0, side - 1) * side + std::clamp(int(left) + dx, 0, side - 1)];
  };
  return (1 - v) * ((1 - u) * texel(0, 0) + u * texel(1, 0)) + v * ((1 - u) * texel(0, 1) + u * texel(1, 1));
}

template <typename Effect>
bool Run(const char* name, cudaTextureObject_t texture, const std::vector<float>& image, float* out, int side) {
  Time(name, [&] { Apply<Effect><<<dim3(side / 16, side / 16), dim3(16, 16)>>>(texture, out, side); });
  std::vector<float> result(image.size());
  if (cudaMemcpy(result.data(), out, result.size() * sizeof(float), cudaMemcpyDeviceToHost) != cudaSuccess)
    return false;
  std::mt19937 random(2);
  for (int pixel = 0; pixel < 10000; ++pixel) {
    const int x = random() % side, y = random() % side;
    float sum = 0;
    for (int sample = 0; sample < Effect::kSamples; ++sample) {
      sum += Filter(image, side, Effect::At(x + 0.5f, y + 0.5f, sample, side * 0.5f));
    }
    if (!(std::abs(result[y * side + x] - sum / Effect::kSamples) < 0.01f)) return false;  // Weights have eight bits.
  }
  return true;
}

}  // namespace

int main(int, char** argv) {
  const int side = std::atoi(argv[1]);
  std::mt19937 random(1);
  std::vector<float> image(std::size_t(side) * side);
  for (float& texel : image) texel = float(random() % 1024) / 1024;

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  cudaMallocArray(&resource.res.array.array, &format, side, side);
  const std::size_t pitch = side * sizeof(float);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, image.data(), pitch, pitch, side, cudaMemcpyHostToDevice);
  cudaTextureDesc sampling = {};
  sampling.filterMode = cudaFilterModeLinear;
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  float* out = nullptr;
  cudaMalloc(&out, pitch * side);

  const bool right = Run<Rotate>("rotate", texture, image, out, side) &&
                     Run<Enlarge>("enlarge", texture, image, out, side) && Run<Zoom>("zoom", texture, image, out, side);
  return right ? 0 : 1;
}
