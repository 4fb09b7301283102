#include "compiler/back/ptx/launch_state.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSet.h>

#include <functional>
#include <map>

#include "base/abi/cuda.h"

namespace hyb::back::ptx {
namespace {

using abi::cuda::kHeaderName;
using abi::cuda::LaunchHeader;

// How a function comes by a value that depends on the launch. In `code`, {0} is the register that takes the value,
// {1} is the kind of load that reaches the hidden parameter, and {2} is that parameter's address.
struct Value {
  std::string name;
  int bits = 0;
  std::string code;
};
using Values = std::map<std::string, Value, std::less<>>;  // By the register that the source reads.

Values ValuesOf(std::size_t variable_count, bool whole) {
  const auto load = [](int bits, std::size_t offset) {
    return fmt::format("{{1}}.u{} {{0}}, [{{2}}+{}];", bits, offset);
  };
  const auto apply = [](std::string_view operation, std::string_view special, char axis) {
    return fmt::format(" mov.u32 %hyb_native, %{}.{}; {}.u32 {{0}}, {{0}}, %hyb_native;", special, axis, operation);
  };
  Values values;
  for (const auto& [index, axis] : llvm::enumerate(llvm::StringRef(whole ? "" : "xyz"))) {
    const std::string first = load(32, offsetof(LaunchHeader, first_block) + index * sizeof(std::uint32_t));
    const std::string grid = load(32, offsetof(LaunchHeader, grid) + index * sizeof(std::uint32_t));
    const std::string in_clusters = apply("div", "cluster_nctaid", axis);
    const std::pair<const char*, std::string> specials[] = {
        {"ctaid", first + apply("add", "ctaid", axis)},
        {"nctaid", grid},
        {"clusterid", first + in_clusters + apply("add", "clusterid", axis)},
        {"nclusterid", grid + in_clusters}};
    for (const auto& [special, code] : specials) {
      values[fmt::format("%{}.{}", special, axis)] = {fmt::format("%hyb_{}_{}", special, axis), 32, code};
    }
  }
  const auto add_address = [&](const std::string& name, std::size_t offset) {
    values[name] = {name, 64, load(64, offset)};
  };
  const std::string zero(kZeroRegister);  // The lowest bits of a word's address.
  values[zero] = {zero, 32, load(32, offsetof(LaunchHeader, mark_address)) + " and.b32 {0}, {0}, 3;"};
  add_address(std::string(kReportRegister), offsetof(LaunchHeader, report));
  for (std::size_t index = 0; index < variable_count; ++index) {
    add_address(VariableRegister(index), sizeof(LaunchHeader) + index * sizeof(std::uint64_t));
  }
  return values;
}

// Returns whether the function reads any of the values.
bool DefineValues(Declaration& function, const Values& values, std::string_view space) {
  std::map<std::string, const Value*> used;
  for (Token& token : function.tokens) {
    if (const auto found = values.find(token.text); found != values.end()) {
      token.text = found->second.name;
      used[token.text] = &found->second;
    }
  }
  if (used.empty()) return false;
  const bool kernel = function.Says(".entry");
  std::string code = "\n.reg .b32 %hyb_native;";
  for (const auto& [name, value] : used) {
    code += fmt::format("\n.reg .b{} {};\n", value->bits, name);
    code += fmt::format(fmt::runtime(value->code), name, kernel ? fmt::format("ld{}", space) : "ld",
                        kernel ? kHeaderName : "%hyb_state");
  }
  function.Insert(function.Find("{") + 1, code);
  return true;
}

// call[.uni] [(results),] callee[, (arguments)][, prototype];
void PassStateInCall(Declaration& function, std::size_t call, const llvm::StringSet<>& external) {
  const std::size_t callee = function.tokens[call + 1] == "(" ? function.Find(")", call) + 2 : call + 1;
  if (external.contains(function.tokens[callee].text)) return;
  if (function.tokens[callee + 1] != "," || function.tokens[callee + 2] != "(") function.Insert(callee + 1, ", ()");
  function.AppendToList(callee + 1, "%hyb_state");
}

// Only a kernel can name its parameters, so every other function is handed the address of the hidden one.
void PassStateDown(Module& module, std::string_view space) {
  llvm::StringSet<> external;
  for (const Declaration& declaration : module) {
    if (declaration.Says(".extern")) external.insert(declaration.name);
  }
  for (Declaration& function : module) {
    if (!function.is_function() || external.contains(function.name)) continue;
    for (std::size_t index = function.Find("{"); index < function.tokens.size(); ++index) {
      if (function.tokens[index] == "call" || function.tokens[index] == "call.uni") {
        PassStateInCall(function, index, external);
      } else if (function.tokens[index] == ".callprototype") {  // [(results)] _ [(parameters)]
        const bool has_results = function.tokens[index + 1] == "(";
        function.AppendToList(has_results ? function.Find(")", index) + 1 : index + 1, ".reg .b64 _");
      }
    }
    if (function.Says(".entry")) {
      function.Insert(function.Find("{") + 1,
                      fmt::format("\n.reg .b64 %hyb_state;\nmov.u64 %hyb_state, {}; cvta{}.u64 %hyb_state, %hyb_state;",
                                  kHeaderName, space));
    } else {
      function.AppendToList(function.Find(function.name), ".reg .b64 %hyb_state");
    }
  }
}

// All but the first block pass it by a branch on uniform registers.
std::string MarkingCode(std::string_view space) {
  return fmt::format(R"(
{{
.reg .b32 %hyb_id, %hyb_part; .reg .b64 %hyb_mark; .reg .pred %hyb_other;
mov.u32 %hyb_id, %ctaid.x;
mov.u32 %hyb_part, %ctaid.y; or.b32 %hyb_id, %hyb_id, %hyb_part;
mov.u32 %hyb_part, %ctaid.z; or.b32 %hyb_id, %hyb_id, %hyb_part;
setp.ne.u32 %hyb_other, %hyb_id, 0;
@%hyb_other bra.uni $hyb_marked;
mov.u32 %hyb_id, %tid.x;
mov.u32 %hyb_part, %tid.y; or.b32 %hyb_id, %hyb_id, %hyb_part;
mov.u32 %hyb_part, %tid.z; or.b32 %hyb_id, %hyb_id, %hyb_part;
setp.ne.u32 %hyb_other, %hyb_id, 0;
ld{0}.u64 %hyb_mark, [{1}+{2}];
ld{0}.u32 %hyb_part, [{1}+{3}];
@!%hyb_other st.volatile.global.u32 [%hyb_mark], %hyb_part;
$hyb_marked:
}})",
                     space, kHeaderName, offsetof(LaunchHeader, mark_address), offsetof(LaunchHeader, mark));
}

std::size_t HeaderBytes(const Signature& signature) {
  return sizeof(LaunchHeader) + signature.variables.size() * sizeof(std::uint64_t);
}

}  // namespace

