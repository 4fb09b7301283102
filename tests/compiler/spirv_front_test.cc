// The shader front end: signatures, diagnostics, and what the reader makes of damaged modules.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/IR/Module.h>

#include <random>

#include "base/field.h"
#include "compiler/front/spirv/front.h"

namespace hyb::front::spirv {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Source Glsl(const std::string& body) {
  return {.language = Language::kGlsl, .main = {"test.comp", "#version 460\n" + body}};
}

Source Hlsl(const std::string& text) { return {.language = Language::kHlsl, .main = {"test.hlsl", text}}; }

Source Binary(const std::vector<std::uint32_t>& words) {
  return {
      .language = Language::kSpirv,
      .main = {"test.spv", std::string(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0]))}};
}

Signature SignatureOf(const Source& source, std::string_view entry = "") {
  const absl::StatusOr<Analysis> analysis = Analyze(source, entry);
  EXPECT_TRUE(analysis.ok()) << analysis.status();
  if (!analysis.ok()) return {};
  EXPECT_TRUE(analysis->entries.front().problem.ok()) << analysis->entries.front().problem;
  return analysis->entries.front().signature;
}

std::vector<std::string> NamesOf(const Signature& signature) {
  std::vector<std::string> names;
  names.reserve(signature.parameters.size());
  for (const Parameter& parameter : signature.parameters)
    names.push_back(parameter.name + (parameter.optional ? "?" : ""));
  return names;
}

// The parameter that `name` means, and the offset in it: "frame+16".
std::string Meaning(const Signature& signature, std::string_view name) {
  const absl::StatusOr<ArgumentField> found = FindArgument(signature, name);
  return found.ok() ? fmt::format("{}+{}", found->parameter->name, found->field.offset) : Message(found.status());
}

