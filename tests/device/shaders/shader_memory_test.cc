// Layouts, bindings, variables and atomics in shaders.
#include <algorithm>
#include <numeric>

#include "tests/device/shaders/shader_test.h"

namespace hyb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

class ShaderMemory : public ShaderTest {
 protected:
  // Each element is its own index, so a value that is read tells where it lay.
  template <typename T>
  Buffer<T> Indices(std::size_t count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), 0);
    return context().Upload(values);
  }
};

TEST_P(ShaderMemory, EachLayoutPutsMembersInItsOwnPlaces) {
  const Kernel kernel = Shader(R"(
    struct Item { vec3 a; float b[2]; mat3x2 m; };
    layout(std140, binding = 0) uniform A { float first; Item items[2]; } padded;
    layout(std430, binding = 1) buffer B { float first; Item items[]; } usual;
    layout(scalar, binding = 2) buffer C { float first; Item items[]; } tight;
    layout(std430, row_major, binding = 3) buffer D { mat3x2 m[2]; } rows;
    layout(binding = 4) buffer Results { vec4 results[]; };
    layout(push_constant) uniform P { int one; };
    vec4 probe(Item item) { return vec4(item.a.z, item.b[one], item.m[2][one], item.m[one].x); }
    void main() {
      results[0] = probe(padded.items[one]), results[1] = probe(usual.items[one]), results[2] = probe(tight.items[one]);
      results[3] = vec4(rows.m[one][2], rows.m[0][one][one], (rows.m[0] * vec3(1, 0, 0)).y);
      results[4].xy = vec2(usual.items.length(), tight.items.length());
      rows.m[0][one] = vec2(-1, -2);
    })");
  const Buffer<float> results = context().Zeros<float>(18);
  const Buffer<float> rows = Indices<float>(16);
  kernel({.grid = {1}}, 1, Indices<float>(52), Indices<float>(50), Indices<float>(50), rows, results);
  EXPECT_THAT(results.Download(), ElementsAre(30, 36, 49, 44, 18, 20, 27, 24, 14, 16, 22, 19, 10, 14, 5, 4, 3, 4));
  EXPECT_THAT(rows.Slice(0, 8).Download(), ElementsAre(0, -1, 2, 3, 4, -2, 6, 7));
}

TEST_P(ShaderMemory, AliasedBindingsAreOneBuffer) {
  const Kernel kernel = Shader(R"(
    layout(local_size_x = 4) in;
    layout(set = 1, binding = 3) readonly buffer Words { uint words[]; };
    layout(set = 1, binding = 3) readonly buffer Bytes { uint8_t bytes[]; };
    layout(set = 0, binding = 3) writeonly buffer Shorts { uint16_t shorts[]; };
    void main() {
      const uint i = gl_LocalInvocationIndex;
      shorts[i] = uint16_t((words[i] >> 24) * 100 + bytes[i] + bytes.length() * 1000);
    })");
  const Buffer<std::uint16_t> shorts = context().Zeros<std::uint16_t>(4);
  if (!RanIfSupported(
          [&] { kernel({.grid = {1}}, Named("bytes", Indices<std::uint8_t>(16)), Named("Shorts", shorts)); }))
    return;
  EXPECT_THAT(shorts.Download(), ElementsAre(16300, 16701, 17102, 17503));
}

TEST_P(ShaderMemory, OneBufferMayBeBoundTwice) {
  const Kernel kernel = Shader(R"(
    layout(binding = 0) readonly buffer In { int source[]; };
    layout(binding = 1) writeonly buffer Out { int target[]; };
    void main() { target[gl_WorkGroupID.x] = 2 * source[gl_WorkGroupID.x]; })");
  const Buffer<int> values = Indices<int>(4);
  kernel({}, values, values);
  EXPECT_THAT(values.Download(), ElementsAre(0, 2, 4, 6));
}

TEST_P(ShaderMemory, AnArrayOfBuffersIsGivenElementByElement) {
  const Kernel kernel = Shader(R"(
    layout(binding = 0) buffer Part { int items[]; } parts[3];
    layout(binding = 1) buffer Unused { int unused[]; };
    void main() {
      parts[2].items[0] = parts[0].items[1] + parts[0].items.length();
      parts[2].items[1] = parts[1].items[2] + parts[1].items.length();
    })");
  const Buffer<int> out = context().Zeros<int>(2);
  kernel({.grid = {1}}, Named("parts[0]", Indices<int>(10)), Named("parts[1]", Indices<int>(20)),
         Named("parts[2]", out));
  EXPECT_THAT(out.Download(), ElementsAre(11, 22));
}

