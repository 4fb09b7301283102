// The API of copies, fills and symbols.
#include "client/cuda/core/submit.h"
#include "client/cuda/core/transfers.h"

namespace hyb::runtime {
namespace {

// Of a call that has none, and waits.
constexpr std::optional<cudaStream_t> kNoStream;

template <typename Make>
cudaError_t Copy(std::optional<cudaStream_t> stream, const Make& make) {
  return Call([&] { SubmitCopy(stream.value_or(nullptr), make(), /*waits=*/!stream); });
}

cudaError_t CopyRow(std::optional<cudaStream_t> stream, void* to, const void* from, std::size_t bytes,
                    cudaMemcpyKind kind) {
  return Copy(stream, [&] { return MakeCopy(to, from, bytes, kind); });
}

cudaError_t CopyRows(std::optional<cudaStream_t> stream, void* to, std::size_t to_pitch, const void* from,
                     std::size_t from_pitch, cudaExtent extent, cudaMemcpyKind kind) {
  return Copy(stream, [&] { return MakeCopy(to, {to_pitch}, from, {from_pitch}, extent, kind); });
}

cudaError_t Fill(std::optional<cudaStream_t> stream, const cudaPitchedPtr& to, int value, cudaExtent extent) {
  return Call([&] {
    work::Fill fill = MakeFill(to.ptr, {to.pitch, to.pitch * to.ysize}, extent, static_cast<std::uint8_t>(value), 1);
    const bool waits = !stream && fill.to.allocation && fill.to.host_can_see();
    Submit(stream.value_or(nullptr), std::move(fill));
    if (waits) Session::Get().Synchronize(*Session::Get().streams.Find(nullptr));
  });
}

std::size_t SizeOf(const void* variable) { return Session::Get().memory.Find(variable).allocation->bytes; }

void* PartOf(const void* symbol, std::size_t offset, std::size_t bytes) {
  void* const variable = Session::Get().modules.FindVariable(symbol);
  if (const std::size_t size = SizeOf(variable); offset > size || bytes > size - offset) {
    ReportAndFail(cudaErrorInvalidValue,
                  fmt::format("a copy of {} bytes at {} is refused: its variable has {}", bytes, offset, size));
  }
  return static_cast<std::byte*>(variable) + offset;
}

cudaError_t CopyTo(std::optional<cudaStream_t> stream, const void* symbol, const void* from, std::size_t bytes,
                   std::size_t offset, cudaMemcpyKind kind) {
  return Copy(stream, [&] {
    Require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
    return MakeCopy(PartOf(symbol, offset, bytes), from, bytes, kind);
  });
}

cudaError_t CopyFrom(std::optional<cudaStream_t> stream, void* to, const void* symbol, std::size_t bytes,
                     std::size_t offset, cudaMemcpyKind kind) {
  return Copy(stream, [&] {
    Require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
    return MakeCopy(to, PartOf(symbol, offset, bytes), bytes, kind);
  });
}

}  // namespace
}  // namespace hyb::runtime

using namespace hyb::runtime;

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return CopyRow(kNoStream, to, from, bytes, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return CopyRow(stream, to, from, bytes, kind);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  if (to_device != 0 || from_device != 0) return LastError() = cudaErrorInvalidDevice;
  return CopyRow(stream, to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return CopyRows(kNoStream, to, to_pitch, from, from_pitch, {width, height, 1}, kind);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return CopyRows(stream, to, to_pitch, from, from_pitch, {width, height, 1}, kind);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return Copy(kNoStream, [&] { return MakeCopy(parameters); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return Copy(stream, [&] { return MakeCopy(parameters); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) { return Fill(kNoStream, {to}, value, {bytes, 1, 1}); }

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return Fill(stream, {to}, value, {bytes, 1, 1});
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return Fill(kNoStream, {to, pitch}, value, {width, height, 1});
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return Fill(stream, {to, pitch}, value, {width, height, 1});
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) { return Fill(kNoStream, to, value, extent); }

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return Fill(stream, to, value, extent);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return Give(address, [&] { return PartOf(symbol, 0, 0); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return Give(bytes, [&] { return SizeOf(PartOf(symbol, 0, 0)); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return CopyTo(kNoStream, symbol, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return CopyTo(stream, symbol, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return CopyFrom(kNoStream, to, symbol, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return CopyFrom(stream, to, symbol, bytes, offset, kind);
}
