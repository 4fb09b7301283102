#include "base/abi/check.h"

#include <cstring>

namespace hyb::abi::check {
namespace {

// Both ends are of one build, so numbers travel as they lie in memory.
struct Writer {
  void operator()(const auto& number) { bytes.append(reinterpret_cast<const char*>(&number), sizeof(number)); }

  void operator()(const std::string& text) {
    (*this)(text.size());
    bytes += text;
  }

  void Count(const auto& list) { (*this)(list.size()); }

  std::string bytes;
};

struct Reader {
  std::string_view Take(std::size_t count) {
    damaged |= count > rest.size();
    if (damaged) return "";
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  void operator()(auto& number) {
    const std::string_view taken = Take(sizeof(number));
    std::memcpy(&number, taken.data(), taken.size());
  }

  void operator()(std::string& text) { text = Take(Size()); }

  void Count(auto& list) { list.resize(Size()); }

  std::size_t Size() {
    std::size_t size = 0;
    (*this)(size);
    damaged |= size > rest.size();
    return damaged ? 0 : size;
  }

  std::string_view rest;
  bool damaged = false;
};

void Transfer(auto& plan, auto& stream) {
  const auto fields = [&](auto&... each) { (stream(each), ...); };
  fields(plan.barriers, plan.argument_bytes, plan.granule, plan.blocks_alike, plan.has_phases, plan.maps_shared_memory,
         plan.header_at);
  stream.Count(plan.objects);
  for (auto& object : plan.objects) fields(object.kind, object.bytes, object.name, object.unwatched);
  stream.Count(plan.sites);
  for (auto& site : plan.sites) {
    fields(site.location, site.alignment, site.writes, site.atomic, site.is_volatile, site.updates, site.copies);
  }
}

}  // namespace

std::vector<std::uint64_t> PlacesInMap(const Plan& plan) {
  constexpr std::uint64_t kAlignment = 16;
  std::vector<std::uint64_t> places(plan.objects.size());
  std::uint64_t end = 0;
  for (const Object::Kind kind : {Object::Kind::kShared, Object::Kind::kDynamicShared}) {
    for (std::size_t object = 0; object < places.size(); ++object) {
      if (plan.objects[object].kind != kind) continue;
      places[object] = end;
      end += RoundUp(plan.objects[object].bytes, kAlignment);
    }
  }
  return places;
}

std::string Encode(const Plan& plan) {
  Writer writer;
  Transfer(plan, writer);
  return std::move(writer.bytes);
}

std::optional<Plan> Decode(std::string_view bytes) {
  Plan plan;
  Reader reader{bytes};
  Transfer(plan, reader);
  if (reader.damaged) return std::nullopt;
  return plan;
}

}  // namespace hyb::abi::check
