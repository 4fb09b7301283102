#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/server/raw_client.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kScale = R"(
  device: "cpu"
  source { path: "scale.cu" text: "__constant__ float bias = 1; __device__ unsigned long long total;"
    "__global__ void scale(int n, float factor, const float* in, float* out) {"
    "  if (threadIdx.x < n) out[threadIdx.x] = factor * in[threadIdx.x] + bias;"
    "  if (threadIdx.x == 0) total = (1ull << 60) + n, printf(\"n is %d\\n\", n); }" }
)";

class OneShot : public ::testing::Test {
 protected:
  grpc::Status Run(std::string_view start, const std::string& rest) {
    return client_.compute().Run(client_.Call().get(), Parse<v1::RunRequest>(std::string(start) + rest), &response_);
  }

  Daemon daemon_;
  RawClient client_{daemon_};
  v1::RunResponse response_;
};

TEST_F(OneShot, TakesNumbersAndVariablesAndGivesThemBack) {
  const grpc::Status status = Run(kScale, R"(
    arguments { name: "n" number: 3 }
    arguments { name: "factor" number: 2.5 }
    arguments { name: "bias" number: 100 }
    arguments { name: "in" numbers { values: [1, 2, 4] } }
    arguments { name: "out" zeros: 3 }
    outputs: ["out", "total"])");
  ASSERT_EQ(status.error_message(), "");
  EXPECT_EQ(response_.device(), "cpu:0");
  EXPECT_EQ(response_.printed(), "n is 3\n");
  EXPECT_EQ(response_.outputs(0).element(), v1::FLOAT32);
  EXPECT_THAT(response_.outputs(0).numbers().values(), ElementsAre(102.5, 105, 110));
  // A double would round it.
  EXPECT_EQ(response_.outputs(1).data(), std::string("\3\0\0\0\0\0\0\x10", 8));
  EXPECT_TRUE(client_.Status().contexts().empty());
}

TEST_F(OneShot, SamplesOneImageIntoAnother) {
  constexpr std::string_view kShader = R"(device: "cpu" source { language: GLSL text: "#version 450\n"
    "layout(binding = 0) uniform sampler2D ramp; layout(binding = 1, r8) uniform image2D dot;"
    "void main() { imageStore(dot, ivec2(0), textureLod(ramp, vec2(0), 0)); }" }
    arguments { name: "dot" image { format: "r8" } } outputs: "dot")";
  const auto with = [&](const std::string& ramp) {
    return Run(kShader, R"( arguments { name: "ramp" image { format: "r8" width: 2 } )" + ramp + "}").error_message();
  };
  ASSERT_EQ(with(R"(data: "AC" sampler { address_x: REPEAT })"), "");
  EXPECT_EQ(response_.outputs(0).data(), "B");
  EXPECT_THAT(with(R"(data: "A")"), HasSubstr("the image takes 2 bytes"));
  EXPECT_THAT(with("sampler { address_x: 9 }"), HasSubstr("unknown mode"));
}

TEST_F(OneShot, RunsAShaderOnBytesWithAUniformBlockGivenByMember) {
  const grpc::Status status = Run(R"(device: "cpu" source { language: GLSL text: "#version 450\n"
      "layout(local_size_x = 2) in; layout(binding = 0) uniform U { uint add; uvec2 masks; } u;"
      "layout(binding = 1) buffer B { uint v[]; };"
      "void main() { uint i = gl_GlobalInvocationID.x; v[i] = (v[i] + u.add) ^ u.masks[i]; }" })",
                                  R"(
    arguments { name: "u.add" number: 1 }
    arguments { name: "masks" numbers { values: [0, 32] } }
    arguments { name: "v" data: "aaaabbbb" }
    outputs: "v")");
  ASSERT_EQ(status.error_message(), "");
  EXPECT_EQ(response_.outputs(0).data(), "baaaCbbb");
}

TEST_F(OneShot, ARefusalNamesWhatIsWrong) {
  const std::string buffers = R"(arguments { name: "in" zeros: 1 } arguments { name: "out" zeros: 1 } )";
  const std::string numbers = R"(arguments { name: "n" number: 1 } arguments { name: "factor" number: 1 } )";
  const std::vector<std::tuple<std::string, grpc::StatusCode, std::string>> cases = {
      {buffers, grpc::INVALID_ARGUMENT, "argument 'n' of scale is missing"},
      {buffers + numbers + R"(arguments { name: "m" number: 1 })", grpc::INVALID_ARGUMENT, "no parameter 'm'"},
      {buffers + R"(arguments { name: "n" number: 1.5 })", grpc::INVALID_ARGUMENT, "1.5 does not fit int32"},
      {numbers + R"(arguments { name: "in" numbers { values: [1, 1e39] } })", grpc::INVALID_ARGUMENT, "element 1"},
      {buffers + numbers + "shape { block { x: 64 y: 32 } }", grpc::INVALID_ARGUMENT, "2048 threads"},
      {buffers + numbers + "outputs: 'n'", grpc::INVALID_ARGUMENT, "output 'n'"},
      {buffers + numbers + "entry: 'other'", grpc::NOT_FOUND, "other"},
      {numbers + R"(arguments { name: "out" zeros: 100000000 } outputs: "out")", grpc::RESOURCE_EXHAUSTED, "'out'"},
  };
  for (const auto& [request, code, message] : cases) {
    const grpc::Status status = Run(kScale, request);
    EXPECT_EQ(status.error_code(), code) << request;
    EXPECT_THAT(status.error_message(), HasSubstr(message));
  }
}

TEST_F(OneShot, ANamedDeviceNeverFallsBack) {
  EXPECT_EQ(Run("device: 'vulkan:99'", "").error_code(), grpc::NOT_FOUND);
  EXPECT_EQ(Run("device: 'cpu:1'", "").error_code(), grpc::NOT_FOUND);
  EXPECT_THAT(Run("device: 'gpu'", "").error_message(), HasSubstr("'gpu' is not a device"));
}

TEST_F(OneShot, AFailedRunDiffersFromARefusal) {
  const grpc::Status status =
      Run(R"(device: "cpu" source { path: "f.cu" text: "__global__ void f() { __trap(); }" })", "");
  EXPECT_EQ(status.error_code(), grpc::ABORTED);
  EXPECT_THAT(status.error_message(), HasSubstr("kernel f"));
}

TEST_F(OneShot, ALongCompileErrorStillArrives) {
  std::string body;
  for (int line = 0; line < 15; ++line) body += "*out = " + std::string(1500, 'x') + std::to_string(line) + ";\\n";
  const grpc::Status status =
      Run(R"(device: "cpu" source { path: "f.cu" text: "__global__ void f(int* out) {\n)" + body + R"(}" })", "");
  EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(status.error_message(), HasSubstr("f.cu:2:8"));
}

}  // namespace
}  // namespace hyb::test
