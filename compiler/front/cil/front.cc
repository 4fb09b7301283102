#include "compiler/front/cil/front.h"

#include <google/protobuf/util/json_util.h>

#include "compiler/front/cil/escapes.h"
#include "compiler/front/cil/print.h"
#include "compiler/front/cil/read.h"

namespace hyb::front::cil {

absl::StatusOr<Source> ToCuda(const Source& source) {
  il::Program message;
  std::string_view json = source.main.content;
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
  if (const auto parsed = google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message);
      !parsed.ok())
    return InvalidArgument("{} is not resolved IL: {}", source.main.path, parsed.message().ToString());
  HYB_ASSIGN_OR_RETURN(const Program program, Program::Validate(std::move(message)));

  std::vector<Body> bodies;
  for (const il::Method& method : program->methods()) {
    HYB_ASSIGN_OR_RETURN(bodies.emplace_back(), Read(program, method));
  }
  FindEscapes(bodies);

  Source result{.main = {source.main.path + ".cu", Print(program, bodies)},
                .headers = source.headers,
                .include_directories = source.include_directories,
                .defines = source.defines,
                .fast_math = source.fast_math};
  if (!source.fast_math) result.defines.push_back({"HYB_NO_FMAD", "1"});
  return result;
}

}  // namespace hyb::front::cil
