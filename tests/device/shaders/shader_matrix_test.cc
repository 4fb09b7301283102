// GL_KHR_cooperative_matrix, whether or not the device has the shape.
#include <algorithm>
#include <climits>

#include "tests/device/shaders/shader_test.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

class ShaderMatrix : public ShaderTest {
 protected:
  Kernel MatrixShader(const std::string& body) {
    return Shader(R"(
      #extension GL_KHR_cooperative_matrix : require
      #extension GL_KHR_memory_scope_semantics : require
      #define MATRIX(Element, rows, columns, use) coopmat<Element, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>
      #define ROWS gl_CooperativeMatrixLayoutRowMajor
      #define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
      )" + body);
  }
};

// Each of two subgroups has matrices of its own, 32 numbers from row to row, and makes 2 * (A * B + C) - C.
constexpr const char* kProduct = R"(
  layout(local_size_x = 64) in;
  layout(binding = 0) buffer In {{ int numbers[]; }};
  layout(binding = 1) buffer Out {{ int results[]; }};
  shared {3} factors[4096];
  shared {4} sums[2048];
  void main() {{
    for (uint i = gl_LocalInvocationIndex; i < 2048; i += 64) {{
      factors[i] = {3}(numbers[i]);
      factors[2048 + i / 1024 * 1024 + i % 32 * 32 + i / 32 % 32] = {3}(numbers[2048 + i]);
      sums[i] = {4}(numbers[4096 + i]);
    }}
    barrier();
    const uint start = gl_SubgroupID * 1024;
    MATRIX({3}, {0}, {2}, A) a;
    MATRIX({3}, {2}, {1}, B) b;
    MATRIX({4}, {0}, {1}, Accumulator) c;
    coopMatLoad(a, factors, start, 32, ROWS);
    coopMatLoad(b, factors, 2048 + start, 32, COLUMNS);
    coopMatLoad(c, sums, start, 32, ROWS);
    barrier();
    coopMatStore(coopMatMulAdd(a, b, c) * {4}(2) - c, sums, start, 32, ROWS);
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < 2048; i += 64) results[i] = int(sums[i]);
  }})";

TEST_P(ShaderMatrix, MultipliesInEachShapeAndType) {
  struct Case {
    int rows, columns, depth;
    std::string factor, sum;
  };
  for (const auto& [rows, columns, depth, factor, sum] : {Case{16, 16, 16, "float16_t", "float"},
                                                          {16, 8, 8, "float16_t", "float16_t"},
                                                          {8, 32, 16, "float16_t", "float"},
                                                          {16, 16, 32, "int8_t", "int"},
                                                          {16, 8, 32, "uint8_t", "uint"},
                                                          {4, 12, 10, "float", "float"}}) {
    const std::vector<int> numbers = factor[0] == 'u' ? Random(6144, 0, 255) : Random(6144, -4, 4);
    std::vector<int> want(numbers.begin() + 4096, numbers.end());
    for (int i = 0; i < 2048; ++i) {
      for (int k = 0; k < depth && i % 32 < columns && i / 32 % 32 < rows; ++k) {
        want[i] += 2 * numbers[i / 32 * 32 + k] * numbers[2048 + i / 1024 * 1024 + k * 32 + i % 32];
      }
    }
    const Buffer<int> out = context().Zeros<int>(2048);
    MatrixShader(fmt::format(kProduct, rows, columns, depth, factor, sum))({.grid = {1}}, context().Upload(numbers),
                                                                           out);
    EXPECT_EQ(out.Download(), want) << rows << " " << columns << " " << depth << " " << factor;
  }
}

TEST_P(ShaderMatrix, ElementsAreConvertedIndexedAndStoredByVectors) {
  const std::vector<int> whole = Random(256, -100, 100);
  const Buffer<float> out = context().Zeros<float>(512);
  MatrixShader(R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer In { float numbers[]; };
    layout(binding = 1) buffer Out { vec4 results[]; };
    void main() {
      MATRIX(float, 16, 16, Accumulator) loaded, ones = MATRIX(float, 16, 16, Accumulator)(1);
      coopMatLoad(loaded, numbers, 0, 16, ROWS);
      MATRIX(float16_t, 16, 16, Accumulator) halves = MATRIX(float16_t, 16, 16, Accumulator)(loaded + ones);
      for (int i = 0; i < halves.length(); ++i) halves[i] = max(halves[i], float16_t(0));
      coopMatStore(-MATRIX(float, 16, 16, Accumulator)(halves), results, 4, 8, COLUMNS);
    })")({.grid = {1}}, context().Upload(std::vector<float>(whole.begin(), whole.end())), out);
  std::vector<float> want(512);
  for (int i = 0; i < 256; ++i) want[16 + i % 16 * 32 + i / 16] = static_cast<float>(-std::max(whole[i] + 1, 0));
  EXPECT_EQ(out.Download(), want);
}

