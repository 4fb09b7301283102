#include "daemon/worker/sessions/prepared_table.h"

#include <cstring>

#include "base/command_rules.h"
#include "base/scalar.h"

namespace hyb::worker {
namespace {

constexpr std::size_t kExtentBytes = 16;

template <typename T>
T As(std::span<const std::byte> bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

std::vector<const void*> ThingsOf(const Program& program) {
  std::vector<const void*> things;
  for (const Step& step : program.steps) {
    for (const auto& buffer : step.buffers) things.push_back(buffer.get());
    if (const auto* const launch = std::get_if<Launch>(&step.action)) things.push_back(launch->kernel.get());
  }
  return things;
}

std::size_t BytesOf(const Recipe::Value& value) {
  if (value.has_data()) return RoundUp(value.data().given_bytes(), 8);
  return value.has_buffer() ? sizeof(ring::Place) : sizeof(std::uint64_t);
}

void Store(Step& step, std::uint32_t offset, const void* bytes, std::size_t count) {
  auto* const write = std::get_if<Write>(&step.action);
  std::byte* const block = write != nullptr ? reinterpret_cast<std::byte*>(write->data.data())
                                            : std::get<Launch>(step.action).arguments.data();
  std::copy_n(static_cast<const std::byte*>(bytes), count, block + offset);
}

absl::Status SetGrid(Recipe::Extent extent, const Shape& given, Launch& launch) {
  if (extent == Recipe::FIXED) return absl::OkStatus();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t side = std::max(given[axis], 1U);
    HYB_ASSIGN_OR_RETURN(launch.grid[axis],
                         GridSide(axis, extent == Recipe::GRID ? side : DivideRoundingUp(side, launch.block[axis])));
  }
  return launch.cluster ? CheckWholeClusters(launch.grid, *launch.cluster) : absl::OkStatus();
}

absl::Status Wrong(const Recipe::Value& value, std::string_view problem) {
  return InvalidArgument("{}, but {}", value.subject(), problem);
}

}  // namespace

void PreparedTable::Add(std::uint32_t queue, Operation::Prepare& request) {
  Prepared prepared{.queue = queue, .program = holdings_.ProgramOf(request)};
  if (request.has_recipe()) prepared.recipe = request.recipe();
  for (const void* thing : ThingsOf(*prepared.program)) users_.emplace(thing, request.prepared());
  prepared_.emplace(request.prepared(), std::move(prepared));
}

void PreparedTable::Remove(std::uint64_t handle) {
  const auto removed = prepared_.extract(handle);
  if (removed.empty()) return;
  for (const void* thing : ThingsOf(*removed.mapped().program)) users_.erase({thing, handle});
}

void PreparedTable::RemoveUsersOf(const void* thing) {
  const auto first = [&] { return users_.lower_bound({thing, 0}); };
  for (auto user = first(); user != users_.end() && user->first == thing; user = first()) Remove(user->second);
}

absl::Status PreparedTable::SetBuffer(const Recipe::Value& value, const ring::Place& slice, Step& step) const {
  const Recipe::Value::Buffer& rule = value.buffer();
  const std::array<std::uint64_t, 2> null_binding = {0, slice.buffer == 0 ? 0 : slice.bytes};
  Store(step, value.offset(), null_binding.data(), sizeof(std::uint64_t) * (rule.bound() ? 2 : 1));
  if (slice.buffer == 0) return rule.nullable() ? absl::OkStatus() : Wrong(value, kNullRefusal);
  const absl::StatusOr<const Holdings::Buffer*> buffer = holdings_.FindBuffer(slice.buffer);
  if (!buffer.ok()) return NotFound("{}, but {}", value.subject(), Message(buffer.status()));
  const absl::Status fits =
      CheckSlice({rule.alignment(), rule.least_bytes()}, (*buffer)->memory->size(), slice.offset, slice.bytes);
  if (!fits.ok()) return Wrong(value, Message(fits));
  Bind(Use(**buffer, slice.offset, step), value.offset(), std::get<Launch>(step.action));
  return absl::OkStatus();
}

absl::Status PreparedTable::SetValue(const Recipe::Value& value, std::span<const std::byte> given, Step& step) const {
  if (value.has_buffer()) return SetBuffer(value, As<ring::Place>(given), step);
  if (value.has_data()) {
    for (const std::uint32_t offset : value.data().pointers()) {
      const auto address = As<std::uint64_t>(given.subspan(offset));
      if (address != 0 && !holdings_.IsLocated(address)) return Wrong(value, kStrayPointerRefusal);
    }
    Store(step, value.offset(), given.data(), value.data().kept_bytes());
    return absl::OkStatus();
  }
  const auto scalar = static_cast<Scalar>(value.number().scalar());
  const Number number = value.number().is_real()       ? Number(As<double>(given))
                        : value.number().is_unsigned() ? Number(As<std::uint64_t>(given))
                                                       : Number(As<std::int64_t>(given));
  const absl::StatusOr<std::uint64_t> bits = Encode(scalar, number);
  if (!bits.ok()) return Wrong(value, Message(bits.status()));
  Store(step, value.offset(), &*bits, SizeOf(scalar));
  return absl::OkStatus();
}

absl::Status PreparedTable::Repeat(std::uint64_t handle, std::uint32_t queue, std::span<const std::byte> values,
                                   std::vector<Step>& steps) const {
  const auto found = prepared_.find(handle);
  if (found == prepared_.end())
    return NotFound("the context has no prepared command {}, or what it names was released", handle);
  const auto& [own_queue, program, recipe] = found->second;
  if (queue != own_queue) return InvalidArgument("command {} was prepared for another queue", handle);
  std::size_t bytes = recipe ? kExtentBytes : 0;
  if (recipe) {
    for (const Recipe::Value& value : recipe->values()) bytes += BytesOf(value);
  }
  if (values.size() != bytes)
    return InvalidArgument("prepared command {} takes {} bytes of values, not {}", handle, bytes, values.size());
  if (!recipe) {
    steps.push_back({Replay{program}});
    return absl::OkStatus();
  }
  steps.insert(steps.end(), program->steps.begin(), program->steps.end());
  const std::span<Step> added = std::span(steps).last(program->steps.size());
  std::size_t at = kExtentBytes;
  for (const Recipe::Value& value : recipe->values()) {
    HYB_RETURN_IF_ERROR(SetValue(value, values.subspan(std::exchange(at, at + BytesOf(value))), added[value.step()]));
  }
  return SetGrid(recipe->extent(), As<Shape>(values), std::get<Launch>(added.back().action));
}

}  // namespace hyb::worker