TEST_P(ShaderMemory, BufferReferencesAreBuffersAndAllowArithmetic) {
  const Kernel kernel = Shader(R"(
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_buffer_reference_uvec2 : require
    layout(local_size_x = 4) in;
    layout(buffer_reference, buffer_reference_align = 8) buffer Pair { ivec2 both; };
    layout(buffer_reference) buffer Ints { int at[]; };
    layout(push_constant) uniform P { Pair pairs; Ints sums; };
    void main() {
      const uint i = gl_LocalInvocationIndex;
      const ivec2 both = (pairs + i).both;
      Ints(uvec2(sums)).at[i] = both.x + 10 * both.y + 100 * Ints(uint64_t(pairs) + 16).at[i];
    })");
  const Buffer<int> sums = context().Zeros<int>(4);
  kernel({.grid = {1}}, Indices<int>(8), sums);
  EXPECT_THAT(sums.Download(), ElementsAre(410, 532, 654, 776));
}

TEST_P(ShaderMemory, PrivateVariablesTablesAndOutParameters) {
  const Kernel kernel = Shader(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Values { int values[]; };
    struct Entry { bool negate; int weights[2]; };
    const Entry table[3] = {{false, {1, 2}}, {true, {3, 4}}, {false, {5, 6}}};
    int calls = 100;
    void rotate(inout int ring[4], out bool odd) {
      const int first = ring[0];
      for (int k = 0; k < 3; ++k) ring[k] = ring[k + 1];
      ring[3] = first, odd = (++calls & 1) == 1;
    }
    void main() {
      const int i = values[gl_LocalInvocationIndex];
      int ring[4] = {10, 20, 30, 40};
      bool odd = false;
      for (int k = 0; k < i; ++k) rotate(ring, odd);
      ring[i & 3] += 1000;
      const int weight = table[i % 3].weights[int(odd)];
      values[gl_LocalInvocationIndex] = (table[i % 3].negate ? -weight : weight) * ring[0] + calls;
    })");
  const Buffer<int> values = Indices<int>(8);
  kernel({.grid = {1}}, values);
  std::vector<int> want;
  for (int i = 0; i < 8; ++i) {
    const int weight = (i % 3 == 1 ? -1 : 1) * (2 * (i % 3) + 1 + i % 2);
    want.push_back(weight * (10 * (i % 4 + 1) + (i % 4 == 0 ? 1000 : 0)) + 100 + i);
  }
  EXPECT_THAT(values.Download(), ElementsAreArray(want));
}

TEST_P(ShaderMemory, SharedMemoryCarriesStructsAcrossABarrier) {
  const Kernel kernel = Shader(R"(
    layout(local_size_x = 5, local_size_y = 3, local_size_z = 2) in;
    layout(binding = 0) buffer Results { uint results[]; };
    struct Card { bool first; uvec3 place; };
    shared Card cards[30];
    void main() {
      const uint i = gl_LocalInvocationIndex;
      cards[i] = Card(i == 0, gl_GlobalInvocationID);
      barrier();
      const Card card = cards[29 - i];
      const uint block = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y;
      results[block * 30 + i] = uint(card.first) * 1000 + card.place.z * 100 + card.place.y * 10 + card.place.x;
    })");
  const Buffer<unsigned> results = context().Zeros<unsigned>(6 * 30);
  kernel({.grid = {1, 3, 2}}, results);
  std::vector<unsigned> want;
  for (unsigned block = 0; block < 6; ++block) {
    for (int i = 29; i >= 0; --i) {
      want.push_back((i == 0 ? 1000 : 0) + (block / 3 * 2 + i / 15) * 100 + (block % 3 * 3 + i / 5 % 3) * 10 + i % 5);
    }
  }
  EXPECT_THAT(results.Download(), ElementsAreArray(want));
}

TEST_P(ShaderMemory, SharedMemoryCanStartAsZeros) {
  const Kernel kernel = Shader(R"(
    #extension GL_EXT_null_initializer : require
    layout(local_size_x = 48) in;
    layout(binding = 0) buffer Results { uint results[]; };
    shared uint counts[100] = {};
    void main() {
      atomicAdd(counts[99 - gl_LocalInvocationIndex % 2], 1);
      barrier();
      results[gl_GlobalInvocationID.x] = counts[99] + counts[98] + counts[gl_LocalInvocationIndex];
    })");
  const Buffer<unsigned> results = context().Zeros<unsigned>(48 * 20);
  if (!RanIfSupported([&] { kernel({}, results); })) return;
  EXPECT_THAT(results.Download(), Each(48));
}

