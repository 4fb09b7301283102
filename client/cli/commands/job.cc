#include "client/cli/commands/job.h"

#include <span>

#include "client/cli/data/array_file.h"
#include "client/cli/data/convert.h"
#include "client/cli/data/layout.h"
#include "client/cli/terminal/errors.h"
#include "client/cli/terminal/transfer.h"
#include "client/cpp/raise.h"
#include "client/cpp/reflection.h"

namespace hyb::cli {
namespace {

// A uniform block is one value, so a list of exactly its numbers passes over its padding.
bool ListsWholeBlock(const Value& value, const ArgumentField& place) {
  const auto* list = std::get_if<List>(&value);
  const std::optional<Binding>& binding = place.parameter->binding;
  return list != nullptr && binding && binding->uniform &&
         list->numbers.size() == CountLeaves(place.field.type->element());
}

}  // namespace

Job::Job(Context context, const SourceCode& source, const JobOptions& options)
    : context_(std::move(context)),
      module_(context_.Compile(source, options.entry)),
      kernel_(module_[options.entry]),
      launch_(options.launch),
      table_(options.table) {
  for (const Assignment& assignment : options.assignments) Assign(assignment, options);
  AddSamplers(options);
  for (const Save& save : options.saves) {
    Regarding("--save " + save.name, [&] {
      const View& view = outputs_.emplace(save.name, FindOutput(save.name)).first->second;
      const Array empty{view.dtype, view.shape, "", view.image};
      CheckFormat(save.file, empty);
    });
  }
  for (const std::string& name : options.prints) {
    outputs_.emplace(name, Regarding("--print " + name, [&] { return FindOutput(name); }));
  }
  // So that a refused allocation stops the job here, and the uploads count in no launch's time.
  context_.Synchronize();
}

absl::StatusOr<ArgumentField> Job::FindParameter(const std::string& name) const {
  return FindArgument(kernel_.state().signature, name);
}

void Job::Assign(const Assignment& assignment, const JobOptions& options) {
  const std::string& name = assignment.name;
  const absl::StatusOr<ArgumentField> place = FindParameter(name);
  if (place.ok()) {
    const std::string subject = fmt::format("argument '{}' of {}", name, kernel_.name());
    const auto convert = [&] {
      if (image::ResourceOf(*place->parameter)) return ToImage(assignment, *place->parameter, options);
      return ToArgument(name, assignment.value, *place);
    };
    arguments_.push_back(Named(name, Regarding(subject, convert)));
    return;
  }
  const auto part = absl::IsNotFound(place.status()) ? detail::FindVariable(module_, name) : std::nullopt;
  if (!part) detail::Raise(place.status());
  const Array array = Regarding(fmt::format("variable '{}'", name), [&] {
    return ToValue(WithTableRead(assignment.value, part->type), part->type, Coverage::kStart);
  });
  const RawBuffer buffer = module_.RawVariable(name);
  buffer.Write(array.data());
  if (array.size_bytes() == buffer.size()) variables_.insert_or_assign(name, View{buffer, array.dtype, array.shape});
}

// Also refuses options that name nothing which they could describe.
void Job::AddSamplers(const JobOptions& options) {
  const auto resource_of = [&](const std::string& name) {
    const absl::StatusOr<ArgumentField> place = FindParameter(name);
    if (!place.ok()) detail::Raise(place.status());
    return image::ResourceOf(*place->parameter);
  };
  for (const auto& [name, unused] : options.images) {
    const std::optional<image::Resource> resource = resource_of(name);
    if (!resource || !resource->has_image()) Refuse("--image {}: that parameter is no image", name);
  }
  for (const auto& [name, sampler] : options.samplers) {
    const std::optional<image::Resource> resource = resource_of(name);
    if (!resource || !resource->has_sampler()) Refuse("--sampler {}: that parameter takes no sampler", name);
    if (!resource->has_image()) arguments_.push_back(Named(name, sampler));
  }
}

template <typename Option>
const Option* Job::FindOption(const std::map<std::string, Option>& options, const Parameter& parameter) const {
  for (const auto& [name, option] : options) {
    const absl::StatusOr<ArgumentField> place = FindParameter(name);
    if (place.ok() && place->parameter == &parameter) return &option;
  }
  return nullptr;
}

Argument Job::ToImage(const Assignment& assignment, const Parameter& parameter, const JobOptions& options) {
  const image::Resource resource = image::ResourceOf(parameter).value_or(image::Resource{});
  if (!resource.has_image()) Refuse("it is a sampler; give it as in --sampler {}=linear,clamp", assignment.name);
  if (std::holds_alternative<std::nullptr_t>(assignment.value)) return nullptr;
  const ImageOptions* const given = FindOption(options.images, parameter);
  const ImageOptions chosen = given != nullptr ? *given : ImageOptions();
  const auto* const like = std::get_if<Like>(&assignment.value);
  if (like != nullptr && !FindModel(*like).image) Refuse("'{}' is a buffer, and no image", like->name);
  const Type texel{.kind = Type::Kind::kScalar, .size = SizeOf(resource.scalar), .scalar = resource.scalar};
  const Texels texels = like != nullptr ? TexelsLike(*FindModel(*like).image, resource, chosen)
                                        : ToTexels(WithTableRead(assignment.value, texel), resource, chosen,
                                                   context_.device().limits.buffer_bytes);
  const auto& [format, kind, width, height, depth, layers, levels] = texels.layout;
  const Image whole = context_.CreateImage(
      {std::string(image::NameOf(format)), static_cast<ImageKind>(kind), width, height, depth, layers, levels});
  Upload(assignment.name, std::as_bytes(std::span(texels.bytes)), whole.raw());
  const Array first = ArrayFor(texels.layout.Level(0), resource.arrayed);
  Remember(assignment.name, {&parameter}, {whole.Level(0).raw(), first.dtype, first.shape, first.image});
  const Sampler* const sampler = FindOption(options.samplers, parameter);
  return sampler != nullptr ? whole.With(*sampler) : whole;
}

void Job::Remember(const std::string& name, const ArgumentField& place, const View& view) {
  buffers_.insert_or_assign({place.parameter, place.field.offset}, view);
  if (!place.parameter->read_only) writable_.insert_or_assign(name, view);
}

const Job::View& Job::FindModel(const Like& like) const {
  const absl::StatusOr<ArgumentField> place = FindParameter(like.name);
  const auto found = place.ok() ? buffers_.find({place->parameter, place->field.offset}) : buffers_.end();
  if (found == buffers_.end()) Refuse("like:{0} needs a buffer or image '{0}' before it", like.name);
  return found->second;
}

Value Job::WithTableRead(const Value& value, const Type& type) const {
  const auto* path = std::get_if<std::filesystem::path>(&value);
  if (path == nullptr || !IsTable(FormatOf(*path))) return value;
  const std::optional<Scalar> sole = SoleScalar(type.kind == Type::Kind::kPointer ? type.element() : type);
  return ReadTable(*path, table_, !sole || IsFloat(*sole));
}

Argument Job::ToArgument(const std::string& name, const Value& given, const ArgumentField& place) {
  const Type& type = *place.field.type;
  const auto* const like = std::get_if<Like>(&given);
  const Value value = like != nullptr ? Generator{.shape = FindModel(*like).shape} : WithTableRead(given, type);
  // The server converts a lone number, or says why the parameter cannot take it.
  if (const auto* number = std::get_if<Number>(&value))
    return std::visit([](auto held) { return Argument(held); }, *number);
  if (type.kind != Type::Kind::kPointer) return Argument::FromBytes(ToValue(value, type, Coverage::kWhole).data());
  if (std::holds_alternative<std::nullptr_t>(value)) return nullptr;

  const Array array = ListsWholeBlock(value, place)
                          ? ToValue(value, type.element(), Coverage::kWhole)
                          : ToBuffer(value, type.element(), context_.device().limits.buffer_bytes);
  const RawBuffer buffer = context_.Allocate(array.size_bytes());
  Upload(name, array.data(), buffer);
  Remember(name, place, {buffer, array.dtype, array.shape});
  return buffer;
}

Job::View Job::FindOutput(const std::string& name) const {
  const absl::StatusOr<ArgumentField> place = FindParameter(name);
  if (place.ok()) {
    const Type& type = *place->field.type;
    if (type.kind != Type::Kind::kPointer) Refuse("it is {}, not a buffer or variable", type.name);
    const auto given = buffers_.find({place->parameter, place->field.offset});
    if (given == buffers_.end())
      Refuse("argument '{0}' of {1} is missing; give it as a buffer, such as {0}=zeros:N", name, kernel_.name());
    return given->second;
  }
  if (const auto given = variables_.find(name); given != variables_.end()) return given->second;
  const std::optional<detail::VariablePart> part = detail::FindVariable(module_, name);
  if (!part) detail::Raise(place.status());
  const Array array = ArrayFor(part->type);
  return {module_.RawVariable(name), array.dtype, array.shape};
}

std::vector<Timing> Job::Launch(int times) const {
  std::vector<Timing> timings(times);
  for (Timing& timing : timings) timing = Launch();
  return timings;
}

Arrays Job::DownloadAll() const {
  Views views = outputs_;
  views.insert(writable_.begin(), writable_.end());
  for (const auto& [name, type] : detail::VariablesOf(module_)) {
    // An address is another on each device.
    if (!IsNumeric(type)) continue;
    const Array array = ArrayFor(type);
    views.try_emplace(name, View{module_.RawVariable(name), array.dtype, array.shape});
  }
  return Download(views);
}

Arrays Job::Download(const Views& views) {
  Arrays arrays;
  for (const auto& [name, view] : views) {
    Array& array = arrays[name] = {view.dtype, view.shape, std::string(view.buffer.size(), '\0'), view.image};
    cli::Download(name, view.buffer, std::as_writable_bytes(std::span(array.bytes)));
  }
  return arrays;
}

}  // namespace hyb::cli
