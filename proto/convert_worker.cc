#include "proto/convert_worker.h"

#include <bit>

namespace hyb::proto {
namespace {

absl::StatusOr<Variable> FromProto(const worker::Variable& message) {
  Variable variable{.name = message.description().name(),
                    .symbol = message.symbol(),
                    .read_only = message.description().read_only(),
                    .initial = message.initial()};
  HYB_ASSIGN_OR_RETURN(variable.type, proto::FromProto(message.description().type()));
  const std::uint64_t size = variable.type.size;
  if (variable.initial.size() > size) return Internal("the value of '{}' is larger than its type", variable.name);
  for (const worker::Variable::Relocation& relocation : message.relocations()) {
    if (size < sizeof(std::uint64_t) || relocation.offset() > size - sizeof(std::uint64_t)) {
      return Internal("an address lies outside '{}'", variable.name);
    }
    variable.relocations.push_back({relocation.offset(), relocation.target(), relocation.addend()});
  }
  return variable;
}

void SetProperties(worker::DeviceCode& message, const CpuProperties& properties) {
  message.mutable_cpu()->set_scratch_bytes(properties.scratch_bytes);
  if (properties.check_plan) message.mutable_cpu()->set_check_plan(*properties.check_plan);
}

void SetProperties(worker::DeviceCode& message, const VulkanProperties& properties) {
  message.mutable_vulkan()->set_subgroup_size(properties.subgroup_size);
  message.mutable_vulkan()->set_full_subgroups(properties.full_subgroups);
}

void SetProperties(worker::DeviceCode& message, const CudaProperties& properties) {
  message.mutable_cuda()->set_entry(properties.entry);
  message.mutable_cuda()->set_cooperative(properties.cooperative);
  message.mutable_cuda()->set_constant_header(properties.constant_header);
  message.mutable_cuda()->set_constant_arguments(properties.constant_arguments);
  message.mutable_cuda()->mutable_constants()->insert(properties.constants.begin(), properties.constants.end());
}

decltype(DeviceCode::properties) PropertiesFrom(const worker::DeviceCode& code) {
  if (code.has_vulkan()) return VulkanProperties{code.vulkan().subgroup_size(), code.vulkan().full_subgroups()};
  if (code.has_cuda()) {
    const worker::DeviceCode::Cuda& cuda = code.cuda();
    return CudaProperties{cuda.entry(),
                          cuda.cooperative(),
                          {cuda.constants().begin(), cuda.constants().end()},
                          cuda.constant_header(),
                          cuda.constant_arguments()};
  }
  CpuProperties properties{.scratch_bytes = code.cpu().scratch_bytes()};
  if (code.cpu().has_check_plan()) properties.check_plan = code.cpu().check_plan();
  return properties;
}

}  // namespace

v1::Variable Describe(const Variable& variable) {
  v1::Variable message;
  message.set_name(ToUtf8(variable.name));
  *message.mutable_type() = ToProto(variable.type);
  message.set_read_only(variable.read_only);
  return message;
}

worker::Analysis ToProto(const Analysis& analysis) {
  worker::Analysis message;
  for (const Entry& entry : analysis.entries) {
    worker::Entry& added = *message.add_entries();
    *added.mutable_signature() = ToProto(entry.signature);
    added.set_symbol(entry.symbol);
    *added.mutable_problem() = ToProto(entry.problem);
  }
  for (const Variable& variable : analysis.variables) {
    worker::Variable& added = *message.add_variables();
    *added.mutable_description() = Describe(variable);
    added.set_symbol(variable.symbol);
    added.set_initial(variable.initial);
    for (const Variable::Relocation& relocation : variable.relocations) {
      worker::Variable::Relocation& address = *added.add_relocations();
      address.set_offset(relocation.offset);
      address.set_target(ToUtf8(relocation.target));
      address.set_addend(relocation.addend);
    }
  }
  message.set_language(static_cast<v1::Language>(analysis.language));
  message.set_intermediate(analysis.intermediate);
  message.set_log(ToUtf8(analysis.log));
  return message;
}

absl::StatusOr<Analysis> FromProto(const worker::Analysis& analysis) {
  Analysis result{.language = static_cast<Language>(analysis.language()),
                  .intermediate = analysis.intermediate(),
                  .log = analysis.log()};
  for (const worker::Entry& message : analysis.entries()) {
    Entry& entry = result.entries.emplace_back();
    entry.symbol = message.symbol();
    entry.problem = FromProto(message.problem());
    absl::StatusOr<Signature> signature = FromProto(message.signature());
    entry.problem.Update(signature.status());
    entry.signature = std::move(signature).value_or(Signature{.name = message.signature().name()});
  }
  for (const worker::Variable& variable : analysis.variables()) {
    HYB_ASSIGN_OR_RETURN(result.variables.emplace_back(), FromProto(variable));
  }
  return result;
}

worker::DeviceCode ToProto(const DeviceCode& code) {
  worker::DeviceCode message;
  message.set_image(code.image);
  message.set_constant_data(code.constant_data);
  message.set_native(code.route == Route::kNative);
  std::visit([&](const auto& properties) { SetProperties(message, properties); }, code.properties);
  message.set_static_shared_bytes(code.static_shared_bytes);
  message.set_reports(code.reports);
  message.set_prints(code.prints);
  message.mutable_report_texts()->Add(code.report_texts.begin(), code.report_texts.end());
  return message;
}

worker::LaunchFacts ToProto(const LaunchFacts& facts) {
  worker::LaunchFacts message;
  for (const LaunchFacts::Value& value : facts.values) {
    worker::LaunchFacts::Value& added = *message.add_values();
    added.set_offset(value.offset);
    added.set_bytes(value.bytes);
    added.set_bits(value.bits);
  }
  for (const LaunchFacts::Pointer& pointer : facts.pointers) {
    worker::LaunchFacts::Pointer& added = *message.add_pointers();
    added.set_offset(pointer.offset);
    added.set_alignment(pointer.alignment);
    added.set_buffer(pointer.buffer);
  }
  if (facts.block) *message.mutable_block() = ToProto(*facts.block);
  if (facts.grid) *message.mutable_grid() = ToProto(*facts.grid);
  message.set_whole(facts.whole);
  return message;
}

absl::StatusOr<LaunchFacts> FromProto(const worker::LaunchFacts& message, std::uint32_t argument_bytes) {
  const auto fits = [&](std::uint64_t offset, std::uint32_t bytes) {
    return std::has_single_bit(bytes) && bytes <= sizeof(std::uint64_t) && offset + bytes <= argument_bytes;
  };
  LaunchFacts facts{.whole = message.whole()};
  for (const worker::LaunchFacts::Value& value : message.values()) {
    if (!fits(value.offset(), value.bytes())) return InvalidArgument("a value lies outside the arguments");
    facts.values.push_back({value.offset(), value.bytes(), value.bits()});
  }
  for (const worker::LaunchFacts::Pointer& pointer : message.pointers()) {
    if (!fits(pointer.offset(), sizeof(std::uint64_t))) return InvalidArgument("a pointer lies outside the arguments");
    if (!std::has_single_bit(pointer.alignment())) return InvalidArgument("an alignment is no power of two");
    facts.pointers.push_back({pointer.offset(), pointer.alignment(), pointer.buffer()});
  }
  if (message.has_block()) facts.block = FromProto(message.block());
  if (message.has_grid()) facts.grid = FromProto(message.grid());
  return facts;
}

DeviceCode FromProto(const worker::DeviceCode& code) {
  return {.route = code.native() ? Route::kNative : Route::kHub,
          .image = code.image(),
          .constant_data = code.constant_data(),
          .properties = PropertiesFrom(code),
          .static_shared_bytes = code.static_shared_bytes(),
          .reports = code.reports(),
          .prints = code.prints(),
          .report_texts = {code.report_texts().begin(), code.report_texts().end()}};
}

}  // namespace hyb::proto
