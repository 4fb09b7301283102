#include "client/cli/options/image_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "client/cli/terminal/errors.h"

namespace hyb::cli {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 2> kFilters = {"linear", "nearest"};
constexpr std::array<std::string_view, 5> kAddresses = {"clamp", "repeat", "mirror", "border", "mirror_once"};
constexpr std::array<std::string_view, 9> kComparisons = {
    "none", "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"};
constexpr std::array<std::string_view, 3> kReductions = {"average", "min", "max"};

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1))
    words.push_back(text.substr(0, end));
  words.push_back(text);
  return words;
}

// "key=value", or a key alone.
struct Setting {
  explicit Setting(std::string_view word)
      : key(word.substr(0, word.find('='))), value(word.substr(std::min(key.size() + 1, word.size()))) {}

  template <typename Enum>
  Enum As(std::span<const std::string_view> choices) const {
    const auto found = std::ranges::find(choices, value);
    if (found == choices.end())
      throw UsageError("--sampler: {} takes {}, not '{}'", key, fmt::join(choices, "|"), value);
    return static_cast<Enum>(found - choices.begin());
  }

  std::string_view key;
  std::string_view value;
};

float ParseFloat(std::string_view text) {
  const std::optional<Number> number = ParseNumber(text);
  if (!number) throw UsageError("--sampler: '{}' is not a number", text);
  return std::visit([](auto value) { return static_cast<float>(value); }, *number);
}

void SetBorder(std::string_view text, Sampler& sampler) {
  const std::vector<std::string_view> channels = Split(text, ':');
  if (channels.size() != 4) throw UsageError("--sampler: a border's colour is R:G:B:A, not '{}'", text);
  std::ranges::transform(channels, sampler.border.begin(), ParseFloat);
  sampler.address = Sampler::Address::kBorder;
}

void Apply(std::string_view word, Sampler& sampler) {
  const Setting it(word);
  const auto* const filter = std::ranges::find(kFilters, word);
  const auto* const address = std::ranges::find(kAddresses, word);
  if (filter != kFilters.end()) {
    sampler.filter = static_cast<Sampler::Filter>(filter - kFilters.begin());
  } else if (address != kAddresses.end()) {
    sampler.address = static_cast<Sampler::Address>(address - kAddresses.begin());
  } else if (word == "unnormalized") {
    sampler.unnormalized = true;
  } else if (it.key == "min_filter" || it.key == "mip_filter") {
    (it.key == "min_filter" ? sampler.min_filter : sampler.mip_filter) = it.As<Sampler::Filter>(kFilters);
  } else if (it.key == "address_y" || it.key == "address_z") {
    (it.key == "address_y" ? sampler.address_y : sampler.address_z) = it.As<Sampler::Address>(kAddresses);
  } else if (it.key == "border") {
    SetBorder(it.value, sampler);
  } else if (it.key == "compare") {
    sampler.compare = it.As<Sampler::Compare>(kComparisons);
  } else if (it.key == "reduction") {
    sampler.reduction = it.As<Sampler::Reduction>(kReductions);
  } else if (it.key == "lod_bias") {
    sampler.lod_bias = ParseFloat(it.value);
  } else if (it.key == "min_lod" || it.key == "max_lod") {
    (it.key == "min_lod" ? sampler.min_lod : sampler.max_lod) = ParseFloat(it.value);
  } else {
    throw UsageError(
        "--sampler: '{}' is none of {}, {}, unnormalized, border=R:G:B:A, and min_filter, mip_filter, address_y, "
        "address_z, compare, reduction, lod_bias, min_lod or max_lod with =VALUE",
        word, fmt::join(kFilters, ", "), fmt::join(kAddresses, ", "));
  }
}

}  // namespace

ImageOptions ParseImageOptions(std::string_view text) {
  ImageOptions options;
  for (const std::string_view word : Split(text, ',')) {
    const Setting it(word);
    if (it.key != "levels") {
      const absl::StatusOr<image::Format> format = image::FindFormat(word);
      if (!format.ok()) throw UsageError("--image: {}", Message(format.status()));
      options.format = *format;
    } else if (it.value == "all") {
      options.levels = std::nullopt;
    } else {
      const std::optional<Dimensions> count = ParseDimensions(it.value, "");
      if (!count || count->front() > std::numeric_limits<std::uint32_t>::max())
        throw UsageError("--image: levels takes a whole number or all, not '{}'", it.value);
      options.levels = count->front();
    }
  }
  return options;
}

Sampler ParseSampler(std::string_view text) {
  Sampler sampler;
  for (const std::string_view word : Split(text, ',')) Apply(word, sampler);
  return sampler;
}

}  // namespace hyb::cli
