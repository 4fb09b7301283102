#include "client/cli/data/array_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>
#include <utility>

#include "client/cli/data/image.h"
#include "client/cli/data/npy.h"
#include "client/cli/data/picture.h"
#include "client/cli/data/table.h"
#include "client/cli/terminal/errors.h"
#include "client/cpp/read_file.h"

namespace hyb::cli {

FileFormat FormatOf(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 6> kExtensions = {".npy", ".bin", ".png", ".csv", ".tsv", ".txt"};
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto* const found = std::ranges::find(kExtensions, extension);
  if (found != kExtensions.end()) return static_cast<FileFormat>(found - kExtensions.begin());
  throw UsageError("'{}' is not a .npy, .csv, .tsv, .txt, .png or raw .bin file", path.string());
}

Array ReadArray(const std::filesystem::path& path, std::optional<Scalar> raw, std::uint64_t channels) {
  std::string content = detail::ReadFile(path);
  const FileFormat format = FormatOf(path);
  if (format == FileFormat::kNpy) return Regarding(path.string(), [&] { return ParseNpy(std::move(content)); });
  if (format == FileFormat::kPng) return Regarding(path.string(), [&] { return ParsePng(content, channels); });
  const Scalar scalar = raw.value_or(Scalar::kUint8);
  if (content.size() % SizeOf(scalar) != 0) {
    Refuse("{} holds {} bytes, which is no whole number of {}", path.string(), content.size(), NameOf(scalar));
  }
  return {Dtype::Of(scalar), {content.size() / SizeOf(scalar)}, std::move(content)};
}

void CheckFormat(const std::filesystem::path& path, const Array& array) {
  const FileFormat format = FormatOf(path);
  if (format == FileFormat::kPng) array.image ? CheckPicture(*array.image) : CheckImage(array);
  if (IsTable(format) && array.dtype.leaves.empty()) Refuse("it holds no numbers, and so makes no table");
}

void WriteArray(const Array& array, OutputFile& file) {
  switch (FormatOf(file.name())) {
    case FileFormat::kNpy: return file.Write({NpyHeader(array), array.bytes});
    case FileFormat::kRaw: return file.Write({array.bytes});
    case FileFormat::kPng:
      return file.Write(
          {Regarding(file.name().string(), [&] { return FormatPng(array.image ? ToPicture(array) : array); })});
    case FileFormat::kCsv: return file.Write({FormatTable(array, ',')});
    case FileFormat::kTsv: return file.Write({FormatTable(array, '\t')});
    case FileFormat::kText: return file.Write({FormatTable(array, ' ')});
  }
}

}  // namespace hyb::cli