TEST_P(ShaderMemory, SharedBlocksOverlap) {
  const Kernel kernel = Shader(R"(
    #extension GL_EXT_shared_memory_block : require
    layout(local_size_x = 2) in;
    layout(binding = 0) buffer Results { uint results[]; };
    shared Floats { float floats[2]; };
    shared Words { layout(offset = 4) uint second; };
    void main() {
      floats[gl_LocalInvocationIndex] = gl_LocalInvocationIndex;
      barrier();
      results[gl_LocalInvocationIndex] = second;
    })");
  const Buffer<unsigned> results = context().Zeros<unsigned>(2);
  if (!RanIfSupported([&] { kernel({}, results); })) return;
  EXPECT_THAT(results.Download(), Each(0x3f800000));
}

TEST_P(ShaderMemory, IntegerAtomics) {
  const Kernel kernel = Shader(R"(
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x = 50) in;
    layout(binding = 0) coherent buffer Cells { int cells[]; };
    shared uint highest;
    void main() {
      const int i = int(gl_GlobalInvocationID.x);
      if (gl_LocalInvocationIndex == 0) atomicStore(highest, 0u, gl_ScopeWorkgroup, 0, 0);
      barrier();
      atomicMax(highest, i == 70 ? ~0u : 5u);
      atomicAdd(cells[0], i, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
      atomicMin(cells[1], 10 - i), atomicMax(cells[2], i - 10);
      atomicAnd(cells[3], ~(1 << i % 2)), atomicOr(cells[4], 16 << i % 3), atomicXor(cells[5], i == 3 ? 1 : 0);
      atomicAdd(cells[7], atomicExchange(cells[6], 1));
      if (atomicCompSwap(cells[8], 8, 77) == 8) atomicAdd(cells[9], 1);
      memoryBarrier();
      barrier();
      if (gl_LocalInvocationIndex == 0) atomicAdd(cells[10], int(atomicLoad(highest, gl_ScopeWorkgroup, 0, 0)));
    })");
  const Buffer<int> cells = Indices<int>(11);
  kernel({.grid = {4}}, cells);
  EXPECT_THAT(cells.Download(), ElementsAre(19900, -189, 189, 0, 116, 4, 1, 7 + 6 + 199, 77, 10, 10 + 15 - 1));
}

TEST_P(ShaderMemory, WideAndFloatAtomics) {
  const Kernel kernel = Shader(R"(
    #extension GL_EXT_shader_atomic_int64 : require
    #extension GL_EXT_shader_atomic_float : require
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Wide { uint64_t wide[]; };
    layout(binding = 1) buffer Floats { float floats[]; };
    void main() {
      const uint i = gl_GlobalInvocationID.x;
      atomicAdd(wide[0], 0x80000000ul), atomicMax(wide[1], uint64_t(i) << 40);
      atomicAdd(floats[0], 0.5), atomicExchange(floats[1], 2.5);
    })");
  const Buffer<std::uint64_t> wide = context().Zeros<std::uint64_t>(2);
  const Buffer<float> floats = context().Zeros<float>(2);
  if (!RanIfSupported([&] { kernel({.grid = {4}}, wide, floats); })) return;
  EXPECT_THAT(wide.Download(), ElementsAre(std::uint64_t{64} << 32, std::uint64_t{127} << 40));
  EXPECT_THAT(floats.Download(), ElementsAre(64, 2.5));
}

TEST_P(ShaderMemory, FloatAtomicsFindExtremes) {
  const Kernel kernel = Shader(R"(
    #extension GL_EXT_shader_atomic_float2 : require
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Floats { float floats[]; };
    void main() {
      const float x = float(gl_GlobalInvocationID.x) - 20.5;
      atomicMin(floats[0], x), atomicMax(floats[1], x);
    })");
  const Buffer<float> floats = context().Zeros<float>(2);
  if (!RanIfSupported([&] { kernel({.grid = {2}}, floats); })) return;
  EXPECT_THAT(floats.Download(), ElementsAre(-20.5, 42.5));
}

TEST_P(ShaderMemory, APrivateArrayMayBeLarge) {
  const Buffer<int> values = context().Upload(std::vector{5000, 17});
  Shader(R"(
    layout(local_size_x = 2) in;
    layout(binding = 0) buffer Values { int values[]; };
    void main() {
      const uint t = gl_LocalInvocationIndex;
      int squares[8192];
      for (int i = 0; i <= values[t]; ++i) squares[i] = i * i;
      values[t] = squares[values[t] / 2];
    })")({.grid = {1}}, values);
  EXPECT_EQ(values.Download(), (std::vector{2500 * 2500, 8 * 8}));
}

HYB_ON_EVERY_DEVICE(ShaderMemory);

}  // namespace
}  // namespace hyb::test
