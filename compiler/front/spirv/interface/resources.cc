#include "compiler/front/spirv/interface/resources.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "compiler/front/spirv/images/types.h"

namespace hyb::front::spirv {
namespace {

using spirv_cross::SPIRType;

constexpr std::uint32_t kMaxDescriptors = 1024;
constexpr std::uint32_t kImagesOfOpenArray = 64;

// A variable that is a block, an image or a sampler, or an array of those.
struct Block {
  Id variable = 0;
  Binding binding;
  std::uint32_t array_length = 0;  // 0 for a single block.
  Type type;
  std::vector<std::string> names;
  bool used = false;
  bool read_only = false;
  bool is_image = false;    // `type` is then the parameter's own.
  bool open_ended = false;  // An array of images with no length, of which any may be left out.
};

using Group = std::vector<Block>;  // The views of one buffer, or of one array of buffers.

// Compilers invent names such as "@data" and "type.RWStructuredBuffer.uint", which no user would think of.
void AddName(std::vector<std::string>& names, llvm::StringRef name) {
  if (name.empty() || name.starts_with("@") || name.contains('.')) return;
  std::string usable = name.ltrim('$').str();
  std::ranges::replace(usable, '@', '_');
  names.push_back(std::move(usable));
}

// Sets the names of `block`. A uniform block round a single struct, the usual HLSL cbuffer, stands for that struct.
void Name(Block& block, const std::string& instance, const std::string& declared, const std::string& first_member) {
  AddName(block.names, instance);
  const Member* only = block.type.members.size() == 1 ? &block.type.members.front() : nullptr;
  const bool wraps = only != nullptr && only->offset == 0 && only->type.kind == Type::Kind::kStruct;
  // A uniform number or vector is given by its own name, as a value.
  const bool table = only != nullptr && only->type.name.ends_with(']');
  if (only != nullptr && (!block.binding.uniform || wraps || table)) AddName(block.names, first_member);
  AddName(block.names, declared);
  if (declared.empty() && only != nullptr && first_member == "@data") block.type.name = only->type.name;
  if (!block.binding.uniform || !wraps) return;
  for (const std::string& outer : {instance, declared}) {
    if (!outer.empty()) block.names.push_back(fmt::format("{}.{}", outer, only->name));
  }
  block.type = Type(only->type);
}

absl::StatusOr<Block> ReadBlock(Reflection& reflection, const Usage& usage, Id variable) {
  const SPIRType& type = reflection.get_type(reflection.get_type_from_variable(variable).parent_type);
  const bool uniform = reflection.get_storage_class(variable) == spv::StorageClassUniform &&
                       !reflection.has_decoration(type.self, spv::DecorationBufferBlock);
  Block block{.variable = variable,
              .binding = {.set = reflection.get_decoration(variable, spv::DecorationDescriptorSet),
                          .binding = reflection.get_decoration(variable, spv::DecorationBinding),
                          .uniform = uniform},
              .array_length = type.array.empty() ? 0 : reflection.LengthOf(type),
              .type = reflection.DescribeBlock(type.self),
              .used = usage.Uses(variable),
              .read_only = uniform || reflection.get_buffer_block_flags(variable).get(spv::DecorationNonWritable)};
  if (!type.array.empty() && block.used && (block.array_length == 0 || block.array_length > kMaxDescriptors)) {
    return Unimplemented("{}: error: the array of buffers '{}' needs a fixed length of at most {}",
                         usage.LocationOf(variable), reflection.get_name(variable), kMaxDescriptors);
  }
  block.array_length = std::min(block.array_length, kMaxDescriptors);
  Name(block, reflection.get_name(variable), reflection.get_name(type.self), reflection.get_member_name(type.self, 0));
  return block;
}

absl::StatusOr<Block> ReadImage(const Binary& binary, Reflection& reflection, const Usage& usage, Id variable) {
  const Instruction& whole = *binary.Find((*binary.Find(binary.Find(variable)->type))[1]);
  const bool open_ended = whole.opcode == spv::OpTypeRuntimeArray;
  const bool array = open_ended || whole.opcode == spv::OpTypeArray;
  HYB_ASSIGN_OR_RETURN(const image::Resource resource, images::ResourceOf(binary, array ? whole[0] : whole.result));
  Block block{.variable = variable,
              .binding = {.set = reflection.get_decoration(variable, spv::DecorationDescriptorSet),
                          .binding = reflection.get_decoration(variable, spv::DecorationBinding)},
              .array_length = open_ended ? kImagesOfOpenArray
                              : array    ? reflection.LengthOf(reflection.get_type(whole.result))
                                         : 0,
              .type = image::TypeOf(resource),
              .used = usage.Uses(variable),
              .read_only = resource.use != image::Resource::Use::kStorage ||
                           reflection.has_decoration(variable, spv::DecorationNonWritable),
              .is_image = true,
              .open_ended = open_ended};
  if (block.array_length > kMaxDescriptors) return Unimplemented("an array of more than {} images", kMaxDescriptors);
  // A large table that the entry point does not use would only fill the argument block.
  if (!block.used && (open_ended || block.array_length > kImagesOfOpenArray)) return Unimplemented("not used");
  AddName(block.names, reflection.get_name(variable));
  return block;
}

absl::StatusOr<std::vector<Group>> ReadGroups(const Binary& binary, Reflection& reflection, const Usage& usage,
                                              Sharing sharing) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool, Id>, Group> groups;
  std::map<std::string, Id> first_of_name;
  for (const Instruction& instruction : binary.instructions) {
    if (instruction.opcode != spv::OpVariable) continue;
    const Id id = instruction.result;
    if (instruction[0] == spv::StorageClassUniformConstant) {
      const absl::StatusOr<Block> image = ReadImage(binary, reflection, usage, id);
      if (image.ok()) groups[{image->binding.set, image->binding.binding, false, id}].push_back(*image);
      if (image.ok() || !usage.Uses(id)) continue;
      return Unimplemented("{}: error: '{}' is {}, which is not supported", usage.LocationOf(id),
                           reflection.get_name(id).empty() ? fmt::format("%{}", id) : reflection.get_name(id),
                           Message(image.status()));
    }
    if (instruction[0] != spv::StorageClassUniform && instruction[0] != spv::StorageClassStorageBuffer) continue;
    HYB_ASSIGN_OR_RETURN(Block block, ReadBlock(reflection, usage, id));
    const Binding binding = block.binding;
    // Slang has a variable for each type that a byte-address buffer is accessed as, all of one name.
    const std::string& name = reflection.get_name(id);
    const Id owner = name.empty() ? id : first_of_name.try_emplace(name, id).first->second;
    groups[{binding.set, binding.binding, binding.uniform, sharing == Sharing::kCollision ? owner : 0}].push_back(
        std::move(block));
  }
  std::vector<Group> result;
  for (auto& [key, group] : groups) {
    if (sharing == Sharing::kUsedAliases && std::ranges::any_of(group, &Block::used)) {
      std::erase_if(group, [](const Block& block) { return !block.used; });
    }
    result.push_back(std::move(group));
  }
  return result;
}

// Moves each group whose binding an earlier one has to the lowest free binding of its set.
void Separate(std::vector<Group>& groups, Binary& binary) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> taken;
  std::vector<Group*> colliding;
  for (Group& group : groups) {
    if (!taken.emplace(group.front().binding.set, group.front().binding.binding).second) colliding.push_back(&group);
  }
  std::map<Id, std::uint32_t> moved;
  for (Group* group : colliding) {
    std::uint32_t free = 0;
    while (!taken.emplace(group->front().binding.set, free).second) ++free;
    for (Block& block : *group) moved[block.variable] = block.binding.binding = free;
  }
  for (Instruction& instruction : binary.instructions) {
    if (instruction.opcode == spv::OpDecorate && instruction[1] == spv::DecorationBinding &&
        moved.contains(instruction[0])) {
      instruction.operands.back() = moved[instruction[0]];
    }
  }
}

