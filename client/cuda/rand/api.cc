// The functions of curand.h.
#include <curand.h>

#include <new>

#include "client/cuda/core/status.h"
#include "client/cuda/rand/generator.h"

namespace hyb::runtime::random {
namespace {

template <typename Body>
curandStatus_t StatusOf(const Body& body) noexcept {
  try {
    body();
    return CURAND_STATUS_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const std::bad_alloc&) {
    return CURAND_STATUS_ALLOCATION_FAILED;
  } catch (...) {
    LastError() = CodeOfException();
    return CURAND_STATUS_LAUNCH_FAILURE;
  }
}

template <typename Body>
curandStatus_t With(curandGenerator_t handle, const Body& body) noexcept {
  if (handle == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  return StatusOf([&] { body(*reinterpret_cast<Generator*>(handle)); });
}

curandStatus_t Create(curandGenerator_t* handle, curandRngType_t type, Side side) {
  if (handle == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  *handle = nullptr;
  return StatusOf([&] { *handle = reinterpret_cast<curandGenerator_t>(new Generator(type, side)); });
}

template <Distribution Kind, typename Value>
curandStatus_t Generate(curandGenerator_t handle, Value* output, size_t count, Value mean = 0, Value stddev = 1) {
  return With(handle, [&](Generator& self) { self.Generate<Kind>(Request<Value>{output, count, mean, stddev}); });
}

}  // namespace

extern "C" {

curandStatus_t curandGetVersion(int* version) {
  if (version == nullptr) return CURAND_STATUS_OUT_OF_RANGE;
  *version = CURAND_VERSION;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetProperty(libraryPropertyType property, int* value) {
  if (value == nullptr) return CURAND_STATUS_OUT_OF_RANGE;
  switch (property) {
    case MAJOR_VERSION: *value = CURAND_VER_MAJOR; return CURAND_STATUS_SUCCESS;
    case MINOR_VERSION: *value = CURAND_VER_MINOR; return CURAND_STATUS_SUCCESS;
    case PATCH_LEVEL: *value = CURAND_VER_PATCH; return CURAND_STATUS_SUCCESS;
  }
  return CURAND_STATUS_OUT_OF_RANGE;
}

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return Create(generator, type, Side::kDevice);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return Create(generator, type, Side::kHost);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return With(generator, [](Generator& self) { delete &self; });
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return With(generator, [&](Generator& self) { self.SetStream(stream); });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed) {
  return With(generator, [&](Generator& self) { self.SetSeed(seed); });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  return With(generator, [&](Generator& self) { self.SetOffset(offset); });
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering) {
  return With(generator, [&](Generator& self) { self.SetOrdering(ordering); });
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  return With(generator, [](Generator& self) { self.Restart(); });
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* output, size_t count) {
  return Generate<kBits>(generator, output, count);
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* output, size_t count) {
  return Generate<kUniform>(generator, output, count);
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* output, size_t count) {
  return Generate<kUniform>(generator, output, count);
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float* output, size_t count, float mean,
                                    float stddev) {
  return Generate<kNormal>(generator, output, count, mean, stddev);
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double* output, size_t count, double mean,
                                          double stddev) {
  return Generate<kNormal>(generator, output, count, mean, stddev);
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float* output, size_t count, float mean,
                                       float stddev) {
  return Generate<kLogNormal>(generator, output, count, mean, stddev);
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double* output, size_t count, double mean,
                                             double stddev) {
  return Generate<kLogNormal>(generator, output, count, mean, stddev);
}

}  // extern "C"
}  // namespace hyb::runtime::random
