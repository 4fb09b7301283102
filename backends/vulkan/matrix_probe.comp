#version 450
// Counts the elements of cooperative matrices that do not lie as kMatricesInQuads says. See probe.cc.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require

layout(local_size_x = 32) in;

layout(buffer_reference, std430) buffer Findings { uint misplaced; };
layout(push_constant) uniform Arguments { layout(offset = 48) Findings findings; };

// Each element of these is its own index, as far as it fits.
shared float16_t halves[256];
shared float floats[256];
shared uint8_t bytes[288];

// `run` neighbours lie in one word.
#define CHECK(Element, numbers, rows, columns, use, order, run, length_of_line)            \
  {                                                                                        \
    coopmat<Element, gl_ScopeSubgroup, rows, columns, use> matrix;                         \
    coopMatLoad(matrix, numbers, 0, 16, order);                                            \
    if (matrix.length() != rows * columns / 32) ++misplaced;                               \
    for (uint i = 0; i < matrix.length(); ++i) {                                           \
      const uint word = i / run, words = length_of_line / (4 * run);                       \
      const uint line = word / words * 8 + lane / 4;                                       \
      const uint place = (word % words * 4 + lane % 4) * run + i % run;                    \
      if (uint(matrix[i]) != uint(numbers[line * 16 + place])) ++misplaced;                \
    }                                                                                      \
  }

void main() {
  const uint lane = gl_LocalInvocationIndex;
  for (uint i = lane; i < 256; i += 32) {
    halves[i] = float16_t(i);
    floats[i] = float(i);
  }
  for (uint i = lane; i < 288; i += 32) bytes[i] = uint8_t(i);
  barrier();
  const int by_rows = gl_CooperativeMatrixLayoutRowMajor, by_columns = gl_CooperativeMatrixLayoutColumnMajor;
  uint misplaced = 0;
  CHECK(float16_t, halves, 16, 16, gl_MatrixUseA, by_rows, 2, 16)
  CHECK(float16_t, halves, 16, 8, gl_MatrixUseB, by_columns, 2, 16)
  CHECK(float16_t, halves, 16, 16, gl_MatrixUseB, by_columns, 2, 16)
  CHECK(float, floats, 16, 8, gl_MatrixUseAccumulator, by_rows, 2, 8)
  CHECK(float, floats, 16, 16, gl_MatrixUseAccumulator, by_rows, 2, 16)
  CHECK(uint8_t, bytes, 16, 32, gl_MatrixUseA, by_rows, 4, 32)
  CHECK(uint8_t, bytes, 32, 8, gl_MatrixUseB, by_columns, 4, 32)
  atomicAdd(findings.misplaced, misplaced);
}
