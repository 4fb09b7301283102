// What things are called in the C++ that is written.
#pragma once

#include <string>
#include <string_view>

#include "compiler/front/cil/body.h"
#include "compiler/front/cil/program.h"

namespace hyb::front::cil {

// Of a value in memory. All addresses are `char*`.
std::string TypeName(const Program& program, std::uint32_t type);

std::string MethodName(const Program& program, std::uint32_t method);

inline std::string VariableName(VariableId variable) { return "v" + std::to_string(variable); }

// The function that tells whether a cast or an unboxing takes an object, which is not null.
inline std::string TypeTestName(std::uint32_t type, bool unboxes) {
  return (unboxes ? "Holds_" : "Is_") + std::to_string(type);
}

// The status of a fault at the line, less the fault itself. For line 0 it is the caller's.
std::string Site(std::uint32_t line);

// Its letters and digits, with "_" for each run of others.
std::string Identifier(std::string_view name);

// A string literal.
std::string Quoted(std::string_view text);

}  // namespace hyb::front::cil