bool LeavesRoomForHeader(std::uint64_t parameter_bytes, const Signature& signature) {
  return RoundUp(parameter_bytes, alignof(LaunchHeader)) + HeaderBytes(signature) <= kMaxParameterBytes;
}

std::string VariableRegister(std::size_t index) { return fmt::format("%hyb_variable_{}_", index); }

absl::Status AddLaunchState(Module& module, const std::string& entry, const Signature& signature, bool constant,
                            bool whole) {
  const Values values = ValuesOf(signature.variables.size(), whole);
  const std::string_view space = constant ? ".const" : ".param";
  bool needed_below = false;
  for (Declaration& function : module) {
    if (!function.is_definition()) continue;
    if (function.Says(".entry") && function.name != entry) return Unimplemented("a kernel cannot launch another");
    for (const char* vector : {"%ctaid", "%nctaid", "%clusterid", "%nclusterid"}) {
      if (function.Mentions(vector)) return Unimplemented("inline PTX must read {} one axis at a time", vector);
    }
    needed_below |= DefineValues(function, values, space) && function.name != entry;
  }
  if (needed_below) PassStateDown(module, space);
  const std::string header = fmt::format("{} .align 8 .b8 {}[{}]", space, kHeaderName, HeaderBytes(signature));
  for (Declaration& kernel : module) {
    if (kernel.name != entry) continue;
    if (kernel.is_definition()) kernel.Insert(kernel.Find("{") + 1, MarkingCode(space));
    if (!constant) kernel.AppendToList(kernel.Find(entry), header);
  }
  if (constant) module.splice(llvm::find_if(module, std::mem_fn(&Declaration::is_function)), Parse(header + ";"));
  return absl::OkStatus();
}

}  // namespace hyb::back::ptx
