#include "compiler/back/spirv/print/tiles.h"

namespace hyb::back::spirv {
namespace {

using hub::TileOperation;
using Section = ModuleBuilder::Section;

struct Element {
  Id type;
  Word per_word;
};

// mma.sync counts the four words of A downwards first, and the driver across.
Words Across(llvm::ArrayRef<Word> words) { return {words[0], words[2], words[1], words[3]}; }

class TilePrinter {
 public:
  explicit TilePrinter(ModuleBuilder& module) : module_(module), word_(module.Type(spv::OpTypeInt, {32, 0})) {
    module_.Require(spv::CapabilityCooperativeMatrixKHR);
    module_.Require("SPV_KHR_cooperative_matrix");
  }

  Words Product(TileOperation operation, llvm::ArrayRef<Id> operands) {
    const bool is_signed = operation == TileOperation::kProductS8;
    const Element factor = FactorOf(operation);
    const Element sum = {factor.per_word == 2 ? module_.Type(spv::OpTypeFloat, 32)
                                              : module_.Type(spv::OpTypeInt, {32, is_signed ? 1U : 0U}),
                         1};
    const Word depth = 8 * factor.per_word;
    Words right(operands.slice(4, 2));
    Words addend(operands.slice(6));
    // bfloat16 comes only with 16 columns, so the right half is zeros.
    const bool padded = operation == TileOperation::kProductBf16;
    if (padded) {
      const Id zero = module_.Constant(spv::OpConstant, sum.type, 0);
      right.append(2, Constant(0));
      addend = {addend[0], addend[1], zero, zero, addend[2], addend[3], zero, zero};
    }
    const Word columns = padded ? 16 : 8;
    const Id sums = MatrixType(sum, 16, columns, spv::CooperativeMatrixUseMatrixAccumulatorKHR);
    Words given = {Build(MatrixType(factor, 16, depth, spv::CooperativeMatrixUseMatrixAKHR), factor, Across(operands)),
                   Build(MatrixType(factor, depth, columns, spv::CooperativeMatrixUseMatrixBKHR), factor, right),
                   Build(sums, sum, addend)};
    if (is_signed) {
      given.push_back(spv::CooperativeMatrixOperandsMatrixASignedComponentsKHRMask |
                      spv::CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask |
                      spv::CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask |
                      spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask);
    }
    return TakeApart(Add(spv::OpCooperativeMatrixMulAddKHR, sums, given), sum,
                     padded ? Words{0, 1, 4, 5} : Words{0, 1, 2, 3});
  }

  Words Load(TileOperation operation, Id pointer, Id stride, llvm::ArrayRef<Word> access) {
    const Element half = FactorOf(TileOperation::kProductF16);
    const Word layout = operation == TileOperation::kLoadRows ? spv::CooperativeMatrixLayoutRowMajorKHR
                                                              : spv::CooperativeMatrixLayoutColumnMajorKHR;
    Words operands = {pointer, Constant(layout), stride};
    llvm::append_range(operands, access);
    const Id type = MatrixType(half, 16, 16, spv::CooperativeMatrixUseMatrixAKHR);
    return TakeApart(Add(spv::OpCooperativeMatrixLoadKHR, type, operands), half, Across({0, 1, 2, 3}));
  }

 private:
  Id Add(spv::Op op, Id type, llvm::ArrayRef<Word> operands) {
    return module_.AddValue(Section::kCode, op, type, operands);
  }
  Id Constant(Word value) { return module_.Constant(spv::OpConstant, word_, value); }

  Element FactorOf(TileOperation operation) {
    if (operation == TileOperation::kProductF16) {
      module_.Require(spv::CapabilityFloat16);
      return {module_.Type(spv::OpTypeFloat, 16), 2};
    }
    if (operation == TileOperation::kProductBf16) {
      module_.Require(spv::CapabilityBFloat16TypeKHR);
      module_.Require(spv::CapabilityBFloat16CooperativeMatrixKHR);
      module_.Require("SPV_KHR_bfloat16");
      return {module_.Type(spv::OpTypeFloat, {16, spv::FPEncodingBFloat16KHR}), 2};
    }
    module_.Require(spv::CapabilityInt8);
    return {module_.Type(spv::OpTypeInt, {8, operation == TileOperation::kProductS8 ? 1U : 0U}), 4};
  }

  Id MatrixType(const Element& element, Word rows, Word columns, spv::CooperativeMatrixUse use) {
    return module_.Type(spv::OpTypeCooperativeMatrixKHR,
                        {element.type, Constant(spv::ScopeSubgroup), Constant(rows), Constant(columns), Constant(use)});
  }

  Id VectorOf(const Element& element) { return module_.Type(spv::OpTypeVector, {element.type, element.per_word}); }

  // The module's other integers are all unsigned.
  bool NeedsCast(const Element& element) { return element.type == module_.Type(spv::OpTypeInt, {32, 1}); }

  Id Build(Id type, const Element& element, llvm::ArrayRef<Id> registers) {
    Id matrix = module_.Constant(spv::OpUndef, type);
    Word next = 0;
    const auto insert = [&](Id value) { matrix = Add(spv::OpCompositeInsert, type, {value, matrix, next++}); };
    for (const Id value : registers) {
      if (element.per_word == 1) {
        insert(NeedsCast(element) ? Add(spv::OpBitcast, element.type, value) : value);
        continue;
      }
      const Id vector = Add(spv::OpBitcast, VectorOf(element), value);
      for (Word i = 0; i < element.per_word; ++i) insert(Add(spv::OpCompositeExtract, element.type, {vector, i}));
    }
    return matrix;
  }

  Words TakeApart(Id matrix, const Element& element, const Words& words) {
    Words registers;
    for (const Word word : words) {
      Words parts;
      for (Word i = 0; i < element.per_word; ++i) {
        parts.push_back(Add(spv::OpCompositeExtract, element.type, {matrix, word * element.per_word + i}));
      }
      const Id whole = parts.size() == 1 ? parts.front() : Add(spv::OpCompositeConstruct, VectorOf(element), parts);
      registers.push_back(parts.size() > 1 || NeedsCast(element) ? Add(spv::OpBitcast, word_, whole) : whole);
    }
    return registers;
  }

  ModuleBuilder& module_;
  Id word_;
};

}  // namespace

Words PrintTileProduct(ModuleBuilder& module, TileOperation operation, llvm::ArrayRef<Id> operands) {
  return TilePrinter(module).Product(operation, operands);
}

Words PrintTileLoad(ModuleBuilder& module, TileOperation operation, Id pointer, Id stride,
                    llvm::ArrayRef<Word> access) {
  return TilePrinter(module).Load(operation, pointer, stride, access);
}

}  // namespace hyb::back::spirv
