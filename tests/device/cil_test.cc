// Resolved IL, written by hand. tests/dotnet has what the C# compiler makes.
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <climits>
#include <cstring>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Each instruction is "OP [operand [bits or target]]", and stands on a line of its own number, from 1.
std::string Assemble(const std::string& code) {
  std::vector<std::string> instructions;
  for (const auto text : absl::StrSplit(code, ';')) {
    std::vector<std::string> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
    words.resize(3, "0");
    const char* form = words[0].starts_with("BR") ? R"({{"op": "{0}", "targets": [{1}], "line": {3}}})"
                                                  : R"({{"op": "{0}", "operand": {1}, "bits": {2}, "line": {3}}})";
    instructions.push_back(fmt::format(fmt::runtime(form), words[0], words[1], words[2], instructions.size() + 1));
  }
  return absl::StrJoin(instructions, ",");
}

// The kernel takes an int* and an int, and has an int and an int[] as locals. The types are int, int*, int[], object
// and float, from 1.
SourceCode Program(const std::string& code, std::string_view more_types = "", std::string_view more_methods = "",
                   std::string_view more = "") {
  std::string lines = "{}";
  for (int line = 1; line < 40; ++line) lines += fmt::format(R"(, {{"number": {}}})", line);
  return {
      .text = fmt::format(R"({{"name": "f", "files": ["My \"own\".cs"], "lines": [{}], "types": [{{}}, {{"kind": "I4"}},
                                {{"kind": "POINTER", "element": 1}}, {{"kind": "ARRAY", "element": 1, "rank": 1}},
                                {{"kind": "OBJECT", "size": 8}}, {{"kind": "R4"}} {}], "methods": [
                                {{"name": "Kernel", "parameters": [2, 1], "locals": [1, 3], "code": [{}]}} {}] {}}})",
                          lines, more_types, Assemble(code), more_methods, more),
      .language = SourceLanguage::kCil};
}

class Cil : public DeviceTest {
 protected:
  // Gives what the kernel stored, and the line and number of its fault.
  std::vector<int> Run(const std::string& code, int argument) {
    const Buffer<std::int8_t> launch = context().Zeros<std::int8_t>(32);
    const Buffer<std::int8_t> out = context().Zeros<std::int8_t>(4);
    Compile(Program(code))["dotnet::f"]({.grid = {1}, .block = {1}}, launch, 0, out, argument);
    const auto first_int = [](const Buffer<std::int8_t>& bytes) {
      int value = 0;
      std::memcpy(&value, bytes.Download().data(), sizeof value);
      return value;
    };
    return {first_int(out), first_int(launch) >> 12, first_int(launch) & 0xfff};
  }

  void ExpectRefusal(const SourceCode& source, const std::string& message) {
    EXPECT_THAT([&] { Compile(source); }, ThrowsMessage<std::exception>(HasSubstr(message)));
  }
};

TEST_P(Cil, ADivisionFailsAsInDotNet) {
  const std::string code = "LDARG 0; LDC 1 2147483648; LDARG 1; DIV; STOBJ 1; RET";
  EXPECT_THAT(Run(code, 4), ElementsAre(INT_MIN / 4, 0, 0));
  EXPECT_THAT(Run(code, 0), ElementsAre(0, 4, 3));
  EXPECT_THAT(Run(code, -1), ElementsAre(0, 4, 4));
}

TEST_P(Cil, ALoopKeepsWhatItDidBeforeAnIndexWasOutOfRange) {
  // var a = new int[5]; do *out = a[i] = i; while (++i < n);
  const std::string code =
      "LDC 1 5; NEWARR 3; STLOC 1; LDLOC 1; LDLOC 0; LDLOC 0; STELEM; LDARG 0; LDLOC 1; LDLOC 0; LDELEM; STOBJ 1;"
      "LDLOC 0; LDC 1 1; ADD; DUP; STLOC 0; LDARG 1; CLT; BRTRUE 3; RET";
  EXPECT_THAT(Run(code, 4), ElementsAre(3, 0, 0));
  EXPECT_THAT(Run(code, 9), ElementsAre(4, 7, 2));
}

TEST_P(Cil, ANullThatMeetsAnArrayIsOne) {
  const std::string code = "LDARG 0; LDARG 1; BRTRUE 5; LDNULL; BR 7; LDC 1 3; NEWARR 3; LDLEN; STOBJ 1; RET";
  EXPECT_THAT(Run(code, 1), ElementsAre(3, 0, 0));
  EXPECT_THAT(Run(code, 0), ElementsAre(0, 8, 1));
}

TEST_P(Cil, WrongCodeIsRefusedWithItsLine) {
  ExpectRefusal(Program("NOP; POP; RET"), R"(My "own".cs:2: error: Kernel cannot run in a kernel: its stack is empty)");
  ExpectRefusal(Program("LDC 1; LDC 5; ADD; RET"), "operands do not match");
  ExpectRefusal(Program("LDC 1; BR 0"), "two depths");
  ExpectRefusal(Program("NOP"), "runs past its end");
  ExpectRefusal(Program("LDLOC 1; THROW"), "is no object");
}

TEST_P(Cil, WrongTablesAreRefused) {
  ExpectRefusal({.text = "{\"types\": 3", .language = SourceLanguage::kCil}, "is not resolved IL");
  ExpectRefusal(Program("LDLOC 2; RET"), "the method 'Kernel'");
  ExpectRefusal(Program("BR 1"), "the method 'Kernel'");
  ExpectRefusal(Program("RET", R"(, {"kind": "STRUCT", "name": "Knot", "size": 4, "alignment": 4})", "",
                        R"(, "fields": [{"owner": 6, "type": 6}])"),
                "the struct 'Knot'");
  ExpectRefusal(Program("RET", "", "", R"(, "fields": [{"owner": 4, "type": 1, "offset": 8}])"), "the field at '8'");
  ExpectRefusal(Program("RET", "", R"(, {"name": "Odd", "intrinsic": "a(); b"})"), "is not a name");
}

HYB_ON_EVERY_DEVICE(Cil);

}  // namespace
}  // namespace hyb::test
