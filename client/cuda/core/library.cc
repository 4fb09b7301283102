#include "client/cuda/core/library.h"

#include "client/cuda/core/submit.h"

namespace hyb::runtime {

const Device& CurrentDevice() { return Session::Get().context.device(); }

void LaunchWithBytes(const LibraryKernel& kernel, const LaunchShape& shape,
                     std::span<const std::span<const std::byte>> arguments) {
  std::shared_ptr<Function> function = Session::Get().modules.FindLibraryFunction(kernel.file, kernel.entry);
  if (!std::ranges::equal(arguments, function->signature().parameters, {}, std::ranges::size,
                          [](const Parameter& parameter) { return parameter.type.size; })) {
    ReportAndFail(cudaErrorUnknown, fmt::format("the arguments of hyb's own kernel {} do not fit it", kernel.entry));
  }
  std::vector<void*> addresses;
  for (const std::span<const std::byte> bytes : arguments) addresses.push_back(const_cast<std::byte*>(bytes.data()));
  Submit(shape.stream, MakeLaunch(std::move(function), shape.grid, shape.block, shape.shared_bytes, addresses.data()));
}

}  // namespace hyb::runtime
