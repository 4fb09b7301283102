#include "daemon/server/commands/launch_shape.h"

#include <algorithm>

#include "base/command_rules.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

constexpr std::string_view kAxes = "xyz";

absl::Status SetConstants(const v1::LaunchShape& shape, const Signature& signature, CheckedShape& checked) {
  for (const auto& [key, value] : shape.constants()) {
    const auto constant = std::ranges::find_if(signature.constants, [&](const SpecializationConstant& candidate) {
      return key == std::to_string(candidate.id) || (!key.empty() && key == candidate.name);
    });
    if (constant == signature.constants.end()) {
      return InvalidArgument("{} has no specialisation constant '{}'", signature.name, key);
    }
    HYB_ASSIGN_OR_RETURN(const Number number, proto::FromProto(value));
    const absl::StatusOr<std::uint64_t> bits = Encode(constant->scalar, number);
    if (!bits.ok()) return Annotate(bits.status(), fmt::format("specialisation constant '{}'", key));
    if (!checked.constants.emplace(constant->id, *bits).second) {
      return InvalidArgument("specialisation constant {} is given both by id and by name", constant->id);
    }
  }
  return absl::OkStatus();
}

// A shader's block is its own. A launch that names another sets the constants that the sides come from, if it can.
absl::Status SetShaderBlock(const v1::LaunchShape& shape, const Signature& signature, CheckedShape& checked) {
  const Shape asked = proto::FromProto(shape.block());
  checked.block = *signature.block;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::optional<std::uint32_t> id = signature.block_constants[axis];
    if (!id) continue;
    if (shape.has_block()) checked.constants.emplace(*id, asked[axis]);
    if (const auto set = checked.constants.find(*id); set != checked.constants.end()) {
      checked.block[axis] = static_cast<std::uint32_t>(set->second);
    }
  }
  if (shape.has_block() && asked != checked.block) {
    return InvalidArgument("the block is {}, but shader {} fixes it at {}", ToString(asked), signature.name,
                           ToString(checked.block));
  }
  if (shape.shared_bytes() != 0) return InvalidArgument("shader {} cannot take dynamic shared memory", signature.name);
  return absl::OkStatus();
}

absl::Status CheckBlock(const Shape& block, const Signature& signature, const DeviceInfo& device) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (block[axis] == 0 || block[axis] > device.limits.block[axis]) {
      return InvalidArgument("the block {} has {} threads in {}, but device {} runs from 1 to {}", ToString(block),
                             block[axis], kAxes[axis], device.id(), device.limits.block[axis]);
    }
  }
  if (Volume(block) > device.limits.block_threads) {
    return InvalidArgument("the block {} has {} threads, but device {} runs at most {}", ToString(block), Volume(block),
                           device.id(), device.limits.block_threads);
  }
  if (signature.max_block_threads != 0 && Volume(block) > signature.max_block_threads) {
    return InvalidArgument("the block {} has {} threads, but the __launch_bounds__ of {} allow {}", ToString(block),
                           Volume(block), signature.name, signature.max_block_threads);
  }
  return absl::OkStatus();
}

absl::Status SetGrid(const v1::LaunchShape& shape, std::optional<std::uint64_t> longest_buffer, CheckedShape& checked) {
  const Shape given = proto::FromProto(shape.has_grid() ? shape.grid() : shape.threads());
  const bool by_buffer = shape.extent_case() == v1::LaunchShape::EXTENT_NOT_SET;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::uint64_t blocks = shape.has_grid() ? given[axis] : DivideRoundingUp(given[axis], checked.block[axis]);
    if (by_buffer && axis == 0) blocks = DivideRoundingUp(longest_buffer.value_or(1), Volume(checked.block));
    HYB_ASSIGN_OR_RETURN(checked.grid[axis], GridSide(axis, blocks));
  }
  return absl::OkStatus();
}

// The parameter whose buffer the launch may run past, or null.
const Parameter* FindOverrun(const Signature& signature, const CheckedArguments& arguments, const CheckedShape& shape) {
  for (const Parameter& parameter : signature.parameters) {
    for (const auto& [offset, bytes, thread_stride, block_stride, fixed_stride] : parameter.footprints) {
      const auto buffer = std::ranges::find(arguments.buffers, offset, &CheckedArguments::Buffer::slot);
      const double threads = shape.block[0];
      const double end =
          bytes + thread_stride * (threads - 1) + (block_stride * threads + fixed_stride) * (shape.grid[0] - 1.0);
      if (buffer != arguments.buffers.end() && end > static_cast<double>(buffer->room)) return &parameter;
    }
  }
  return nullptr;
}