// The hub module of the first entry as text, or the first error on the way to it.
absl::StatusOr<std::string> Translate(const Source& source, const Variant& variant = {}) {
  HYB_ASSIGN_OR_RETURN(const Analysis analysis, Analyze(source, ""));
  const Entry& entry = analysis.entries.at(0);
  HYB_RETURN_IF_ERROR(entry.problem);
  HYB_ASSIGN_OR_RETURN(const auto shader, Specialize(analysis, entry, variant));
  llvm::LLVMContext context;
  HYB_ASSIGN_OR_RETURN(const auto module, ToHub(shader, entry.signature, /*guards_buffers=*/true, context));
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

std::string ErrorOf(const Source& source, const Variant& variant = {}) {
  return Message(Translate(source, variant).status());
}

std::vector<std::uint32_t> Compiled(const Source& source) {
  const Analysis analysis = Analyze(source, "").value();
  return Specialize(analysis, analysis.entries.front(), {}).value();
}

TEST(SpirvFront, ParametersHaveEveryNameThatTheSourceGivesThem) {
  const Signature signature = SignatureOf(Glsl(R"(
    layout(push_constant) uniform Push { uint count; float spare; vec2 data; } push;
    layout(binding = 0) buffer Data { float items[]; } data;
    layout(binding = 1) buffer Header { int first; int rest[]; };
    struct Light { vec3 place; float power; };
    layout(set = 2, binding = 5) uniform Frame { float time; Light lights[2]; mat3 a; layout(row_major) mat3 b; } frame;
    layout(binding = 3) buffer Idle { int idle[]; };
    void main() { data.items[push.count] = first + frame.lights[1].power + push.data.x; })"));
  EXPECT_THAT(NamesOf(signature), ElementsAre("count", "spare?", "push.data", "data", "Header", "idle?", "frame"));
  for (const char* name : {"data", "Data", "items", "binding0"}) EXPECT_EQ(Meaning(signature, name), "data+0");
  EXPECT_EQ(Meaning(signature, "push.count"), "count+0");
  EXPECT_EQ(Meaning(signature, "lights[1].power"), "frame+44");
  EXPECT_EQ(Meaning(signature, "a[2].y"), "frame+84");
  EXPECT_EQ(Meaning(signature, "b[2].y"), "frame+120");
  EXPECT_EQ(Meaning(signature, "set2_binding5.time"), "frame+0");
  EXPECT_EQ(signature.push_constant_bytes, 16);
  EXPECT_EQ(signature.argument_bytes, 16 + 4 * kBindingSlotBytes);
}

TEST(SpirvFront, AliasesOfOneBindingHaveACommonType) {
  const Signature signature = SignatureOf(Glsl(R"(
    layout(binding = 0) readonly buffer A { float floats[]; };
    layout(binding = 0) readonly buffer B { vec4 vectors[]; };
    layout(binding = 1) readonly buffer C { float values[]; };
    layout(binding = 1) buffer D { uvec2 bits[]; };
    void main() { bits[0].x = uint(floats[0] + vectors[1].x); })"));
  ASSERT_THAT(NamesOf(signature), ElementsAre("floats", "bits"));
  EXPECT_EQ(SoleScalar(signature.parameters[0].type.element()), Scalar::kFloat32);
  EXPECT_TRUE(signature.parameters[0].read_only);
  EXPECT_EQ(SoleScalar(signature.parameters[1].type.element()), std::nullopt);
  EXPECT_FALSE(signature.parameters[1].read_only);
  EXPECT_EQ(ElementCount(signature.parameters[1].type, 64), 8);
}

TEST(SpirvFront, AReferenceToItsOwnTypeIsDescribedOnce) {
  const Signature signature = SignatureOf(Glsl(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; int value; };
    layout(push_constant) uniform P { Node heads[2]; };
    void main() { heads[0].value = heads[1].next.value; })"));
  ASSERT_THAT(NamesOf(signature), ElementsAre("heads"));
  const Type& head = signature.parameters[0].type.element();
  ASSERT_EQ(head.kind, Type::Kind::kPointer);
  EXPECT_EQ(head.element().members.at(0).type.element().kind, Type::Kind::kOpaque);
}

TEST(SpirvFront, ConstantsSetTheBlock) {
  const Source source = Glsl(R"(
    layout(local_size_x_id = 3, local_size_y = 2) in;
    layout(constant_id = 3) const uint WIDTH = 8;
    layout(constant_id = 5) const int LENGTH = 4;
    shared int cells[LENGTH];
    void main() { cells[0] = int(WIDTH); })");
  const Signature signature = SignatureOf(source);
  EXPECT_THAT(signature.block_constants, ElementsAre(3, std::nullopt, std::nullopt));
  EXPECT_EQ(signature.block, (Shape{8, 2, 1}));
  ASSERT_EQ(signature.constants.size(), 2);
  EXPECT_EQ(signature.constants[0].name, "WIDTH");
  EXPECT_THAT(Translate(source, {.block = Shape{48, 2, 1}}).value(), HasSubstr("store i32 48"));
  EXPECT_THAT(ErrorOf(source, {.block = Shape{8, 3, 1}}), HasSubstr("is 8x2x1, not 8x3x1"));
  EXPECT_THAT(ErrorOf(source, {.constants = {{3, 513}}}), HasSubstr("513x2x1"));
  EXPECT_THAT(ErrorOf(source, {.constants = {{5, 0}}}), HasSubstr("with these constants"));
}

TEST(SpirvFront, ErrorsNameTheFileAndLine) {
  EXPECT_THAT(ErrorOf(Glsl("void main() {\n  missing = 1;\n}")), HasSubstr("test.comp:3: error: 'missing'"));
  EXPECT_THAT(ErrorOf(Hlsl("[numthreads(1, 1, 1)] void f() {\n  missing = 1;\n}")),
              HasSubstr("test.hlsl:2:3: error: undefined identifier 'missing'"));
  EXPECT_THAT(ErrorOf(Hlsl("[numthreads(1, 1, 1)] void f() {\n  int a = ;\n}")), HasSubstr("test.hlsl:2:11: error"));
  Source source = Glsl("#include \"broken.h\"\nvoid main() {}");
  EXPECT_THAT(ErrorOf(source), AllOf(HasSubstr("test.comp:2"), HasSubstr("'broken.h' is not among the submitted")));
  source.headers = {{"broken.h", "\nint x = y;"}};
  EXPECT_THAT(ErrorOf(source), HasSubstr("broken.h:2: error"));
  source.headers = {{"broken.h", "#include \"broken.h\"\n"}};
  EXPECT_THAT(ErrorOf(source), HasSubstr("includes nest"));
}

TEST(SpirvFront, FilesFromWindowsAndPragmaOnceAreRead) {
  const std::string includes = "#include \"a.h\"\r\n#include \"./a.h\"\r\n";
  for (Source source :
       {Glsl(includes + "void main() { f(); }"), Hlsl(includes + "[numthreads(1, 1, 1)] void g() { f(); }")}) {
    source.main.content.insert(0, "\xef\xbb\xbf");
    source.headers = {{"a.h", "\xef\xbb\xbf#pragma once\r\n#define BODY \\\r\n {}\r\nvoid f() BODY\r\n"}};
    EXPECT_EQ(ErrorOf(source), "");
  }
}

TEST(SpirvFront, HlslEntriesAreFoundByTheirAttribute) {
  const Source source = Hlsl(R"(
    #define THREADS [numthreads(4, 2, 1)]
    RWStructuredBuffer<int> a, b;
    // [numthreads(1, 1, 1)] void Commented() {}
    void Helper() { a[0] = 1; }
    THREADS void First() { Helper(); }
    [NumThreads(8, 1, 1)]
    void Second() { b[0] = 2; })");
  EXPECT_EQ(Analyze(source, "").value().entries.size(), 2);
  EXPECT_EQ(SignatureOf(source, "First").block, (Shape{4, 2, 1}));
  EXPECT_THAT(NamesOf(SignatureOf(source, "Second")), ::testing::UnorderedElementsAre("a?", "b"));
  EXPECT_THAT(Message(Analyze(source, "Helper").status()), HasSubstr("it has First, Second"));
}

TEST(SpirvFront, WhatCannotRunIsRefusedByName) {
  EXPECT_THAT(ErrorOf(Hlsl("Texture2DMS<float4> t; RWStructuredBuffer<float4> o;\n[numthreads(1, 1, 1)] void f() {\n"
                           "o[0] = t.Load(int2(0, 0), 0); }")),
              HasSubstr("test.hlsl:3: error: 't' is a multisampled image"));
  EXPECT_THAT(ErrorOf(Glsl(R"(#extension GL_EXT_shader_realtime_clock : require
                              layout(binding = 0) buffer B { uvec2 now; };
                              void main() { now = clockRealtime2x32EXT(); })")),
              HasSubstr("test.comp:4: error: OpReadClockKHR"));
  EXPECT_EQ(ErrorOf(Glsl("layout(binding = 0) uniform sampler2D unused;\nvoid main() {}")), "");
  EXPECT_THAT(ErrorOf(Binary({1, 2, 3, 4, 5, 6})), HasSubstr("test.spv: error: invalid SPIR-V"));
}

TEST(SpirvFront, OnlyConstructsWithSubgroupOperationsTrackTheirMembers) {
  const std::string text = Translate(Glsl(R"(
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { float values[]; };
    void main() {
      float sum = 0;
      for (uint k = gl_LocalInvocationIndex; k < values.length(); k += 64) {
        if (values[k] < 0) break;
        sum += values[k];
      }
      values[0] = subgroupAdd(sum);
    })"))
                               .value();
  EXPECT_THAT(text, AllOf(HasSubstr("hyb.warp.shuffle"), Not(HasSubstr("hyb.warp.ballot"))));
}

TEST(SpirvFront, ADamagedModuleIsTranslatedOrRefused) {
  const std::vector<std::uint32_t> sound = Compiled(Glsl(R"(
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(binding = 0) buffer B { mat2 m; int counts[]; };
    shared vec2 cell;
    int twice(int x) { return x < 0 ? 0 : 2 * subgroupInclusiveAdd(x); }
    void main() {
      for (int k = 0; k < counts.length(); ++k) {
        if (k == 3) continue;
        cell = inverse(m) * vec2(atomicAdd(counts[k], twice(k)), 1);
      }
    })"));
  std::mt19937 random;
  int translated = 0;
  constexpr int kRounds = 300;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::uint32_t> damaged = sound;
    damaged[random() % damaged.size()] = random() % 64;
    const absl::Status status = Translate(Binary(damaged)).status();
    EXPECT_FALSE(absl::IsInternal(status)) << status;
    translated += status.ok() ? 1 : 0;
  }
  EXPECT_GT(translated, 0);
  EXPECT_LT(translated, kRounds);
}

}  // namespace
}  // namespace hyb::front::spirv
