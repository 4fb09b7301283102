// A record names its text by number, but NVRTC's code passes addresses. So tables go from the one to the other.
#include "compiler/back/ptx/redirect_reports.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <map>
#include <set>

#include "base/abi/print_format.h"
#include "base/abi/report.h"
#include "compiler/back/ptx/runtime/tables.h"

namespace hyb::back::ptx {
namespace {

using runtime::Step;

static_assert(runtime::kReportBytes == abi::kReportBytes && runtime::kNullString == abi::kNullString);
static_assert(sizeof(runtime::Header) == sizeof(abi::ReportHeader));
static_assert(offsetof(runtime::Header, fault_thread) == offsetof(abi::ReportHeader, fault_thread));

using Strings = std::map<std::string, std::string, std::less<>>;  // By symbol.

// The arrays of bytes that start as one string.
Strings FindStrings(const Module& module) {
  Strings strings;
  for (const Declaration& declaration : module) {
    const bool literal = declaration.name.starts_with("$str");  // An empty one has no initialiser.
    if (!declaration.Says(".b8") || declaration.is_function() || (declaration.Initializer().empty() && !literal))
      continue;
    std::string text;
    for (const Token& token : declaration.Initializer()) {
      if (unsigned char byte = 0; llvm::to_integer(token.text, byte)) text += static_cast<char>(byte);
    }
    text.erase(text.find_last_not_of('\0') + 1);
    if (text.find('\0') == std::string::npos && text.size() < ExtentOf(declaration.tokens).bytes) {
      strings.emplace(declaration.name, std::move(text));
    }
  }
  return strings;
}

std::size_t Number(DeviceCode& code, std::string text) {
  code.report_texts.push_back(std::move(text));
  return code.report_texts.size();
}

std::vector<Step> StepsOf(std::string_view format) {
  using Kind = abi::Conversion::Kind;
  std::vector<Step> steps;
  for (const auto& [text, conversion] : abi::ParseFormat(format)) {
    if (!conversion) continue;
    const abi::FormatCount& precision = conversion->precision;
    steps.insert(steps.end(), conversion->width.is_argument + precision.is_argument, {Step::kInt});
    if (conversion->kind == Kind::kString) {
      steps.push_back({precision.is_argument ? Step::kStringAfterPrecision : Step::kString,
                       static_cast<runtime::Word>(precision.value.value_or(-1))});
    } else {
      steps.push_back({conversion->kind == Kind::kInt ? Step::kInt : Step::kLong});
    }
  }
  return steps;
}

// Any string may turn out to be a format.
std::string FormatTable(const Strings& strings, DeviceCode& code) {
  std::string cells;
  for (const auto& [symbol, text] : strings) {
    const std::vector<Step> steps = StepsOf(text);
    cells += fmt::format("generic({}), {}, {}, ", symbol, Number(code, text), steps.size());
    for (const Step& step : steps) cells += fmt::format("{:#x}, ", std::bit_cast<runtime::Cell>(step));
  }
  return cells + fmt::format("0, {}, 0", Number(code, "printf needs a constant string as its format"));
}

// Follows the copies of a function back to the symbols and numbers that a register may hold.
class Origins {
 public:
  explicit Origins(const Declaration& function) {
    const Tokens& tokens = function.tokens;
    for (std::size_t index = 0; index + 5 < tokens.size(); ++index) {
      const std::string& opcode = tokens[index].text;
      const bool selects = opcode.starts_with("selp.");
      if (selects || opcode.starts_with("mov.") || opcode.starts_with("cvta.")) {
        sources_.emplace(tokens[index + 1].text, tokens[index + 3].text);
      }
      if (selects) sources_.emplace(tokens[index + 1].text, tokens[index + 5].text);
    }
  }

