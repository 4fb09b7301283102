#include "compiler/front/spirv/slang/tidy.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <map>
#include <set>
#include <unordered_map>

#include "compiler/front/spirv/images/types.h"
#include "compiler/spirv/expansion.h"

namespace hyb::front::spirv {
namespace {

std::string NameOfStruct(llvm::StringRef name) {
  // A struct has a copy for each layout that it is stored in.
  for (const char* layout : {"_logical", "_default", "_natural", "_std140", "_std430", "_d3d", "_c"}) {
    if (name.consume_back(layout)) break;
  }
  name.consume_front("SLANG_ParameterGroup_");
  if (name == "GlobalParams") return "Global";
  if (name == "EntryPointParams" || name.ends_with("StructuredBuffer")) return "";
  return name.str();
}

std::string NameOfVariable(llvm::StringRef name) {
  if (name == "globalParams" || name == "entryPointParams") return "";
  name.consume_front("entryPointParams.");
  // The two buffers that make an AppendStructuredBuffer or a ConsumeStructuredBuffer.
  if (name.consume_back(".counter")) return name.str() + "_count";
  name.consume_back(".elements");
  std::string usable = name.str();
  std::ranges::replace(usable, '.', '_');
  return usable;
}

void Rename(Instruction& naming, std::size_t at, std::string_view name) {
  naming.operands.resize(at);
  llvm::append_range(naming.operands, ToLiteral(name));
}

void BindLast(Binary& module, Id variable) {
  const auto is_binding = [](const Instruction& it) {
    return it.opcode == spv::OpDecorate && it[1] == spv::DecorationBinding;
  };
  std::uint32_t last = 0;
  for (const Instruction& it : llvm::make_filter_range(module.instructions, is_binding)) last = std::max(last, it[2]);
  for (Instruction& it : llvm::make_filter_range(module.instructions, is_binding)) {
    if (it[0] == variable) it.operands[2] = last + 1;
  }
}

class Repairer {
 public:
  explicit Repairer(Binary& module) : module_(module), editor_(module) {
    for (const Instruction& it : module.instructions) {
      if (it.result != 0) definitions_[it.result] = it;
    }
  }

  void Run() {
    StoreBooleansAsWords();
    ZeroStatics();
    GuessFormatsForAtomics();
    ExpandEach(
        module_, [&](const Instruction& it) { return IsUnboundedShift(it); },
        [&](const Instruction& it) { return MaskCount(it); });
    ExpandEach(
        module_, [&](const Instruction& it) { return IsMisapplied(it); },
        [&](const Instruction& it) { return ForIntegers(it); });
  }

 private:
  using Expansion = hyb::spirv::Expansion;
  using Instructions = hyb::spirv::Instructions;

  // As Slang wrote it.
  const Instruction& Of(Id id) const { return definitions_.at(id); }
  const Instruction& ScalarOf(Id type) const {
    return Of(type).opcode == spv::OpTypeVector ? Of(Of(type)[0]) : Of(type);
  }

  Id Splat(Id type, std::uint32_t number) {
    const Id scalar = hyb::spirv::ScalarOf(module_, type);
    const Id one =
        editor_.Declare(spv::OpConstant, scalar, (*module_.Find(scalar))[0] == 64 ? Words{number, 0} : Words{number});
    return scalar == type ? one : editor_.Declare(spv::OpConstantComposite, type, Words(LanesOf(module_, type), one));
  }

  bool IsUnboundedShift(const Instruction& it) const {
    if (it.opcode < spv::OpShiftRightLogical || it.opcode > spv::OpShiftLeftLogical) return false;
    const Instruction& count = Of(it[1]);
    return count.opcode != spv::OpConstant || count[0] >= ScalarOf(it.type)[0] || count[1] != 0;
  }

  Instructions MaskCount(const Instruction& shift) {
    Expansion code(editor_);
    const Id type = Of(shift[1]).type;
    const Id count = code.Add(spv::OpBitwiseAnd, type, {shift[1], Splat(type, ScalarOf(shift.type)[0] - 1)});
    code.Add(shift.opcode, shift.type, {shift[0], count});
    return code.InPlaceOf(shift);
  }

  bool IsMisapplied(const Instruction& it) const {
    if (it.opcode != spv::OpExtInst || Of(it[0]).StringAt(0) != "GLSL.std.450") return false;
    const Instruction& scalar = ScalarOf(it.type);
    return scalar.opcode == spv::OpTypeInt && (it[1] == GLSLstd450Fma || (it[1] == GLSLstd450SAbs && scalar[1] == 0));
  }

