#include <llvm/Support/DivisionByConstantInfo.h>

#include "compiler/back/ptx/facts/integers.h"
#include "compiler/back/ptx/facts/passes.h"

namespace hyb::back::ptx::facts {
namespace {

// Writes instructions of one width, each to a register of its own.
class Writer {
 public:
  Writer(unsigned bits, std::size_t& count) : bits_(bits), count_(count) {}

  // `operation` ends with the letter of its type.
  template <typename Right>
  std::string operator()(std::string_view operation, const std::string& left, const Right& right) {
    std::string result = fmt::format("%hyb_part_{}_", count_++);
    text_ += fmt::format(".reg .b{0} {1}; {2}{0} {1}, {3}, {4};\n", bits_, result, operation, left, right);
    return result;
  }

  const std::string& text() const { return text_; }

 private:
  unsigned bits_;
  std::size_t& count_;
  std::string text_;
};

std::string UnsignedQuotient(Writer& write, const std::string& dividend, const llvm::APInt& divisor) {
  if (divisor.isPowerOf2()) return write("shr.u", dividend, divisor.logBase2());
  const auto magic = llvm::UnsignedDivisionByConstantInfo::get(divisor);
  std::string high = write("mul.hi.u", write("shr.u", dividend, magic.PreShift), magic.Magic.getZExtValue());
  if (magic.IsAdd) high = write("add.u", write("shr.u", write("sub.u", dividend, high), 1), high);
  return write("shr.u", high, magic.PostShift);
}

std::string SignedQuotient(Writer& write, const std::string& dividend, const llvm::APInt& divisor) {
  if (divisor.isOne()) return dividend;
  const std::string sign = write("shr.s", dividend, divisor.getBitWidth() - 1);
  if (divisor.isPowerOf2()) {
    const std::string bias = write("and.b", sign, divisor.getZExtValue() - 1);
    return write("shr.s", write("add.s", dividend, bias), divisor.logBase2());
  }
  const auto magic = llvm::SignedDivisionByConstantInfo::get(divisor);
  std::string high = write("mul.hi.s", dividend, magic.Magic.getSExtValue());
  if (magic.Magic.isNegative()) high = write("add.s", high, dividend);
  return write("sub.s", write("shr.s", high, magic.ShiftAmount), sign);
}

void MultiplyInsteadOfDividing(Declaration& function) {
  Body body(function);
  const KnownIntegers known(body);
  std::size_t count = 0;
  for (const Instruction& division : body.instructions()) {
    const unsigned bits = IntegerBits(division.type());
    if (!division.Is({"div", "rem"}) || bits < 32 || division.operands.size() != 3) continue;
    const std::optional<llvm::APInt> divisor = known.Of(division.operands[2], bits);
    if (!divisor || !divisor->isStrictlyPositive()) continue;
    Writer write(bits, count);
    const std::string& dividend = division.operands[1].text;
    std::string result = division.type().starts_with('s') ? SignedQuotient(write, dividend, *divisor)
                                                          : UnsignedQuotient(write, dividend, *divisor);
    if (division.Is({"rem"})) result = write("sub.s", dividend, write("mul.lo.s", result, divisor->getZExtValue()));
    body.Replace(division, fmt::format("{}{} mov.b{} {}, {};", write.text(), division.guard, bits,
                                       division.operands[0].text, result));
  }
  std::move(body).Commit();
}

}  // namespace

void MultiplyInsteadOfDividing(Module& module) {
  for (Declaration& function : module) {
    if (function.is_definition()) MultiplyInsteadOfDividing(function);
  }
}

}  // namespace hyb::back::ptx::facts