// The default grid has a thread for each element of the longest buffer, in whole blocks along x. A shader that
// works along y has one for each texel of the 2D image that it writes.
absl::Status FitDefaultGrid(const v1::LaunchShape& shape, const Signature& signature, const CheckedArguments& arguments,
                            CheckedShape& checked) {
  if (const auto& image = arguments.largest_image; signature.needs_rows && image && (*image)[2] == 1) {
    for (const std::size_t axis : {0, 1}) {
      HYB_ASSIGN_OR_RETURN(checked.grid[axis], GridSide(axis, DivideRoundingUp((*image)[axis], checked.block[axis])));
    }
    return absl::OkStatus();
  }
  const std::uint64_t elements = arguments.longest_buffer.value_or(1);
  if (elements == 0) return absl::OkStatus();
  const bool one_block_has_rows = checked.grid[0] == 1 && checked.block[0] != Volume(checked.block);
  if (signature.needs_rows && !(one_block_has_rows && !signature.block)) {
    return InvalidArgument(
        "{} works along y or z too, which the default grid does not: give the grid or the threads, as with --grid or "
        "--threads",
        signature.name);
  }
  const Parameter* overrun = FindOverrun(signature, arguments, checked);
  if (overrun != nullptr && signature.fits_any_block && !shape.has_block()) {
    while (elements % checked.block[0] != 0) --checked.block[0];
    HYB_RETURN_IF_ERROR(SetGrid(shape, elements, checked));
    overrun = FindOverrun(signature, arguments, checked);
  }
  if (overrun == nullptr) return absl::OkStatus();
  return InvalidArgument(
      "argument '{}' of {} is too short for the default grid of {} threads, as the kernel does not test its index: "
      "give the grid and the block",
      overrun->name, signature.name, checked.grid[0] * Volume(checked.block));
}

absl::Status CheckCluster(const Shape& cluster, const Shape& grid, const DeviceInfo& device) {
  const std::uint32_t limit = device.limits.cluster_blocks;
  if (limit == 0) return Unimplemented("device {} has no block clusters", device.id());
  if (std::ranges::max(cluster) > limit || Volume(cluster) > limit) {
    return InvalidArgument("the cluster is {}, but device {} runs at most {} blocks in one", ToString(cluster),
                           device.id(), limit);
  }
  return CheckWholeClusters(grid, cluster);
}

}  // namespace

absl::StatusOr<CheckedShape> CheckShape(const v1::LaunchShape& shape, const Signature& signature,
                                        const DeviceInfo& device, const CheckedArguments* arguments) {
  CheckedShape checked{.shared_bytes = shape.shared_bytes()};
  HYB_RETURN_IF_ERROR(SetConstants(shape, signature, checked));
  if (arguments != nullptr) {
    for (const auto& [id, word] : arguments->constants) checked.constants[id] = word;
  }
  if (signature.block) {
    HYB_RETURN_IF_ERROR(SetShaderBlock(shape, signature, checked));
  } else if (shape.has_block()) {
    checked.block = proto::FromProto(shape.block());
  } else {
    const std::uint32_t bound = signature.max_block_threads;
    checked.block[0] = bound == 0 ? kDefaultBlockThreads : std::min(bound, kDefaultBlockThreads);
  }
  HYB_RETURN_IF_ERROR(CheckBlock(checked.block, signature, device));
  HYB_RETURN_IF_ERROR(SetGrid(shape, arguments != nullptr ? arguments->longest_buffer : std::nullopt, checked));
  if (arguments != nullptr && shape.extent_case() == v1::LaunchShape::EXTENT_NOT_SET) {
    HYB_RETURN_IF_ERROR(FitDefaultGrid(shape, signature, *arguments, checked));
  }
  if (arguments != nullptr && signature.dynamic_shared && checked.shared_bytes == 0) {
    return InvalidArgument(
        "{} has an extern __shared__ array, so it needs dynamic shared memory: give its bytes, as with --shared",
        signature.name);
  }
  if (shape.has_cluster()) {
    checked.cluster = proto::FromProto(shape.cluster());
    HYB_RETURN_IF_ERROR(
        CheckCluster(*checked.cluster, shape.has_grid_buffer() ? *checked.cluster : checked.grid, device));
  }
  return checked;
}

}  // namespace hyb::server
