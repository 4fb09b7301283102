#include "compiler/back/shader/matrices.h"

#include <algorithm>
#include <unordered_map>

#include "base/abi/vulkan_matrices.h"

namespace hyb::back::shader {
namespace {

namespace vulkan = abi::vulkan;

struct Matrix {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t use = 0;
  const Instruction* element = nullptr;

  // An integer's sign is the product's to say.
  std::string Element(bool is_signed) const {
    if (element->opcode == spv::OpTypeInt) return fmt::format("{}{}", is_signed ? 's' : 'u', (*element)[0]);
    if (element->operands.size() == 1) return fmt::format("f{}", (*element)[0]);
    return (*element)[1] == spv::FPEncodingBFloat16KHR ? "bf16" : "f8";
  }
};

class Checker {
 public:
  Checker(const Binary& module, const DeviceInfo& device) : module_(module), device_(device) {
    for (const Instruction& it : module.instructions) definitions_[it.result] = &it;
  }

  absl::Status Check(const Instruction& it) const {
    switch (it.opcode) {
      case spv::OpTypeCooperativeMatrixKHR: return CheckType(it);
      case spv::OpCooperativeMatrixMulAddKHR: return CheckProduct(it);
      case spv::OpSpecConstantOp:
        if (it[0] != spv::OpCooperativeMatrixLengthKHR) break;
        return Unavailable("constants depend on the length of a cooperative matrix");
      default: break;
    }
    return absl::OkStatus();
  }

 private:
  const Instruction& Of(Id id) const { return *definitions_.at(id); }
  Matrix MatrixOf(const Instruction& type) const {
    return {Of(type[2])[0], Of(type[3])[0], Of(type[4])[0], &Of(type[0])};
  }

  absl::Status CheckType(const Instruction& type) const {
    const Matrix it = MatrixOf(type);
    const auto exists = [&](bool is_signed) {
      return device_.feature(vulkan::MatrixFeature(it.use, it.rows, it.columns, it.Element(is_signed))) != 0;
    };
    if (Of(type[1])[0] != spv::ScopeSubgroup || !(exists(true) || exists(false))) {
      return Unavailable("device {} has no cooperative matrix of {} by {} {} for this use", device_.id(), it.rows,
                         it.columns, it.Element((*it.element)[1] != 0));
    }
    if (Volume(BlockOf(module_)) % kWarpSize != 0) return Unavailable("the block is not made of whole subgroups");
    return absl::OkStatus();
  }

  absl::Status CheckProduct(const Instruction& it) const {
    const auto operand = [&](int index) { return MatrixOf(Of(Of(it[index]).type)); };
    const auto has = [&](spv::CooperativeMatrixOperandsMask flag) { return (it[3] & flag) != 0; };
    const vulkan::MatrixProduct product = {
        .rows = operand(0).rows,
        .columns = operand(1).columns,
        .depth = operand(0).columns,
        .a = operand(0).Element(has(spv::CooperativeMatrixOperandsMatrixASignedComponentsKHRMask)),
        .b = operand(1).Element(has(spv::CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask)),
        .c = operand(2).Element(has(spv::CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask)),
        .result = MatrixOf(Of(it.type)).Element(has(spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask)),
        .saturates = has(spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask)};
    if (device_.feature(ProductFeature(product))) return absl::OkStatus();
    return Unavailable("device {} has no {}", device_.id(), ProductFeature(product));
  }

  const Binary& module_;
  const DeviceInfo& device_;
  std::unordered_map<Id, const Instruction*> definitions_;
};

}  // namespace

absl::Status CheckMatrices(const Binary& module, const DeviceInfo& device) {
  if (std::ranges::count(module.instructions, spv::OpTypeCooperativeMatrixKHR, &Instruction::opcode) == 0) {
    return absl::OkStatus();
  }
  const Checker checker(module, device);
  for (const Instruction& it : module.instructions) HYB_RETURN_IF_ERROR(checker.Check(it));
  return absl::OkStatus();
}

}  // namespace hyb::back::shader
