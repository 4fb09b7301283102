#include "compiler/front/spirv/slang/hlsl_library.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Regex.h>

namespace hyb::front::spirv {
namespace {

bool HasMatrices(const Tokens& tokens, std::string_view scalar) {
  return llvm::any_of(tokens, [&](const Token& token) {
    llvm::StringRef text = token.text;
    return text.starts_with("matrix") || (text.consume_front(scalar) && text.size() == 3 && text[1] == 'x');
  });
}

// HLSL computes `a *= b` in the common type of both, and Slang converts `b` first. These overloads suit better wherever
// that makes a difference. Each costs time, so a shader gets those of the operators and types that it has.
std::string CompoundAssignments(const Tokens& tokens) {
  std::vector<std::pair<std::string_view, std::string_view>> pairs = {{"int", "float"}, {"uint", "float"}};
  std::vector<std::pair<std::string_view, std::string_view>> quotients = {{"int", "uint"}};
  if (Mentions(tokens, "double"))
    pairs.insert(pairs.end(), {{"int", "double"}, {"uint", "double"}, {"float", "double"}});
  if (HasWideIntegers(tokens)) {
    pairs.insert(pairs.end(), {{"int64_t", "float"}, {"uint64_t", "float"}});
    quotients.insert(
        quotients.end(),
        {{"int", "int64_t"}, {"uint", "int64_t"}, {"int", "uint64_t"}, {"uint", "uint64_t"}, {"int64_t", "uint64_t"}});
  }
  if (Mentions(tokens, "16_t")) {
    pairs.insert(pairs.end(), {{"half", "float"}, {"int16_t", "float"}, {"uint16_t", "float"}});
  }
  std::string text;
  for (const std::string_view operation : {"+=", "-=", "*=", "/=", "%="}) {
    if (llvm::none_of(tokens, [&](const Token& token) { return token.text == operation; })) continue;
    auto wanted = pairs;
    if (operation == "/=" || operation == "%=") llvm::append_range(wanted, quotients);
    for (const auto& [left, right] : wanted) {
      text += fmt::format(
          "[ForceInline] {0} operator{2}(inout {0} a, {1} b) {{ a = {0}({1}(a) {3} b); return a; }}\n"
          "__generic<let N : int> [ForceInline] vector<{0}, N> operator{2}(inout vector<{0}, N> a, vector<{1}, N> b) "
          "{{ a = vector<{0}, N>(vector<{1}, N>(a) {3} b); return a; }}\n"
          "__generic<let N : int> [ForceInline] vector<{0}, N> operator{2}(inout vector<{0}, N> a, {1} b) "
          "{{ a = vector<{0}, N>(vector<{1}, N>(a) {3} b); return a; }}\n",
          left, right, operation, operation[0]);
      for (const char* other : {"{}", "matrix<{}, R, C>"}) {
        if (!HasMatrices(tokens, left)) continue;
        text += fmt::format(
            "__generic<let R : int, let C : int> matrix<{0}, R, C> operator{2}(inout matrix<{0}, R, C> a, {3} b) "
            "{{ [ForceUnroll] for (int i = 0; i < R; ++i) a[i] {2} {1}; return a; }}\n",
            left, other[0] == '{' ? "b" : "b[i]", operation, fmt::format(fmt::runtime(other), right));
      }
    }
  }
  return text;
}

// Slang counts a negative int16_t's bits in 32, and has no valid firstbitlow for 16.
std::string NarrowBitFunctions(const Tokens& tokens) {
  std::string text;
  for (const char* function : {"countbits", "firstbitlow"}) {
    if (!Mentions(tokens, "int16_t") || !Mentions(tokens, function)) continue;
    for (const char* type : {"int16_t", "uint16_t"}) {
      for (const char* lanes : {"", "2", "3", "4"}) {
        text +=
            fmt::format("uint{2} {0}({1}{2} x) {{ return {0}(uint{2}(uint16_t{2}(x))); }}\n", function, type, lanes);
      }
    }
  }
  return text;
}

// Slang compares the words of a byte-address buffer as unsigned, whatever the type of the value.
std::string SignedExtremes(const Tokens& tokens) {
  std::string text;
  for (const char* function : {"InterlockedMin", "InterlockedMax"}) {
    if (!Mentions(tokens, "RWByteAddressBuffer") || !Mentions(tokens, function)) continue;
    text += fmt::format(
        "extension RWByteAddressBuffer {{\n"
        "[ForceInline] void {0}(uint at, int x, out int old) {{ ::{0}(__getEquivalentStructuredBuffer<int>(this)[at / "
        "4], x, old); }}\n"
        "[ForceInline] void {0}(uint at, int x, out uint old) {{ int was; {0}(at, x, was); old = uint(was); }}\n"
        "[ForceInline] void {0}(uint at, int x) {{ int was; {0}(at, x, was); }} }}\n",
        function);
  }
  return text;
}

// Slang's own `dst` crashes its compiler.
std::string ReplaceDst(Tokens& tokens) {
  std::vector<Token*> calls;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at].text != "dst" || tokens[at + 1].text != "(" || tokens[at - 1].text == ".") continue;
    if (IsWord(tokens[at - 1]) && tokens[at - 1].text != "return") return "";  // The shader has its own.
    calls.push_back(&tokens[at]);
  }
  for (Token* call : calls) call->text = "__hyb_dst";
  if (calls.empty()) return "";
  return "__generic<T : __BuiltinArithmeticType> vector<T, 4> __hyb_dst(vector<T, 4> a, vector<T, 4> b) "
         "{ return vector<T, 4>(T(1), a.y * b.y, a.z, b.w); }\n"
         "float4 __hyb_dst(float4 a, float4 b) { return float4(1, a.y * b.y, a.z, b.w); }\n";
}

