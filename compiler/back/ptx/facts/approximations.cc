#include <llvm/ADT/STLExtras.h>

#include "compiler/back/ptx/facts/passes.h"
#include "compiler/back/ptx/launch_state.h"

namespace hyb::back::ptx::facts {
namespace {

using Names = llvm::StringSet<>;

// The registers that the assembler might find to be constant, on some path or in some iteration.
class Constants {
 public:
  // With no facts it knows no argument and no index, and finds no value in memory that the optimiser has missed.
  Constants(const Body& body, bool with_facts) : body_(body), with_facts_(with_facts) {
    for (std::size_t known = 0;; known = spaces_.size()) {
      names_ = body.Spread([&](const Instruction& one, const Names& names) { return Yields(one, names); });
      for (const Instruction& store : body.instructions()) {
        if (with_facts && store.Is({"st"}) && !store.Has({"param"}) && store.operands.size() > 1 &&
            MayBe(store.operands[1])) {
          spaces_.insert(SpaceOf(store));
        }
      }
      if (spaces_.size() == known) break;
    }
  }

  bool MayBe(const Operand& operand) const { return MayBe(operand, names_); }

 private:
  static llvm::StringRef SpaceOf(const Instruction& access) {
    for (const char* space : {"global", "shared", "local"}) {
      if (access.Has({space})) return space;
    }
    return "";
  }

  static bool MayBe(const Operand& operand, const Names& names) {
    return operand.is_literal() || AnyIn(operand, names);
  }

  bool Loads(const Instruction& load) const {
    if (load.Has({"param"})) {
      const bool from_call = !body_.function().Says(".entry") || load.operands.back().text.starts_with("[retval");
      return from_call || (with_facts_ && !load.is_float());
    }
    if (!with_facts_ || load.Has({"nc", "volatile"})) return false;
    const llvm::StringRef space = SpaceOf(load);
    return space.empty() || space == "local" || spaces_.contains(space) || spaces_.contains("");
  }

  bool Yields(const Instruction& instruction, const Names& names) const {
    const std::span<const Operand> sources = instruction.sources();
    const auto constant = [&](const Operand& source) { return MayBe(source, names); };
    if (instruction.Is({"ld", "ldu"}) && !sources.empty()) return Loads(instruction);
    if (instruction.Is({"shfl"}) && !sources.empty()) return with_facts_ && constant(sources[0]);
    if (instruction.Is({"selp"}) && sources.size() == 3) {
      return llvm::count_if(sources, constant) > 1;
    }
    // A NaN aside, whose result is exact, no one operand decides a float's value. An integer's zero may.
    if (instruction.Is({"add", "sub", "mul", "fma", "mad", "div", "min", "max"}) && instruction.is_float())
      return llvm::all_of(sources, constant);
    if (instruction.Is({"add", "sub"}) && !with_facts_) return llvm::all_of(sources, constant);
    const auto from_facts = [&](const std::string& name) { return with_facts_ && body_.WritersOf(name).empty(); };
    return llvm::all_of(sources, constant) || llvm::any_of(sources, [&](const Operand& source) {
             return AnyIn(source, names) || llvm::any_of(source.names, from_facts);
           });
  }

  const Body& body_;
  bool with_facts_;
  Names spaces_;  // To which a constant may be stored; "" for any.
  Names names_;
};

// The registers that may hold a result of a `source` as it is, once branches are gone and arrays are in registers.
Names CopiesOf(const Body& body, bool (*source)(const Instruction&)) {
  const auto is_private = [](const Instruction& access) { return !access.Has({"global", "shared", "param", "const"}); };
  const auto spread = [&](bool stored) {
    return body.Spread([&](const Instruction& one, const Names& names) {
      const auto is_copy = [&](const Operand& operand) { return AnyIn(operand, names); };
      if (one.Has({"approx", "full"})) return source(one);
      if (one.Is({"ld"})) return stored && is_private(one);
      if (one.Is({"min", "max"}) && one.is_float()) return llvm::all_of(one.sources(), is_copy);
      return (!one.is_float() || one.Is({"mov", "neg", "abs", "selp"})) && llvm::any_of(one.sources(), is_copy);
    });
  };
  const Names direct = spread(/*stored=*/false);
  return spread(llvm::any_of(body.instructions(), [&](const Instruction& one) {
    return one.Is({"st"}) && is_private(one) && one.operands.size() > 1 && AnyIn(one.operands[1], direct);
  }));
}

bool EndsWithProduct(const Instruction& approximation) {
  return approximation.Is({"div"}) || (approximation.Is({"rcp", "rsqrt"}) && !approximation.Has({"ftz"}));
}

// The assembler may take x for 1 / (1 / x), and 2^-x for 1 / 2^x, as the branches and the other uses allow.
bool HasCheapInverse(const Instruction& approximation) {
  return approximation.Is({"rcp", "ex2"}) && approximation.type() == "f32";
}

class Hider {
 public:
  explicit Hider(Declaration& function)
      : body_(function),
        general_(body_, /*with_facts=*/false),
        special_(body_, /*with_facts=*/true),
        literals_(body_.Spread([&](const Instruction& one, const Names& names) { return IsLiteral(one, names); })),
        quotients_(CopiesOf(body_, EndsWithProduct)),
        invertibles_(CopiesOf(body_, HasCheapInverse)) {}

