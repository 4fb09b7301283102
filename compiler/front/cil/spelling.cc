#include "compiler/front/cil/spelling.h"

#include <absl/strings/ascii.h>

#include <array>

namespace hyb::front::cil {

std::string TypeName(const Program& program, std::uint32_t type) {
  static constexpr std::array kNumbers = {
      "void",     "signed char", "unsigned char",      "short", "unsigned short", "int",
      "unsigned", "long long",   "unsigned long long", "float", "double"};
  switch (const il::Type::Kind kind = program.type(type).kind()) {
    case il::Type::POINTER:
    case il::Type::OBJECT: return "char*";
    case il::Type::STRUCT: return fmt::format("Struct_{}", type);
    case il::Type::ARRAY: return fmt::format("rt::Array<{}>", program.type(type).rank());
    case il::Type::DELEGATE: return "rt::Delegate";
    default: return kNumbers.at(kind);
  }
}

std::string MethodName(const Program& program, std::uint32_t method) {
  return fmt::format("{}_{}m", Identifier(program.method(method).name()), method);
}

std::string Site(std::uint32_t line) { return line == 0 ? "at" : fmt::format("{:#x}u", line << kFaultBits); }

std::string Identifier(std::string_view name) {
  constexpr std::size_t kMaxLength = 60;
  std::string identifier = !name.empty() && absl::ascii_isalpha(name.front()) ? "" : "_";
  for (const char c : name.substr(0, kMaxLength)) {
    if (absl::ascii_isalnum(c) || !identifier.ends_with('_')) identifier += absl::ascii_isalnum(c) ? c : '_';
  }
  return identifier;
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool plain = c != '"' && c != '\\' && !absl::ascii_iscntrl(c);
    quoted += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return quoted + '"';
}

}  // namespace hyb::front::cil
