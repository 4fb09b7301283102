#include "client/cuda/core/function.h"

#include <algorithm>
#include <cstring>

#include "client/cpp/reflection.h"
#include "client/cuda/core/status.h"
#include "hyb/error.h"

namespace hyb::runtime {
namespace {

constexpr int kArchitecture = 80;
constexpr int kUsualRegisters = 32;

bool Fits(dim3 shape, const Shape& most) {
  return shape.x - 1 < most[0] && shape.y - 1 < most[1] && shape.z - 1 < most[2];
}

}  // namespace

const Signature& Function::signature() const { return kernel_.state().signature; }

int Function::most_threads() const {
  const std::uint32_t bound = signature().max_block_threads;
  return static_cast<int>(bound == 0 ? device_.limits.block_threads : std::min(bound, device_.limits.block_threads));
}

void RefuseKernel(cudaError_t code, const std::string& name, std::string reason) {
  // The server may have named it already.
  if (const std::string label = fmt::format("kernel {}: ", name); reason.starts_with(label)) {
    reason.erase(0, label.size());
  } else if (reason.starts_with(name + ' ')) {
    reason.replace(0, name.size(), "it");
  }
  ReportAndFail(code, fmt::format("kernel {} is refused: {}", name, reason));
}

void Function::Refuse(cudaError_t code, const std::string& reason) const { RefuseKernel(code, kernel_.name(), reason); }

KernelResources Function::Prepare(const Sides& block) {
  const std::lock_guard lock(mutex_);
  if (const auto known = prepared_.find(block); known != prepared_.end()) return known->second;
  if (const auto known = refused_.find(block); known != refused_.end()) throw Failure{known->second};
  try {
    // The server wants some, where the kernel has an array for it.
    const std::size_t dynamic = signature().dynamic_shared ? 4 : 0;
    KernelResources resources = kernel_.Prepare({.block = {block[0], block[1], block[2]}, .shared_bytes = dynamic});
    resources.shared_bytes -= dynamic;
    return prepared_[block] = resources;
  } catch (const Error& error) {
    if (error.failed()) throw;
    const bool too_large = error.code() == ErrorCode::kResourceExhausted;
    Refuse(refused_[block] = too_large ? cudaErrorLaunchOutOfResources : cudaErrorNoKernelImageForDevice, error.what());
  }
}

KernelResources Function::PrepareAny(int threads) {
  {
    const std::lock_guard lock(mutex_);
    if (!prepared_.empty()) return prepared_.begin()->second;
  }
  return Prepare({static_cast<unsigned>(std::clamp(threads, 1, most_threads())), 1, 1});
}

std::size_t Function::MostDynamicShared(std::size_t static_bytes) const {
  const std::size_t usual = std::min(kSharedBytesUnasked, device_.limits.shared_bytes);
  return allowed_shared_ >= 0 ? allowed_shared_.load() : usual - std::min(usual, static_bytes);
}

void Function::Check(dim3 grid, dim3 block, std::size_t shared_bytes) {
  if (!Fits(grid, kMaxGrid))
    Refuse(cudaErrorInvalidValue, fmt::format("no grid has {}x{}x{} blocks", grid.x, grid.y, grid.z));
  if (!Fits(block, device_.limits.block) ||
      std::cmp_greater(std::uint64_t{block.x} * block.y * block.z, most_threads())) {
    Refuse(cudaErrorInvalidValue, fmt::format("its block has {}x{}x{} threads, and may have from 1 to {}", block.x,
                                              block.y, block.z, most_threads()));
  }
  const std::size_t most = MostDynamicShared(Prepare({block.x, block.y, block.z}).shared_bytes);
  if (shared_bytes > most) {
    Refuse(cudaErrorInvalidValue, fmt::format("it asks for {} bytes of dynamic shared memory, and may have {} on {}",
                                              shared_bytes, most, device_.id));
  }
}

std::vector<std::byte> Function::Pack(void* const* arguments) const {
  std::vector<std::byte> block(ParameterBytes(signature()));
  Require(arguments != nullptr || block.empty());
  for (const Parameter& parameter : signature().parameters)
    std::memcpy(block.data() + parameter.offset, *arguments++, parameter.type.size);
  return block;
}

cudaFuncAttributes Function::Attributes() {
  const KernelResources resources = PrepareAny(kDefaultBlockThreads);
  return {.sharedSizeBytes = resources.shared_bytes,
          .localSizeBytes = resources.private_bytes.value_or(0),
          .maxThreadsPerBlock = most_threads(),
          .numRegs = static_cast<int>(resources.registers.value_or(kUsualRegisters)),
          .ptxVersion = kArchitecture,
          .binaryVersion = kArchitecture,
          .maxDynamicSharedSizeBytes = static_cast<int>(MostDynamicShared(resources.shared_bytes)),
          .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
}

void Function::AllowShared(int dynamic_bytes) {
  Require(dynamic_bytes >= 0 &&
          PrepareAny(kDefaultBlockThreads).shared_bytes + dynamic_bytes <= device_.limits.shared_bytes);
  allowed_shared_ = dynamic_bytes;
}

int Function::ResidentBlocks(int threads, std::size_t shared_bytes) {
  Require(threads > 0);
  const KernelResources any = PrepareAny(threads);
  if (threads > most_threads() || shared_bytes > MostDynamicShared(any.shared_bytes)) return 0;
  if (any.resident_blocks) {
    try {
      const std::size_t dynamic = std::max<std::size_t>(shared_bytes, signature().dynamic_shared ? 4 : 0);
      return static_cast<int>(kernel_.Prepare({.block = threads, .shared_bytes = dynamic}).resident_blocks.value_or(1));
    } catch (const Error& error) {
      if (error.failed()) throw;
      return 0;  // Its registers do not fit.
    }
  }
  const std::size_t by_memory = device_.limits.shared_bytes / std::max<std::size_t>(any.shared_bytes + shared_bytes, 1);
  const std::size_t by_threads = kThreadsPerMultiprocessor / RoundUp(threads, kWarpSize);
  return static_cast<int>(std::min({by_memory, by_threads, std::size_t{kBlocksPerMultiprocessor}}));
}

}  // namespace hyb::runtime