// Slang fails to keep a byte-address buffer that nothing uses, so a function that nothing calls uses them all.
std::string UseOfByteBuffers(const Tokens& tokens) {
  const std::vector<std::size_t> ends = MatchBrackets(tokens);
  std::string sum;
  for (std::size_t at = 0; at + 2 < tokens.size(); at = ends[at] + 1) {
    if (!IsAny(tokens[at], {"ByteAddressBuffer", "RWByteAddressBuffer"})) continue;
    if (at > 0 && IsAny(tokens[at - 1], {"static", "typedef", "const"})) continue;
    if (!IsWord(tokens[at + 1]) || !IsAny(tokens[at + 2], {";", ":", "["})) continue;
    sum += fmt::format(" + {}{}.Load(0)", tokens[at + 1].text, tokens[at + 2].text == "[" ? "[0]" : "");
  }
  return sum.empty() ? "" : fmt::format("export uint __hyb_keep() {{ return 0{}; }}\n", sum);
}

// HLSL compares each component, and Slang the whole vector.
std::string ReplaceAllEqual(Tokens& tokens) {
  if (!Mentions(tokens, "WaveActiveAllEqual")) return "";
  for (Token& token : tokens) {
    if (token.text == "WaveActiveAllEqual") token.text = "__hyb_all_equal";
  }
  return R"(
bool __hyb_all_equal<T : __BuiltinType>(T x) { return WaveActiveAllEqual(x); }
vector<bool, N> __hyb_all_equal<T : __BuiltinType, let N : int>(vector<T, N> x) {
  vector<bool, N> equal;
  [ForceUnroll] for (int i = 0; i < N; ++i) equal[i] = WaveActiveAllEqual(x[i]);
  return equal;
}
matrix<bool, R, C> __hyb_all_equal<T : __BuiltinType, let R : int, let C : int>(matrix<T, R, C> x) {
  matrix<bool, R, C> equal;
  [ForceUnroll] for (int i = 0; i < R; ++i) equal[i] = __hyb_all_equal(x[i]);
  return equal;
}
)";
}

std::string MissingFunctions(const Tokens& tokens) {
  std::string text;
  if (Mentions(tokens, "__hyb_hidden")) text += "[noinline] T __hyb_hidden<T>(T x) { return x; }\n";
  if (Mentions(tokens, "msad4")) {
    text += R"(
uint4 msad4(uint reference, uint2 source, uint4 sums) {
  [ForceUnroll] for (int i = 0; i < 4; ++i) {
    [ForceUnroll] for (int j = 0; j < 4; ++j) {
      int wanted = reference >> 8 * j & 255;
      int found = source[(i + j) / 4] >> 8 * ((i + j) % 4) & 255;
      sums[i] += wanted == 0 ? 0 : abs(wanted - found);
    }
  }
  return sums;
}
)";
  }
  if (Mentions(tokens, "AddUint64")) {
    text += R"(
uint2 AddUint64(uint2 a, uint2 b) { uint low = a.x + b.x; return uint2(low, a.y + b.y + uint(low < a.x)); }
uint4 AddUint64(uint4 a, uint4 b) { return uint4(AddUint64(a.xy, b.xy), AddUint64(a.zw, b.zw)); }
)";
  }
  if (Mentions(tokens, "double")) {
    text += R"(
vector<double, N> asdouble<let N : int>(vector<uint, N> low, vector<uint, N> high) {
  vector<double, N> x;
  [ForceUnroll] for (int i = 0; i < N; ++i) x[i] = asdouble(low[i], high[i]);
  return x;
}
void asuint<let N : int>(vector<double, N> x, out vector<uint, N> low, out vector<uint, N> high) {
  low = high = 0;
  [ForceUnroll] for (int i = 0; i < N; ++i) asuint(x[i], low[i], high[i]);
}
)";
  }
  return text;
}