  Instructions ForIntegers(const Instruction& it) {
    Expansion code(editor_);
    if (it[1] == GLSLstd450Fma) {
      code.Add(spv::OpIAdd, it.type, {code.Add(spv::OpIMul, it.type, {it[2], it[3]}), it[4]});
    } else {
      code.Add(spv::OpCopyObject, it.type, {it[2]});
    }
    return code.InPlaceOf(it);
  }

  void ZeroStatics() {
    for (Instruction it : std::exchange(module_.instructions, {})) {
      if (it.opcode == spv::OpVariable && it[0] == spv::StorageClassPrivate && it.operands.size() == 1) {
        it.operands.push_back(editor_.NewId());
        module_.instructions.push_back({spv::OpConstantNull, Of(it.type)[1], it.operands.back()});
      }
      module_.instructions.push_back(std::move(it));
    }
  }

  // Vulkan wants a format for an image that has atomics. Others of its type may have any, so it is marked as a guess.
  void GuessFormatsForAtomics() {
    std::set<Id> types;
    for (const Instruction& it : module_.instructions) {
      if (it.opcode == spv::OpImageTexelPointer) types.insert(Of(Of(it[0]).type)[1]);
    }
    for (Instruction& it : module_.instructions) {
      if (!types.contains(it.result) || it.opcode != spv::OpTypeImage || it[6] != spv::ImageFormatUnknown) continue;
      const Instruction& number = Of(it[0]);
      it.operands[2] = images::kDepthOfGuessedFormat;
      it.operands[6] = number.opcode == spv::OpTypeFloat ? spv::ImageFormatR32f
                       : number[1] != 0                  ? spv::ImageFormatR32i
                                                         : spv::ImageFormatR32ui;
    }
  }

  // Slang does this for the members of a struct, and not for a buffer's own elements.
  void StoreBooleansAsWords() {
    std::map<Id, Id> words;  // By the type of the pointer, or of the array.
    for (const auto& [id, it] : definitions_) {
      const bool points = it.opcode == spv::OpTypePointer && it[0] == spv::StorageClassStorageBuffer;
      if ((!points && it.opcode != spv::OpTypeRuntimeArray) || ScalarOf(it.operands.back()).opcode != spv::OpTypeBool)
        continue;
      const std::uint32_t lanes = LanesOf(module_, it.operands.back());
      words[id] = lanes == 0 ? editor_.Uint() : editor_.Type(spv::OpTypeVector, {editor_.Uint(), lanes});
    }
    if (words.empty()) return;
    Instructions& all = module_.instructions;
    const auto is_number = [](const Instruction& it) {
      return it.opcode >= spv::OpTypeVoid && it.opcode <= spv::OpTypeVector;
    };
    for (auto it = llvm::find_if(all, is_number), front = it; it != all.end(); ++it) {
      if (is_number(*it)) std::rotate(front++, it, it + 1);  // Before their new users.
    }

    std::map<Id, std::pair<Id, Id>> truths;  // One and zero, by the type of the words.
    for (const auto& [holder, type] : words) truths[type] = {Splat(type, 1), Splat(type, 0)};
    for (Instruction it : std::exchange(all, {})) {
      if (words.contains(it.result)) it.operands.back() = words[it.result];
      const bool accesses = (it.opcode == spv::OpLoad || it.opcode == spv::OpStore) && words.contains(Of(it[0]).type);
      if (accesses) {
        const Id type = words[Of(it[0]).type];
        const auto [one, zero] = truths[type];
        const Id word = editor_.NewId();
        if (it.opcode == spv::OpStore) {
          all.push_back({spv::OpSelect, type, word, {std::exchange(it.operands[1], word), one, zero}});
        } else {
          all.push_back({spv::OpLoad, type, word, it.operands});
          it = {spv::OpINotEqual, it.type, it.result, {word, zero}};
        }
      }
      all.push_back(std::move(it));
    }
  }

  Binary& module_;
  hyb::spirv::Editor editor_;
  std::map<Id, Instruction> definitions_;
};

}  // namespace

void RestoreNames(Binary& module) {
  std::unordered_map<Id, spv::Op> kinds;
  for (const Instruction& it : module.instructions) kinds[it.result] = it.opcode;
  for (Instruction& it : module.instructions) {
    if (it.opcode == spv::OpMemberName && it.StringAt(2).starts_with("__member")) Rename(it, 2, "@data");
    if (it.opcode != spv::OpName) continue;
    if (it.StringAt(1) == "globalParams") BindLast(module, it[0]);
    if (kinds[it[0]] == spv::OpTypeStruct) Rename(it, 1, NameOfStruct(it.StringAt(1)));
    if (kinds[it[0]] == spv::OpVariable) Rename(it, 1, NameOfVariable(it.StringAt(1)));
  }
}

void RepairCode(Binary& module) { Repairer(module).Run(); }

}  // namespace hyb::front::spirv
