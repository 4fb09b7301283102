// All of a kernel's module but its code: types, constants, variables and the entry point.
#pragma once

#include <llvm/IR/Constants.h>

#include <map>
#include <set>
#include <vector>

#include "compiler/back/spirv/lowering.h"
#include "compiler/back/spirv/print/module_builder.h"

namespace hyb::back::spirv {

// Each thing is declared, with the capabilities that it needs, when it is first asked for.
class Declarations {
 public:
  Declarations(ModuleBuilder& module, const Lowering& lowering) : module_(module), lowering_(lowering) {}

  Id TypeOf(llvm::Type* type);
  Id WordType() { return module_.Type(spv::OpTypeInt, {32, 0}); }
  Id PointerType(spv::StorageClass storage, Id pointee) { return module_.Type(spv::OpTypePointer, {storage, pointee}); }

  // What is undefined becomes zero, so that a thread that only sits through some code cannot go astray in it.
  Id ConstantOf(llvm::Constant* constant);
  Id WordConstant(Word value) { return module_.Constant(spv::OpConstant, WordType(), value); }

  Id ReadOnlyBlock(Id member);  // A struct of one, for global memory.
  Id VariableOf(unsigned array);
  Words PathTo(unsigned array);  // The start of an access chain to one of its elements.
  Id VariableOf(spv::BuiltIn built_in, bool has_axes);
  Id GlslImport();

  // Call last.
  void DeclareEntryPoint(Id function);

 private:
  Id LengthOf(const Array& array);
  Id ArrayWithStride(const Array& array);
  void DeclareSharedBlock();
  Id BlockOf(Id member);
  Id AddVariable(spv::StorageClass storage, Id type);
  void DeclareFloatControls(Id function);

  ModuleBuilder& module_;
  const Lowering& lowering_;
  std::map<unsigned, Id> arrays_;
  std::map<Id, Id> read_only_blocks_;
  std::map<spv::BuiltIn, Id> built_ins_;
  std::set<unsigned> float_widths_;
  Words interface_;
  Id glsl_ = 0;
  Id shared_block_ = 0;
  std::map<unsigned, Word> shared_members_;
};

}  // namespace hyb::back::spirv
