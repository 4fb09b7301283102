// Whatever a program of resolved IL holds, the front end refuses it or writes a source.
#include <google/protobuf/util/json_util.h>

#include "compiler/front/cil/front.h"
#include "tests/fuzz/mutate.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hyb::fuzz::Case input;
  hyb::Source source{.language = hyb::Language::kCil};
  if (!hyb::fuzz::Parse(data, size, input) ||
      !google::protobuf::util::MessageToJsonString(input.program(), &source.main.content).ok()) {
    return -1;
  }
  hyb::front::cil::ToCuda(source).IgnoreError();
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t limit, unsigned seed) {
  return hyb::fuzz::MutateCase("program", data, size, limit, seed);
}