// HLSL fills a matrix from any mix of scalars and vectors, and Slang only from scalars or from rows. So
// `float3x2(a, b)` becomes a chain of calls, whose type counts the elements so far.
std::string ReplaceMatrixConstructors(Tokens& tokens, bool rows_too) {
  const llvm::Regex matrix("^(bool|half|float|double|u?int|u?int[0-9]+_t|float[0-9]+_t)([2-4])x([2-4])$");
  const std::vector<std::size_t> ends = MatchBrackets(tokens);
  std::vector<Wrapping> ends_of_chains;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (tokens[at + 1].text != "(" || !matrix.match(tokens[at].text, &parts)) continue;
    std::vector<std::size_t> commas;
    for (std::size_t in = at + 2; in < ends[at + 1]; in = ends[in] + 1) {
      if (tokens[in].text == ",") commas.push_back(in);
    }
    const int rows = parts[2][0] - '0';
    const int columns = parts[3][0] - '0';
    if (llvm::is_contained({1, rows_too ? 1 : rows, rows * columns}, std::ssize(commas) + 1)) continue;
    tokens[at].text = fmt::format("__hyb_Filling<{}, {}, {}, 0>().add", parts[1].str(), rows, columns);
    for (const std::size_t comma : commas) tokens[comma].text = ").add(";
    ends_of_chains.push_back({ends[at + 1], ends[at + 1], "", ".end ( )"});
  }
  Wrap(tokens, ends_of_chains);
  if (ends_of_chains.empty()) return "";
  return R"(
struct __hyb_Filling<T : __BuiltinType, let R : int, let C : int, let K : int> {
  matrix<T, R, C> m;
  __init() {}
  __hyb_Filling<T, R, C, K + 1> add(T x) { return add(vector<T, 1>(x)); }
  __hyb_Filling<T, R, C, K + N> add<let N : int>(vector<T, N> x) {
    __hyb_Filling<T, R, C, K + N> next;
    next.m = m;
    [ForceUnroll] for (int i = 0; i < N; ++i) next.m[(K + i) / C % R][(K + i) % C] = x[i];
    return next;
  }
  matrix<T, R, C> end() {
    static_assert(K == R * C, "a matrix's constructor needs as many elements as the matrix has");
    return m;
  }
};
)";
}

// The index of the last token of the unary expression that starts at `at`.
std::size_t EndOfOperand(const Tokens& tokens, const std::vector<std::size_t>& ends, std::size_t at) {
  while (at + 2 < tokens.size() && IsAny(tokens[at], {"-", "+", "!", "~", "++", "--"})) ++at;
  for (at = ends[at]; at + 2 < tokens.size();) {
    const Token& next = tokens[at + 1];
    if (IsAny(next, {".", "::"})) {
      at += 2;
    } else if (IsAny(next, {"(", "[", "++", "--"}) || IsWord(next) || IsNumber(next)) {  // The last two follow a cast.
      at = ends[at + 1];
    } else {
      break;
    }
  }
  return at;
}

// HLSL makes an int of a bool before it complements it.
std::string PromoteComplements(Tokens& tokens) {
  const std::vector<std::size_t> ends = MatchBrackets(tokens);
  const std::vector<bool> constant = NeedsConstants(tokens);
  std::vector<Wrapping> operands;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at].text == "~" && !constant[at] && !IsNumber(tokens[at + 1]))
      operands.push_back({at, EndOfOperand(tokens, ends, at + 1), "__hyb_promoted (", ")"});
  }
  Wrap(tokens, operands);
  if (operands.empty()) return "";
  return R"(