  std::vector<llvm::StringRef> Of(llvm::StringRef operand) const {
    llvm::SetVector<llvm::StringRef> seen;
    seen.insert(operand);
    for (std::size_t next = 0; next < seen.size(); ++next) {
      for (const auto& [target, source] : llvm::make_range(sources_.equal_range(seen[next]))) seen.insert(source);
    }
    seen.remove_if([](llvm::StringRef name) { return name.starts_with("%"); });
    return {seen.begin(), seen.end()};
  }

 private:
  std::multimap<llvm::StringRef, llvm::StringRef> sources_;
};

// What the last `st.param [parameter+0], value;` before the call stores.
llvm::StringRef ArgumentOf(const Declaration& function, std::size_t callee, std::size_t position) {
  const Token& parameter = function.tokens[function.Find("(", callee) + 1 + 2 * position];
  for (std::size_t index = callee; index > 0; --index) {
    if (function.tokens[index] == parameter.text && function.tokens[index - 1] == "[") {
      return function.tokens[function.Find(",", index) + 1].text;
    }
  }
  return {};
}

struct Assertion {
  std::string expression;
  std::string file;
  std::string line;

  auto operator<=>(const Assertion&) const = default;
};

void FindAssertions(const Declaration& function, std::set<Assertion>& assertions) {
  const Origins origins(function);
  for (std::size_t callee = function.Find("__assertfail"); callee < function.tokens.size();
       callee = function.Find("__assertfail", callee + 1)) {
    for (const llvm::StringRef expression : origins.Of(ArgumentOf(function, callee, 0))) {
      for (const llvm::StringRef file : origins.Of(ArgumentOf(function, callee, 1))) {
        for (const llvm::StringRef line : origins.Of(ArgumentOf(function, callee, 2))) {
          assertions.insert({expression.str(), file.str(), line.str()});
        }
      }
    }
  }
}

std::string AssertionTable(const Module& module, const Strings& strings, DeviceCode& code) {
  std::set<Assertion> assertions;
  for (const Declaration& function : module) {
    if (function.is_definition() && function.Mentions("__assertfail")) FindAssertions(function, assertions);
  }
  std::string cells;
  for (const auto& [expression, file, line] : assertions) {
    if (!strings.contains(expression) || !strings.contains(file) || !llvm::all_of(line, llvm::isDigit)) continue;
    const std::string text =
        fmt::format("{}:{}: assertion `{}` failed", strings.at(file), line, strings.at(expression));
    cells += fmt::format("generic({}), generic({}), {}, {}, ", expression, file, line, Number(code, text));
  }
  return cells + fmt::format("0, 0, 0, {}", Number(code, "an assertion failed"));
}

// Puts hyb's `replacement` and its table in the place of the driver's function `name`.
void Install(Module& module, const std::string& name, const std::string& replacement, std::string_view table,
             const std::string& cells) {
  for (Declaration& declaration : module) {
    if (declaration.name == name) {
      declaration.name = replacement;
      std::erase(declaration.tokens, ".extern");
    }
    for (Token& token : declaration.tokens) {
      if (token == name) token.text = replacement;
    }
  }
  module.splice(module.end(), Parse(fmt::format(".global .align 8 .u64 {}[] = {{{}}};", table, cells)));
  Module library = Parse(ReportRuntime().front().content);
  Declaration& definition = module.emplace_back(std::move(*Find(library, replacement)));
  std::erase(definition.tokens, ".visible");
}

}  // namespace

void RedirectReports(Module& module, DeviceCode& code) {
  const bool prints = Find(module, "vprintf") != nullptr;
  const bool asserts = Find(module, "__assertfail") != nullptr;
  code.reports = prints || asserts;
  code.prints = prints;
  if (!code.reports) return;
  const Strings strings = FindStrings(module);
  if (asserts)
    Install(module, "__assertfail", "hyb_assertfail", "hyb_assertions", AssertionTable(module, strings, code));
  if (prints) Install(module, "vprintf", "hyb_vprintf", "hyb_formats", FormatTable(strings, code));
}

}  // namespace hyb::back::ptx
