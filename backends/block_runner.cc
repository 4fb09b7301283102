#include "backends/block_runner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <tuple>

#include "backends/slicing.h"

namespace hyb::backends {
namespace {

using abi::block_memory::Header;
using abi::block_memory::Plan;
using abi::block_memory::Progress;

// A queue keeps a buffer of up to this size. It holds several of the largest blocks for each unit of a large GPU.
constexpr std::uint64_t kKeptBytes = 64 << 20;
// For blocks that must all be under way at once. It is freed after their launch.
constexpr std::uint64_t kMostBytes = 1 << 30;
// Kernels read a little outside their shared memory, and on a GPU they get away with it.
constexpr std::uint64_t kMarginBytes = 64 << 10;
constexpr std::uint64_t kPaddingBytes = 5 * kMarginBytes;
// Asking whether there is more to do costs far more than a phase in which there is not.
constexpr std::uint32_t kMostPhasesUnasked = 16;

absl::StatusOr<Shape> ClusterOf(const PlannedKernel& kernel, const Dispatch& dispatch) {
  const Shape& declared = kernel.plan.cluster;
  if (Volume(declared) == 0) return dispatch.cluster.value_or(kUnitShape);
  if (dispatch.cluster.value_or(declared) != declared) {
    return InvalidArgument("the launch has clusters of {}, but {} declares {}", ToString(*dispatch.cluster),
                           kernel.name, ToString(declared));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (dispatch.grid[axis] % declared[axis] == 0) continue;
    return InvalidArgument("the grid {} does not consist of whole clusters of {}, which {} declares",
                           ToString(dispatch.grid), ToString(declared), kernel.name);
  }
  return declared;
}

// Blocks that must be under way together all go with the slice that holds the first of them.
void KeepTogether(const Shape& group, Dispatch& dispatch) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t end = RoundUp(dispatch.first_block[axis] + dispatch.blocks[axis], group[axis]);
    dispatch.first_block[axis] = RoundUp(dispatch.first_block[axis], group[axis]);
    dispatch.blocks[axis] = end - dispatch.first_block[axis];
  }
}

// One box after another, with the header that tells each where it is.
class Boxes {
 public:
  Boxes(Queue& queue, const PlannedKernel& kernel, const Dispatch& dispatch, const Shape& limit)
      : queue_(queue), plan_(kernel.plan), limit_(limit), dispatch_(dispatch) {
    arguments_.assign(dispatch.arguments.begin(), dispatch.arguments.end());
    arguments_.resize(plan_.header_at + sizeof(Header));
    dispatch_.kernel = kernel.code.get();
    dispatch_.arguments = arguments_;
    std::ranges::copy(dispatch.cluster.value_or(kUnitShape), header_.cluster);
    if (plan_.shared_alignment == 0) return;
    dispatch_.dynamic_shared_bytes = 0;
    dispatch_.moved_shared_bytes = dispatch.dynamic_shared_bytes;
    header_.shared_stride =
        RoundUp(std::max(plan_.shared_bytes + dispatch.dynamic_shared_bytes, 1U), plan_.shared_alignment);
    header_.frame_stride = plan_.frame_bytes * plan_.threads;
  }

  std::uint64_t slot_bytes() const {
    return std::uint64_t{header_.shared_stride} + header_.frame_stride + place_bytes();
  }

  // It has kPaddingBytes more than the slots take.
  void Use(Buffer& memory, std::uint64_t slots) {
    memory_ = &memory;
    header_.progress = memory.address();
    header_.places = header_.progress + sizeof(Progress);
    header_.frames = RoundUp(header_.places + slots * place_bytes(), kMarginBytes);
    header_.shared = RoundUp(header_.frames + slots * header_.frame_stride, kMarginBytes) + kMarginBytes;
  }

  absl::Status Run(const Shape& first_block, const Shape& blocks) {
    std::ranges::copy(first_block, header_.first_block);
    std::ranges::copy(blocks, header_.blocks);
    header_.phase = 0;
    if (!plan_.has_phases) return RunPhase(blocks);
    const std::uint64_t state_bytes = sizeof(Progress) + Volume(blocks) * place_bytes();
    HYB_RETURN_IF_ERROR(queue_.Fill(*memory_, 0, state_bytes, std::array<std::byte, 4>{}));
    Progress progress = {};
    for (std::uint32_t count = 2; progress.wanted == header_.phase; count = std::min(2 * count, kMostPhasesUnasked)) {
      for (const std::uint32_t end = header_.phase + count; header_.phase != end; ++header_.phase) {
        HYB_RETURN_IF_ERROR(RunPhase(blocks));
      }
      HYB_RETURN_IF_ERROR(queue_.Read(*memory_, 0, std::as_writable_bytes(std::span(&progress, 1))));
    }
    return absl::OkStatus();
  }

 private:
  std::uint64_t place_bytes() const { return plan_.has_phases ? plan_.threads * sizeof(std::uint32_t) : 0; }