TEST_P(ShaderMatrix, SumsSaturateWhereAsked) {
  const Buffer<int> out = context().Zeros<int>(256);
  MatrixShader(R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Out { int results[]; };
    void main() {
      MATRIX(int8_t, 16, 32, A) a = MATRIX(int8_t, 16, 32, A)(-100);
      MATRIX(int8_t, 32, 16, B) b = MATRIX(int8_t, 32, 16, B)(100);
      MATRIX(int, 16, 16, Accumulator) c = MATRIX(int, 16, 16, Accumulator)(-2147483000);
      coopMatStore(coopMatMulAdd(a, b, c, gl_MatrixOperandsSaturatingAccumulation), results, 0, 16, ROWS);
    })")({.grid = {1}}, out);
  EXPECT_THAT(out.Download(), Each(INT_MIN));
}

TEST_P(ShaderMatrix, PastABuffersEndItReadsZerosAndWritesNothing) {
  const Kernel kernel = MatrixShader(R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer In { float numbers[]; };
    layout(binding = 1) buffer Out { float results[]; };
    void main() {
      MATRIX(float, 16, 16, Accumulator) c;
      coopMatLoad(c, numbers, 0, 16, ROWS);
      coopMatStore(c + MATRIX(float, 16, 16, Accumulator)(1), results, 0, 16, ROWS);
    })");
  const Buffer<float> out = context().Upload(std::vector(256, 7.0F));
  kernel({.grid = {1}}, context().Upload(std::vector(256, 2.0F)).Slice(0, 100), out.Slice(0, 200));
  std::vector<float> want(256, 7);
  std::fill_n(std::fill_n(want.begin(), 100, 3), 100, 1);
  EXPECT_EQ(out.Download(), want);
}

TEST_P(ShaderMatrix, FactorsInVectorsOfWordsEndWithTheirBuffer) {
  constexpr int kHalves = 168;  // Ten lines and a half.
  std::vector<unsigned> words(128);
  for (int i = 0; i < 256; ++i) words[i / 2] |= (0x6400U + i) << (i % 2 * 16);  // The half 1024 + i.
  const Buffer<float> out = context().Zeros<float>(256);
  MatrixShader(R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer In { uvec4 factors[]; };
    layout(binding = 1) buffer Out { float results[]; };
    void main() {
      MATRIX(float16_t, 16, 16, A) a;
      MATRIX(float16_t, 16, 16, B) b;
      coopMatLoad(a, factors, 0, 2, ROWS);
      coopMatLoad(b, factors, 0, 2, COLUMNS);
      a -= MATRIX(float16_t, 16, 16, A)(1024);
      coopMatStore(coopMatMulAdd(a, b, MATRIX(float, 16, 16, Accumulator)(0)), results, 0, 16, ROWS);
    })")({.grid = {1}}, context().Upload(words).Slice(0, kHalves / 2), out);
  const auto at = [](int i) { return i < kHalves ? 1024 + i : 0; };
  const std::vector<float> got = out.Download();
  for (int i = 0; i < 256; ++i) {
    int want = 0;
    for (int k = 0; k < 16; ++k) want += (at(i / 16 * 16 + k) - 1024) * at(i % 16 * 16 + k);
    EXPECT_NEAR(got[i], want, 8) << i;
  }
}

TEST_P(ShaderMatrix, AShortSubgroupIsRefusedWithItsLine) {
  const auto launch = [&] {
    MatrixShader(R"(
      layout(local_size_x = 48) in;
      layout(binding = 0) buffer Out { float results[]; };
      void main() {
        MATRIX(float, 16, 16, Accumulator) ones = MATRIX(float, 16, 16, Accumulator)(1);
        coopMatStore(ones, results, 0, 16, ROWS);
      })")({.grid = {1}}, context().Zeros<float>(256));
  };
  EXPECT_THAT(ErrorOf(launch), IsRefusal(AllOf(HasSubstr("whole subgroups"), HasSubstr("kernel.comp:"))));
}

HYB_ON_EVERY_DEVICE(ShaderMatrix);

}  // namespace
}  // namespace hyb::test
