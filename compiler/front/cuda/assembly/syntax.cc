#include "compiler/front/cuda/assembly/syntax.h"

#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <optional>

#include "compiler/ptx/tokens.h"

namespace hyb::front::cuda::assembly {
namespace {

using Kind = Operand::Kind;
using Word = std::uint64_t;

constexpr Word kMostRegisters = 4096;  // In one `r<n>`.
constexpr int kMostNesting = 64;

struct Operator {
  std::string_view text;
  int precedence;
  Word (*apply)(Word, Word);
};

// Those whose result does not depend on whether a number is signed.
constexpr Operator kOperators[] = {
    {"|", 1, [](Word a, Word b) { return a | b; }}, {"^", 2, [](Word a, Word b) { return a ^ b; }},
    {"&", 3, [](Word a, Word b) { return a & b; }}, {"<", 4, [](Word a, Word b) { return b < 64 ? a << b : 0; }},
    {"+", 5, [](Word a, Word b) { return a + b; }}, {"-", 5, [](Word a, Word b) { return a - b; }},
    {"*", 6, [](Word a, Word b) { return a * b; }},
};

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(ptx::Tokenize(text)) {}

  absl::StatusOr<std::vector<Statement>> Run() {
    std::vector<Statement> statements;
    int depth = 0;
    while (next_ < tokens_.size() && depth >= 0) {
      if (Take(";")) continue;
      const std::string first = Peek().str();
      statements.push_back(ParseStatement());
      if (failed_)
        return Unimplemented("this form of the PTX '{}'",
                             statements.back().name.empty() ? first : statements.back().name);
      depth += (first == "{") - (first == "}");
    }
    if (depth != 0) return Unimplemented("a PTX scope that spans several asm statements");
    return statements;
  }

 private:
  llvm::StringRef Peek() const { return next_ < tokens_.size() ? llvm::StringRef(tokens_[next_].text) : ""; }

  std::string Next() {
    failed_ |= next_ == tokens_.size();
    return failed_ ? "" : tokens_[next_++].text;
  }

  bool Take(llvm::StringRef text) {
    if (failed_ || Peek() != text) return false;
    ++next_;
    return true;
  }

  void Expect(llvm::StringRef text) { failed_ = !Take(text); }

  bool AtName() const { return !Peek().empty() && ptx::IsNameCharacter(Peek()[0]) && !llvm::isDigit(Peek()[0]); }

  Operand ParseName() {
    const bool negated = Take("!");
    failed_ |= !AtName();
    return {.name = Next(), .negated = negated};
  }

  Operand ParseLiteral() {
    std::string token = Next();
    llvm::StringRef text = token;
    Operand number{.kind = Kind::kInteger};
    if (text.consume_front_insensitive("0f"))
      number.kind = Kind::kFloat;
    else if (text.consume_front_insensitive("0d"))
      number.kind = Kind::kDouble;
    if (number.kind != Kind::kInteger) {
      failed_ |= text.size() != (number.kind == Kind::kFloat ? 8 : 16) || text.getAsInteger(16, number.bits);
    } else if (text.rtrim("uU").getAsInteger(0, number.bits)) {
      if (text.ends_with_insensitive("e")) {  // The exponent's sign and digits are tokens of their own.
        token += Next();
        token += Next();
      }
      double real = 0;
      failed_ |= llvm::StringRef(token).getAsDouble(real);
      number = {.kind = Kind::kDouble, .bits = std::bit_cast<Word>(real)};
    }
    return number;
  }

  Operand ParseFactor(int depth) {
    failed_ |= depth > kMostNesting;
    if (Take("(")) {
      Operand inner = ParseNumber(0, depth + 1);
      Expect(")");
      return inner;
    }
    const bool minus = Take("-");
    if (!minus && !Take("~")) return ParseLiteral();
    Operand number = ParseFactor(depth + 1);
    if (number.kind == Kind::kInteger) {
      number.bits = minus ? -number.bits : ~number.bits;
    } else {
      failed_ |= !minus;
      number.bits ^= Word{1} << (number.kind == Kind::kFloat ? 31 : 63);
    }
    return number;
  }

  Operand ParseNumber(int above = 0, int depth = 0) {
    Operand left = ParseFactor(depth);
    while (!failed_) {
      const Operator* found = std::ranges::find(kOperators, std::string_view(Peek()), &Operator::text);
      if (found == std::end(kOperators) || found->precedence <= above) break;
      if (Next() == "<") Expect("<");
      const Operand right = ParseNumber(found->precedence, depth + 1);
      failed_ |= left.kind != Kind::kInteger || right.kind != Kind::kInteger;
      left.bits = found->apply(left.bits, right.bits);
    }
    return left;
  }

  Operand ParseScalar() {
    if (AtName() || Peek() == "!") return ParseName();
    const std::size_t start = next_;
    if (Take("-") && AtName()) return {.name = Next(), .minus = true};
    next_ = start;
    return ParseNumber();
  }

  Operand ParseOperand() {
    Operand operand;
    if (Take("{")) {
      operand.kind = Kind::kVector;
      do operand.parts.push_back(ParseScalar());
      while (Take(","));
      Expect("}");
    } else if (Take("[")) {
      operand.kind = Kind::kAddress;
      do operand.parts.push_back(ParseScalar());
      while (Take("+") || (!failed_ && Peek() == "-"));
      Expect("]");
    } else {
      operand = ParseScalar();
      if (Take("|")) return {.kind = Kind::kPair, .parts = {operand, ParseName()}};
    }
    return operand;
  }

  void ParseRegisters(Statement& statement) {
    statement.kind = Statement::Kind::kRegisters;
    do {
      const Operand first = ParseName();
      if (!Take("<")) {
        statement.operands.push_back(first);
        continue;
      }
      const Word count = ParseLiteral().bits;
      Expect(">");
      failed_ |= count > kMostRegisters;
      for (Word i = 0; i < count && !failed_; ++i)
        statement.operands.push_back({.name = first.name + std::to_string(i)});
    } while (Take(","));
  }

  Statement ParseStatement() {
    if (Take("{")) return {.kind = Statement::Kind::kOpen};
    if (Take("}")) return {.kind = Statement::Kind::kClose};
    Statement statement;
    if (Take("@")) statement.guard = ParseName();
    statement.name = ParseName().name;
    if (statement.guard.name.empty() && Take(":")) return {.kind = Statement::Kind::kLabel, .name = statement.name};
    while (!failed_ && Peek().starts_with(".")) statement.name += Next();
    if (statement.name.starts_with(".reg.")) {
      ParseRegisters(statement);
    } else if (statement.name == ".pragma") {
      Next();
    } else if (Peek() != ";") {
      do statement.operands.push_back(ParseOperand());
      while (Take(","));
    }
    Expect(";");
    return statement;
  }

  ptx::Tokens tokens_;
  std::size_t next_ = 0;
  bool failed_ = false;
};

}  // namespace

absl::StatusOr<std::vector<Statement>> Parse(std::string_view text) { return Parser(text).Run(); }

}  // namespace hyb::front::cuda::assembly
