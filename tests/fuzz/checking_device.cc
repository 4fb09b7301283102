#include "tests/fuzz/checking_device.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "tests/fuzz/check.h"

namespace hyb::fuzz {
namespace {

using backends::Buffer;
using backends::Tick;

class HeapBuffer final : public Buffer {
 public:
  explicit HeapBuffer(std::uint64_t bytes) : bytes_(bytes) {}
  std::uint64_t address() const override { return reinterpret_cast<std::uint64_t>(bytes_.data()); }
  std::uint64_t size() const override { return bytes_.size(); }

 private:
  std::vector<std::byte> bytes_;
};

std::span<std::byte> Range(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes) {
  Check(offset <= buffer.size() && bytes <= buffer.size() - offset, "the range lies in its buffer");
  return {reinterpret_cast<std::byte*>(buffer.address() + offset), bytes};
}

struct IdleKernel final : backends::Kernel {
  std::uint32_t argument_bytes = 0;
};

struct TimelessEvent final : backends::Event {
  absl::StatusOr<std::chrono::nanoseconds> Time() override { return std::chrono::nanoseconds(0); }
};

class CheckingQueue final : public backends::Queue {
 public:
  absl::Status Run(const backends::Dispatch& dispatch) override {
    Check(dispatch.arguments.size() == static_cast<IdleKernel*>(dispatch.kernel)->argument_bytes,
          "the arguments have the signature's size");
    Check(Volume(dispatch.grid) > 0 && std::ranges::equal(dispatch.grid, kMaxGrid, std::less_equal()),
          "the grid is in range");
    for (const backends::BoundBuffer& bound : dispatch.buffers) {
      const std::byte* const start = Range(*bound.buffer, bound.offset, 0).data();
      Check(std::memcmp(&dispatch.arguments[bound.slot], static_cast<const void*>(&start), sizeof(start)) == 0,
            "a slot holds its buffer's address");
    }
    return Signal(dispatch.tick);
  }

  absl::Status Write(Buffer& to, std::uint64_t offset, std::span<const std::byte> data) override {
    std::ranges::copy(data, Range(to, offset, data.size()).begin());
    return absl::OkStatus();
  }

  absl::Status Read(Buffer& from, std::uint64_t offset, std::span<std::byte> data) override {
    std::ranges::copy(Range(from, offset, data.size()), data.begin());
    return absl::OkStatus();
  }

  absl::Status Copy(Buffer& from, std::uint64_t from_offset, Buffer& to, std::uint64_t to_offset,
                    std::uint64_t bytes) override {
    std::memcpy(Range(to, to_offset, bytes).data(), Range(from, from_offset, bytes).data(), bytes);
    return absl::OkStatus();
  }

  absl::Status Fill(Buffer& to, std::uint64_t offset, std::uint64_t bytes,
                    std::span<const std::byte> pattern) override {
    Check(!pattern.empty() && pattern.size() <= 8 && (offset | bytes) % pattern.size() == 0,
          "the pattern divides the fill");
    std::ranges::fill(Range(to, offset, bytes), pattern[0]);
    return absl::OkStatus();
  }

  backends::Completion Finish() override { return {}; }
  absl::Status Signal(Tick tick) override {
    tick_ = tick;
    return absl::OkStatus();
  }
  absl::StatusOr<std::shared_ptr<backends::Event>> Record(Tick tick) override {
    tick_ = tick;
    return std::make_shared<TimelessEvent>();
  }
  absl::Status Await(const backends::Event& /*event*/) override { return absl::OkStatus(); }
  absl::StatusOr<Tick> Reached() override { return tick_.load(); }
  backends::Position position() const override { return {tick_}; }
  absl::StatusOr<std::unique_ptr<backends::Graph>> Bake(absl::FunctionRef<absl::Status()> /*commands*/) override {
    return Unimplemented("it has no graphs");
  }
  absl::Status Replay(backends::Graph& /*graph*/, Tick /*tick*/) override { return Internal("it has no graphs"); }

 private:
  std::atomic<Tick> tick_ = 0;
};

class CheckingDevice final : public backends::Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(std::uint64_t bytes) override {
    return std::make_unique<HeapBuffer>(bytes);
  }
  absl::StatusOr<backends::MappedBuffer> AllocateMapped(std::uint64_t /*bytes*/) override {
    return Unimplemented("its kernels report nothing");
  }
  absl::StatusOr<std::unique_ptr<Buffer>> Import(std::span<std::byte> /*memory*/) override {
    return Unimplemented("it shares no memory");
  }
  absl::StatusOr<std::unique_ptr<backends::Kernel>> Load(const Signature& signature,
                                                         const DeviceCode& /*code*/) override {
    auto kernel = std::make_unique<IdleKernel>();
    kernel->argument_bytes = signature.argument_bytes;
    return kernel;
  }
  absl::StatusOr<std::unique_ptr<backends::Queue>> CreateQueue() override { return std::make_unique<CheckingQueue>(); }

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<backends::Device> MakeCheckingDevice() { return std::make_unique<CheckingDevice>(); }

}  // namespace hyb::fuzz