  absl::Status RunPhase(const Shape& blocks) {
    std::memcpy(&arguments_[plan_.header_at], &header_, sizeof(header_));
    for (Slicer slicer(blocks, kUnitShape, limit_); !slicer.done();) {
      std::tie(dispatch_.first_block, dispatch_.blocks) = slicer.Next();
      for (std::size_t axis = 0; axis < 3; ++axis) dispatch_.first_block[axis] += header_.first_block[axis];
      HYB_RETURN_IF_ERROR(queue_.Run(dispatch_));
    }
    return absl::OkStatus();
  }

  Queue& queue_;
  const Plan& plan_;
  const Shape& limit_;
  Dispatch dispatch_;
  std::vector<std::byte> arguments_;
  Header header_ = {};
  Buffer* memory_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> PlannedKernel::Load(Device& device, Signature signature, DeviceCode code) {
  const Plan plan = abi::block_memory::TakePlan(code.image).value_or(Plan());
  if (plan.header_at != RoundUp(signature.argument_bytes, alignof(Header)) || plan.shared_alignment > kMarginBytes ||
      (plan.has_phases && plan.shared_alignment == 0)) {
    return Internal("the kernel's plan for its blocks' memory is damaged");
  }
  if (const DeviceInfo& info = device.info(); Volume(plan.cluster) > info.limits.cluster_blocks) {
    return InvalidArgument("{} declares clusters of {}, but device {} runs at most {} blocks in one", signature.name,
                           ToString(plan.cluster), info.id(), info.limits.cluster_blocks);
  }
  signature.argument_bytes = plan.header_at + sizeof(Header);
  if (plan.shared_alignment != 0) code.static_shared_bytes = 0;
  auto kernel = std::make_unique<PlannedKernel>();
  kernel->name = signature.name;
  kernel->plan = plan;
  HYB_ASSIGN_OR_RETURN(kernel->code, device.Load(signature, code));
  return kernel;
}

absl::StatusOr<Buffer*> BlockRunner::Reserve(std::uint64_t bytes) {
  if (buffers_.empty() || buffers_.back()->size() < bytes) {
    HYB_ASSIGN_OR_RETURN(std::unique_ptr<Buffer> buffer, device_.Allocate(std::bit_ceil(bytes)));
    buffers_.push_back(std::move(buffer));
  }
  return buffers_.back().get();
}

absl::Status BlockRunner::Run(Queue& queue, const PlannedKernel& kernel, const Dispatch& dispatch) {
  HYB_ASSIGN_OR_RETURN(const Shape cluster, ClusterOf(kernel, dispatch));
  const Shape& group = kernel.plan.waits_for_grid ? dispatch.grid : cluster;
  Dispatch slice = dispatch;
  slice.cluster = cluster;
  KeepTogether(group, slice);
  if (Volume(slice.blocks) == 0) return absl::OkStatus();
  Boxes boxes(queue, kernel, slice, device_.info().limits.dispatch);
  if (boxes.slot_bytes() == 0) return boxes.Run(slice.first_block, slice.blocks);

  if (Volume(group) > kMostBytes / boxes.slot_bytes()) {
    return ResourceExhausted("{} has {} blocks that wait for each other, but device {} has room for {} of them",
                             kernel.name, Volume(group), device_.info().id(), kMostBytes / boxes.slot_bytes());
  }
  const std::uint64_t fitting = std::min(Volume(slice.blocks), (kKeptBytes - kPaddingBytes) / boxes.slot_bytes());
  const std::uint64_t groups_in_box = std::max<std::uint64_t>(fitting / Volume(group), 1);
  const std::uint64_t slots = groups_in_box * Volume(group);
  const std::uint64_t bytes = slots * boxes.slot_bytes() + kPaddingBytes;
  // Only a kernel with phases can need more, and it has ended when this function does.
  std::unique_ptr<Buffer> large;
  if (bytes > kKeptBytes) {
    HYB_ASSIGN_OR_RETURN(large, device_.Allocate(bytes));
  }
  HYB_ASSIGN_OR_RETURN(Buffer* const memory, large ? absl::StatusOr<Buffer*>(large.get()) : Reserve(bytes));
  boxes.Use(*memory, slots);

  const Shape groups = {slice.blocks[0] / group[0], slice.blocks[1] / group[1], slice.blocks[2] / group[2]};
  for (Slicer slicer(groups, kUnitShape, groups); !slicer.done();) {
    auto [first_block, blocks] = slicer.Next(groups_in_box);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      first_block[axis] = slice.first_block[axis] + first_block[axis] * group[axis];
      blocks[axis] *= group[axis];
    }
    const absl::Status status = boxes.Run(first_block, blocks);
    if (!status.ok() && large) buffers_.push_back(std::move(large));  // Commands may still be using it.
    HYB_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

}  // namespace hyb::backends
