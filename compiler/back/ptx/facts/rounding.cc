// The assembler may fuse a product that names no rounding into a sum that names none, and whether it does depends on
// branches and unrolling. It may also fold a factor of 2, 4 or 8, or their inverse, into such a product.
#include <llvm/ADT/STLExtras.h>

#include <set>

#include "compiler/back/ptx/facts/passes.h"

namespace hyb::back::ptx::facts {
namespace {

bool IsLoose(const Instruction& instruction) {
  return instruction.Is({"mul", "add", "sub"}) && instruction.is_float() && instruction.operands.size() == 3 &&
         !instruction.Has({"rn", "rz", "rm", "rp"});
}

bool IsLooseSum(const Instruction& instruction) { return IsLoose(instruction) && !instruction.Is({"mul"}); }

bool IsCopy(const Body& body, const Instruction& instruction) {
  return instruction.Is({"mov", "neg"}) && instruction.operands.size() == 2 && instruction.operands[1].is_name() &&
         body.DefinitionOf(instruction.operands[0]) == &instruction;
}

// What reads the result of `definition`, or a copy of it, or its negative.
std::vector<const Instruction*> UsersOf(const Body& body, const Instruction& definition) {
  std::vector<const Instruction*> users;
  for (std::vector<const Instruction*> work = {&definition}; !work.empty();) {
    const Body::Instructions readers = body.ReadersOf(work.back()->operands[0].text);
    work.pop_back();
    for (const Instruction* reader : readers) (IsCopy(body, *reader) ? work : users).push_back(reader);
  }
  return users;
}

// The assembler makes a product of this quotient, and fuses that.
bool SplitQuotients(Declaration& function) {
  Body body(function);
  for (const auto& [index, division] : llvm::enumerate(body.instructions())) {
    if (division.opcode() != "div.approx.ftz.f32" || division.operands.size() != 3 ||
        body.DefinitionOf(division.operands[0]) == nullptr ||
        llvm::none_of(UsersOf(body, division), [](const Instruction* user) { return IsLooseSum(*user); })) {
      continue;
    }
    body.Replace(division, fmt::format(".reg .f32 {0}; rcp.approx.ftz.f32 {0}, {3}; mul.ftz.f32 {1}, {2}, {0};",
                                       fmt::format("%hyb_inverse_{}_", index), division.operands[0].text,
                                       division.operands[1].text, division.operands[2].text));
  }
  return std::move(body).Commit();
}

std::string Rounded(Instruction instruction) {
  instruction.parts.insert(instruction.parts.begin() + 1, "rn");
  return instruction.Text();
}

class Pinner {
 public:
  explicit Pinner(Declaration& function) : body_(function) {}

  bool Run() && {
    for (const Instruction& instruction : body_.instructions()) {
      if (!IsLoose(instruction)) continue;
      if (instruction.Is({"mul"})) {
        body_.Replace(instruction, Rounded(WithoutMagnitudes(instruction)));
      } else if (!Fuse(instruction)) {
        body_.Replace(instruction, Rounded(instruction));
      }
    }
    return std::move(body_).Commit();
  }

 private:
  struct Product {
    const Instruction* instruction = nullptr;
    bool negated = false;
    std::size_t users = 0;
  };

  // The assembler squares x for |x|, but not once the rounding is named.
  Instruction WithoutMagnitudes(Instruction product) const {
    const Instruction* magnitude = body_.DefinitionOf(product.operands[1]);
    if (magnitude != nullptr && magnitude->Is({"abs"}) && product.operands[1].text == product.operands[2].text)
      product.operands[1] = product.operands[2] = magnitude->operands.back();
    return product;
  }

  // It fuses a product only if that leaves no use for it, and never across a branch.
  Product ProductIn(const Operand& operand) {
    Product product{body_.DefinitionOf(operand)};
    while (product.instruction != nullptr && IsCopy(body_, *product.instruction)) {
      const Instruction* source = body_.DefinitionOf(product.instruction->operands[1]);
      product.negated ^= product.instruction->Is({"neg"});
      product.instruction = source != nullptr && source->begin < product.instruction->begin ? source : nullptr;
    }
    const Instruction* multiplication = product.instruction;
    if (multiplication == nullptr || !IsLoose(*multiplication) || !multiplication->Is({"mul"}) ||
        multiplication->Has({"sat"}) || kept_.contains(multiplication)) {
      return {};
    }
    const std::vector<const Instruction*> users = UsersOf(body_, *multiplication);
    product.users = users.size();
    const bool fusible = llvm::all_of(users, [&](const Instruction* user) {
      return IsLooseSum(*user) && user->block == multiplication->block && user->type() == multiplication->type() &&
             user->Has({"ftz"}) == multiplication->Has({"ftz"}) && user->operands[1].text != user->operands[2].text;
    });
    return fusible ? product : Product();
  }

  bool Fuse(const Instruction& sum) {
    const Product left = ProductIn(sum.operands[1]);
    const Product right = ProductIn(sum.operands[2]);
    const bool takes_right = left.instruction == nullptr || (right.instruction != nullptr && right.users < left.users);
    const Product& product = takes_right ? right : left;
    if (product.instruction == nullptr) return false;
    kept_.insert((takes_right ? left : right).instruction);

    Instruction fused = sum;
    fused.parts.front() = "fma.rn";
    const Instruction factors = WithoutMagnitudes(*product.instruction);
    fused.operands = {sum.operands[0], factors.operands[1], factors.operands[2], sum.operands[takes_right ? 1 : 2]};
    std::string before;
    const auto negate = [&](std::size_t index) {
      const bool wide = sum.type() == "f64" || sum.type() == "f32x2";
      const int bits = wide ? 64 : sum.type().ends_with("16") ? 16 : 32;
      before += fmt::format(".reg .b{0} %hyb_minus_{1}; neg{2}.{3} %hyb_minus_{1}, {4}; ", bits, index,
                            sum.Has({"ftz"}) ? ".ftz" : "", sum.type(), fused.operands[index].text);
      fused.operands[index].text = fmt::format("%hyb_minus_{}", index);
    };
    if (product.negated != (sum.Is({"sub"}) && takes_right)) negate(1);
    if (sum.Is({"sub"}) && !takes_right) negate(3);
    body_.Replace(sum, fmt::format("{{ {}{} }}", before, fused.Text()));
    return true;
  }

  Body body_;
  std::set<const Instruction*> kept_;  // Products that some sum takes rounded.
};

}  // namespace

bool CanPinRounding(Module& module) {
  const auto multiplies_pairs = [](const Instruction& one) { return one.Is({"mul"}) && one.type() == "f32x2"; };
  return llvm::none_of(module, [&](Declaration& function) {
    return function.is_definition() && llvm::any_of(Body(function).instructions(), multiplies_pairs);
  });
}

bool PinRounding(Module& module) {
  bool changed = false;
  for (Declaration& function : module) {
    if (!function.is_definition()) continue;
    changed |= SplitQuotients(function);
    changed |= Pinner(function).Run();
  }
  return changed;
}

}  // namespace hyb::back::ptx::facts