  absl::Status Run() && {
    for (const Instruction& instruction : body_.instructions()) {
      const std::size_t last = instruction.operands.size() - 1;
      // Those for doubles are always left to the device.
      if (instruction.Has({"approx", "full"}) && instruction.type() != "f64" && !instruction.sources().empty()) {
        const Operand& divisor = instruction.operands[last];
        if (instruction.Is({"div", "rcp"}) && AnyIn(divisor, invertibles_))
          return FailedPrecondition("the assembler may cancel {} against what it inverts", instruction.opcode());
        const bool by_literal = instruction.Is({"div"}) && IsLiteral(divisor);
        if (by_literal && AnyIn(instruction.operands[1], quotients_)) HYB_RETURN_IF_ERROR(CheckScale(divisor));
        HYB_RETURN_IF_ERROR(Hide(instruction, by_literal ? 1 : last));
      } else if (instruction.Is({"mul"}) && instruction.type() == "f32" && last == 2) {
        HYB_RETURN_IF_ERROR(HideFactor(instruction));
      }
    }
    std::move(body_).Commit();
    return absl::OkStatus();
  }

 private:
  // Its result is the same constant in every variant.
  bool IsLiteral(const Instruction& instruction, const Names& names) const {
    return instruction.Is({"mov", "neg", "abs", "cvt", "add", "sub", "mul", "fma", "div", "rcp", "sqrt", "rsqrt", "lg2",
                           "ex2", "sin", "cos"}) &&
           body_.DefinitionOf(instruction.operands[0]) != nullptr &&
           llvm::all_of(instruction.sources(),
                        [&](const Operand& source) { return source.is_literal() || names.contains(source.text); });
  }
  bool IsLiteral(const Operand& operand) const { return operand.is_literal() || literals_.contains(operand.text); }

  // A power of two would become part of the product with which a quotient ends, and save it a rounding.
  absl::Status HideFactor(const Instruction& product) {
    const bool left = AnyIn(product.operands[1], quotients_);
    const bool right = AnyIn(product.operands[2], quotients_);
    if (!left && !right) return absl::OkStatus();
    const std::size_t other = left && (!right || special_.MayBe(product.operands[2])) ? 2 : 1;
    return IsLiteral(product.operands[other]) ? CheckScale(product.operands[other]) : Hide(product, other);
  }

  static absl::Status CheckScale(const Operand& literal) {
    constexpr std::uint64_t kFraction = 0x7fffff;
    if ((LiteralOf(literal).value_or(0) & kFraction) != 0) return absl::OkStatus();
    return FailedPrecondition("an approximate quotient may be scaled before it is rounded");
  }

  absl::Status Hide(const Instruction& instruction, std::size_t index) {
    const Operand& operand = instruction.operands[index];
    if (IsLiteral(operand) || !special_.MayBe(operand)) return absl::OkStatus();
    if (general_.MayBe(operand) || instruction.type().ends_with("16"))
      return FailedPrecondition("the assembler may work out {} itself", instruction.opcode());
    Instruction hidden = instruction;
    hidden.operands[index].text = "%hyb_hidden";
    body_.Replace(instruction, fmt::format("{{ .reg .b32 %hyb_hidden; xor.b32 %hyb_hidden, {}, {}; {} }}", operand.text,
                                           kZeroRegister, hidden.Text()));
    return absl::OkStatus();
  }

  Body body_;
  Constants general_;
  Constants special_;
  Names literals_;
  Names quotients_;
  Names invertibles_;
};

}  // namespace

absl::Status HideConstantsFromApproximations(Module& module) {
  for (Declaration& function : module) {
    if (function.is_definition()) HYB_RETURN_IF_ERROR(Hider(function).Run());
  }
  return absl::OkStatus();
}

}  // namespace hyb::back::ptx::facts
