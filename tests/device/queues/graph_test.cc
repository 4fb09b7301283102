// Graphs: steps that are recorded once and replayed with new inputs.
#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kAxpy = R"(
  __global__ void axpy(int a, const int* x, int* y) { y[threadIdx.x] += a * x[threadIdx.x]; })";

const LaunchOptions kOne = {.grid = 1, .block = 1};

class Graphs : public DeviceTest {};

TEST_P(Graphs, EachReplayTakesItsOwnInputs) {
  const Kernel axpy = Cuda(kAxpy);
  const Buffer<int> x = context().Upload(std::vector{1, 2, 3});
  const Buffer<int> between = context().Zeros<int>(3);
  const Buffer<int> first = context().Zeros<int>(3);
  const Buffer<int> second = context().Zeros<int>(3);
  const Buffer<int> last = context().Zeros<int>(3);
  const Graph graph =
      context().Record(Steps()
                           .Fill(between, 100)
                           .Launch(axpy, {.block = 3}, Input(0), x, between)
                           .Launch(axpy, {.block = 3}, Named("y", Input(1)), Named("x", between), Named("a", Input(0)))
                           .Copy(between, last));
  graph(2, first);
  graph(-1, second);
  graph(1, second);
  EXPECT_THAT(first.Download(), ElementsAre(204, 208, 212));
  EXPECT_THAT(second.Download(), ElementsAre(2, 4, 6));
  EXPECT_THAT(last.Download(), ElementsAre(101, 102, 103));
}

TEST_P(Graphs, KeepsItsKernelsAndBuffersAlive) {
  const Buffer<int> y = context().Zeros<int>(2);
  const Graph graph =
      context().Record(Steps().Launch(Cuda(kAxpy), {.block = 2}, 3, context().Upload(std::vector{1, 2}), y));
  const Queue queue = context().CreateQueue();
  context().Synchronize();
  for (int round = 0; round < 1000; ++round) graph.Replay({}, queue);
  EXPECT_THAT(y.Download(queue), ElementsAre(3000, 6000));
}

TEST_P(Graphs, ARefusedStepStopsThoseBeforeIt) {
  const Buffer<int> y = context().Zeros<int>(2);
  const Graph graph = context().Record(Steps().Fill(y, 7).Launch(Cuda(kAxpy), {.block = 2}, 1, Input(0), y));
  const auto message_of = [&](const std::function<void()>& action) {
    const std::optional<Error> error = ErrorOf(action);
    return error && !error->failed() ? std::string(error->what()) : "no refusal";
  };
  EXPECT_THAT(message_of([&] { graph(context().Zeros<float>(2)); }), HasSubstr("step 2 of the graph: argument 'x'"));
  EXPECT_THAT(message_of([&] { graph(); }), HasSubstr("takes 1 inputs, but 0 were given"));
  EXPECT_THAT(message_of([&] { graph(Input(0)); }), HasSubstr("no value was given"));
  EXPECT_THAT(message_of([&] { Cuda(kAxpy)({}, 1, Input(0), y); }), HasSubstr("this is no graph"));
  EXPECT_THAT(y.Download(), Each(0));
}

TEST_P(Graphs, UniformBlocksOfDifferentStepsStayApart) {
  const Kernel append = Glsl(R"(#version 450
    layout(local_size_x = 1) in;
    layout(binding = 0) uniform Settings { int digit; };
    layout(binding = 1) buffer Number { int number[]; };
    void main() { number[0] = 10 * number[0] + digit; })");
  const Buffer<int> number = context().Zeros<int>(1);
  const Graph graph = context().Record(Steps()
                                           .Launch(append, {}, Named("digit", 1), Named("number", number))
                                           .Launch(append, {}, Named("digit", Input(0)), Named("number", number)));
  graph(2);
  graph(3);
  EXPECT_THAT(number.Download(), ElementsAre(1213));
}

TEST_P(Graphs, ALongOneKeepsItsOrderAmongOtherCommands) {
  const Kernel affine = Cuda("__global__ void affine(unsigned* x, unsigned by) { *x = 3 * *x + by; }");
  const Buffer<unsigned> x = context().Zeros<unsigned>(1), copy = context().Zeros<unsigned>(1);
  Steps steps;
  for (int step = 0; step < 300; ++step) {
    step % 2 == 0 ? steps.Launch(affine, kOne, x, step) : steps.Launch(affine, kOne, x, Input(0));
  }
  const Graph graph = context().Record(steps.Copy(x, copy));
  unsigned want = 0;
  for (unsigned round = 0; round < 40; ++round) {
    affine(kOne, x, round);
    graph(round % 2);
    want = 3 * want + round;
    for (unsigned step = 0; step < 300; ++step) want = 3 * want + (step % 2 == 0 ? step : round % 2);
    if (round < 16 || round == 39) ASSERT_THAT(copy.Download(), ElementsAre(want));
  }
}

TEST_P(Graphs, AFaultNamesItsKernelAfterManyReplays) {
  for (const std::string fault : {"assert(*x < 41)", "if (*x == 41) __trap()"}) {
    const Module module = Compile({.text = R"(#include <cassert>
      __global__ void bump(int* x) { ++*x; }
      __global__ void guard(int* x) { )" + fault +
                                           "; }"});
    const Buffer<int> x = context().Zeros<int>(1);
    const Graph graph = context().Record(
        Steps().Launch(module["bump"], kOne, x).Launch(module["guard"], kOne, x).Launch(module["bump"], kOne, x));
    for (int round = 0; round < 20; ++round) ASSERT_FALSE(ErrorOf([&] { graph(); }));
    EXPECT_THAT(ErrorOf([&] { graph(); }), IsFailure(HasSubstr("kernel guard")));
  }
}

TEST_P(Graphs, EveryReplayPrints) {
  const Graph graph =
      context().Record(Steps().Launch(Cuda(R"(__global__ void f() { printf("x"); })"), {.grid = 1, .block = 1}));
  for (std::size_t round = 1; round < 12; ++round) {
    graph();
    EXPECT_EQ(printed(), std::string(round, 'x'));
  }
}

TEST_P(Graphs, AnEmptyOneDoesNothing) {
  EXPECT_FALSE(ErrorOf([&] { context().Record(Steps())(); }));
}

HYB_ON_EVERY_DEVICE(Graphs);

}  // namespace
}  // namespace hyb::test
