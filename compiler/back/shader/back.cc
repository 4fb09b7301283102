#include "compiler/back/shader/back.h"

#include <spirv-tools/optimizer.hpp>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "base/abi/block_memory.h"
#include "base/abi/vulkan.h"
#include "base/abi/vulkan_matrices.h"
#include "base/abi/vulkan_shader.h"
#include "compiler/back/shader/bounds.h"
#include "compiler/back/shader/capabilities.h"
#include "compiler/back/shader/descriptors.h"
#include "compiler/back/shader/loop_exits.h"
#include "compiler/back/shader/loop_limit.h"
#include "compiler/back/shader/matrices.h"
#include "compiler/back/shader/matrix_bounds.h"
#include "compiler/back/shader/shared_memory.h"
#include "compiler/back/shader/slices.h"
#include "compiler/back/shader/subgroups.h"
#include "compiler/spirv/workarounds.h"

namespace hyb::back::shader {
namespace {

namespace fault = abi::vulkan::fault;

// The hub has no such gaps.
absl::Status CheckDriverSuits(const Binary& module, const DeviceInfo& device) {
  if (!device.feature(abi::vulkan::kRobustBuffers)) {
    return Unavailable("the driver of device {} does not guard the ends of buffers", device.id());
  }
  const auto is_image = [](const Instruction& it) {
    return it.opcode == spv::OpVariable && it[0] == spv::StorageClassUniformConstant;
  };
  // Specialisation has removed those that are not used.
  if (std::ranges::any_of(module.instructions, is_image)) return Unavailable("a shader with images is translated");
  if (const std::uint64_t most = device.feature(abi::block_memory::kDriverPrivateBytes);
      most != 0 && LargestPrivateBytes(module) > most) {
    return Unavailable("the shader has more private memory than the driver of device {}", device.id());
  }
  const auto has_odd_exponent = [&](const Instruction& it) {
    return it.opcode == spv::OpExtInst && it[1] == GLSLstd450Ldexp &&
           module.Find(it[0])->StringAt(0) == "GLSL.std.450" &&
           (*module.Find(ScalarOf(module, module.Find(it[3])->type)))[0] != 32;
  };
  if (std::ranges::none_of(module.instructions, has_odd_exponent)) return absl::OkStatus();
  return Unavailable("drivers take only 32 bits for the exponent of ldexp");
}

// The new entry point sets a variable to zero in a way that the driver cannot follow, once that is asked for.
spirv::OpaqueZero ZeroFromGrid(Editor& editor, const Slice& slice) {
  return [&editor, &slice, hidden = Id{0}](Expansion& code) mutable {
    if (hidden == 0) {
      hidden = editor.Variable(spv::StorageClassPrivate, editor.Uint());
      const Id width = editor.Emit(spv::OpCompositeExtract, editor.Uint(), {slice.grid, 0});  // Less than 2^31.
      editor.Emit(spv::OpStore, 0,
                  {hidden, editor.Emit(spv::OpShiftRightLogical, editor.Uint(), {width, editor.Constant(31)})});
    }
    return code.Add(spv::OpLoad, editor.Uint(), {hidden});
  };
}

// Lanes that steer loops would also steer the number of barriers that their subgroup meets.
void CallInRealLanes(Editor& editor) {
  const Id width = editor.Constant(BlockOf(editor.module())[0]);
  const Id x =
      editor.Emit(spv::OpCompositeExtract, editor.Uint(), {editor.LoadBuiltIn(spv::BuiltInLocalInvocationId), 0});
  editor.If(editor.Emit(spv::OpULessThan, editor.Bool(), {x, width}), [&] { editor.CallShader(); });
}

}  // namespace

absl::StatusOr<DeviceCode> Generate(const std::vector<std::uint32_t>& shader, const Signature& signature,
                                    const DeviceInfo& device) {
  // Notes for reflection and debuggers would need extensions of their own.
  HYB_ASSIGN_OR_RETURN(const Words stripped, spirv::Transform(shader, [](spvtools::Optimizer& optimizer) {
                         optimizer.RegisterPass(spvtools::CreateStripNonSemanticInfoPass());
                       }));
  HYB_ASSIGN_OR_RETURN(Binary module, spirv::Parse(stripped));
  HYB_RETURN_IF_ERROR(CheckDriverSuits(module, device));
  HYB_RETURN_IF_ERROR(RestrictCapabilities(module, device));
  HYB_RETURN_IF_ERROR(CheckMatrices(module, device));
  // Mesa refuses a logical copy between structs whose names differ.
  if (std::ranges::count(module.instructions, spv::OpCopyLogical, &Instruction::opcode) > 0) {
    std::erase_if(module.instructions,
                  [](const Instruction& it) { return it.opcode == spv::OpName || it.opcode == spv::OpMemberName; });
  }

  Editor editor(module);
  if (!device.feature(abi::vulkan::kRobustMatrices)) HYB_RETURN_IF_ERROR(GuardMatrices(editor));
  DeviceCode code{.route = Route::kNative, .properties = VulkanProperties()};
  HYB_ASSIGN_OR_RETURN(code.static_shared_bytes, SharedBytes(module));
  HYB_ASSIGN_OR_RETURN(const Shape block, ArrangeSubgroups(module, device, code));
  const std::int64_t round_limit = device.feature(fault::kLoopRoundLimit);
  code.reports =
      round_limit != 0 && std::ranges::count(module.instructions, spv::OpLoopMerge, &Instruction::opcode) > 0;
  HYB_RETURN_IF_ERROR(RenumberDescriptors(module, signature, device, code.reports));

  GuardRereads(editor);
  ClampBufferIndices(editor);
  HYB_ASSIGN_OR_RETURN(const Slice slice, OffsetBuiltIns(editor, block));
  WorkAroundFaults(editor, device, ZeroFromGrid(editor, slice));
  if (device.feature(fault::kOverwritesLoopResults)) HYB_RETURN_IF_ERROR(AddEarlyExits(editor, slice));
  if (device.feature(fault::kPaddingSteersLoops) &&
      BlockOf(module)[0] % device.feature(abi::vulkan::kUsualSubgroupSize) != 0) {
    CallInRealLanes(editor);
  } else {
    editor.CallShader();
  }
  if (code.reports) {
    ReportExhaustedLoops(editor, slice);
    code.report_texts.push_back(fmt::format(
        "the shader passed the limit of {} loop rounds in all, after which the driver of device {} ends loops early",
        round_limit, device.id()));
  }
  editor.Finish();

  const Words words = spirv::Serialize(module);
  if (const absl::Status valid = spirv::Validate(words); !valid.ok()) {
    return Internal("the rewritten shader is broken: {}", Message(valid));
  }
  code.image.assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0]));
  return code;
}

}  // namespace hyb::back::shader