// A type that takes the data of any view. The first view's last member stays last, as it gives the element count.
Type CommonType(const Group& group, Sharing sharing) {
  const Block& first = group.front();
  if (sharing == Sharing::kCollision) {
    // A byte-address buffer is made of words.
    const auto words =
        std::ranges::find_if(group, [](const Block& it) { return ElementsOf(it.type).type->name == "uint"; });
    return words != group.end() ? words->type : first.type;
  }
  const auto alike = [&](const Block& block) { return SoleScalar(block.type) == SoleScalar(first.type); };
  if (group.size() == 1 || (!first.binding.uniform && std::ranges::all_of(group, alike))) return first.type;
  Type common{.kind = Type::Kind::kUnion, .name = first.type.name};
  for (const Block& block : llvm::reverse(group)) {
    common.size = std::max(common.size, block.type.size);
    llvm::append_range(common.members, block.type.members);
  }
  return common;
}

void AddParameters(const Group& group, Sharing sharing, std::vector<Parameter>& parameters) {
  Binding binding = group.front().binding;
  std::vector<std::string> names;
  for (const Block& block : group) llvm::append_range(names, block.names);
  names.push_back(binding.set == 0 ? fmt::format("binding{}", binding.binding)
                                   : fmt::format("set{}_binding{}", binding.set, binding.binding));
  const Block& first = group.front();
  const Type pointee = first.is_image ? Type() : CommonType(group, sharing);
  const Type type = first.is_image
                        ? first.type
                        : Type{.kind = Type::Kind::kPointer, .name = pointee.name, .size = 8, .inner = {pointee}};
  const std::uint32_t length = std::ranges::max_element(group, {}, &Block::array_length)->array_length;
  for (; binding.index < std::max(length, 1U); ++binding.index) {
    Parameter& parameter =
        parameters.emplace_back(Parameter{.type = type,
                                          .read_only = std::ranges::all_of(group, &Block::read_only),
                                          .optional = first.open_ended || std::ranges::none_of(group, &Block::used),
                                          .binding = binding});
    for (const std::string& name : names) {
      parameter.aliases.push_back(length == 0 ? name : fmt::format("{}[{}]", name, binding.index));
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Parameter>> BindResources(Binary& binary, Reflection& reflection, const Usage& usage,
                                                     Sharing sharing) {
  HYB_ASSIGN_OR_RETURN(std::vector<Group> groups, ReadGroups(binary, reflection, usage, sharing));
  Separate(groups, binary);
  std::vector<Parameter> parameters;
  for (const Group& group : groups) {
    AddParameters(group, sharing, parameters);
    if (parameters.size() > kMaxDescriptors)
      return ResourceExhausted("more than {} buffers and images", kMaxDescriptors);
  }
  return parameters;
}

}  // namespace hyb::front::spirv