[ForceInline] T __hyb_promoted<T>(T x) { return x; }
[ForceInline] int __hyb_promoted(bool x) { return int(x); }
int2 __hyb_promoted(bool2 x) { return x; }
int3 __hyb_promoted(bool3 x) { return x; }
int4 __hyb_promoted(bool4 x) { return x; }
)";
}

// In HLSL `(S)1` sets every member, and in Slang the first. So a scalar other than 0 gets a type that nothing takes.
std::string GuardCastsToAggregates(Tokens& tokens) {
  const llvm::Regex number("^(bool|half|float|double|u?int)([0-9]+_t)?([1-4](x[1-4])?)?$");
  const llvm::Regex zero("^(0+\\.?0*[fFuU]?|false)$");
  const std::vector<std::size_t> ends = MatchBrackets(tokens);
  llvm::StringSet<> aggregates;
  std::vector<Wrapping> operands;
  for (std::size_t at = 1; at + 3 < tokens.size(); ++at) {
    if (tokens[at - 1].text == "struct" && IsWord(tokens[at])) aggregates.insert(tokens[at].text);
    if (tokens[at - 1].text == "typedef") {
      std::size_t name = at + 1;
      while (name + 2 < tokens.size() && !IsAny(tokens[ends[name] + 1], {";", "["})) name = ends[name] + 1;
      if (tokens[at].text == "struct" || aggregates.contains(tokens[at].text) || tokens[name + 1].text == "[")
        aggregates.insert(tokens[name].text);
    }
    const std::size_t close = ends[at];
    if (tokens[at].text != "(" || close <= at + 1 || close + 2 >= tokens.size()) continue;
    if (IsWord(tokens[at - 1]) && tokens[at - 1].text != "return") continue;
    const bool is_array =
        tokens[at + 2].text == "[" && (number.match(tokens[at + 1].text) || aggregates.contains(tokens[at + 1].text));
    if (!is_array && !aggregates.contains(tokens[close - 1].text)) continue;
    if (!zero.match(tokens[close + 1].text))
      operands.push_back({close, EndOfOperand(tokens, ends, close + 1), "__hyb_whole (", ")"});
  }
  Wrap(tokens, operands);
  if (operands.empty()) return "";
  std::string text = fmt::format("struct {} {{}};\nT __hyb_whole<T>(T x) {{ return x; }}\n", kScalarInCast);
  for (const char* scalar : {"bool", "int", "uint", "int64_t", "uint64_t", "half", "float", "double"}) {
    text += fmt::format("{} __hyb_whole({} x) {{ return {{}}; }}\n", kScalarInCast, scalar);
  }
  return text;
}

}  // namespace

std::string SupplyLeniencies(Tokens& tokens, std::string_view supplied) {
  std::string text = ReplaceMatrixConstructors(tokens, /*rows_too=*/true);
  if (supplied.find("__hyb_Filling") != std::string_view::npos) text.clear();
  if (Mentions(tokens, "asfloat16")) text += "half asfloat16(float x) { return half(x); }\n";
  for (const char* name : {"Add", "And", "Or", "Xor", "Min", "Max", "Exchange"}) {
    if (!Mentions(tokens, fmt::format("Interlocked{}", name))) continue;
    for (const auto& [held, result] : {std::pair("int", "uint"), std::pair("uint", "int")}) {
      text += fmt::format(
          "[ForceInline] void Interlocked{0}(__ref {1} place, {1} x, out {2} old) "
          "{{ {1} was; Interlocked{0}(place, x, was); old = {2}(was); }}\n",
          name, held, result);
    }
  }
  return text + R"(
float4 mul(float4x4 m, float3 v) { return mul((float4x3)m, v); }
float4 mul(float3 v, float4x4 m) { return mul(v, (float3x4)m); }
float frexp(float x, out float exponent) { int whole; float rest = frexp(x, whole); exponent = whole; return rest; }
)";
}

std::string SupplyLibrary(Tokens& tokens) {
  std::string text = CompoundAssignments(tokens) + UseOfByteBuffers(tokens) + NarrowBitFunctions(tokens) +
                     SignedExtremes(tokens) + MissingFunctions(tokens);
  text += GuardCastsToAggregates(tokens);
  text += PromoteComplements(tokens);
  text += ReplaceDst(tokens);
  text += ReplaceAllEqual(tokens);
  text += ReplaceMatrixConstructors(tokens, /*rows_too=*/false);
  return text;
}

}  // namespace hyb::front::spirv
