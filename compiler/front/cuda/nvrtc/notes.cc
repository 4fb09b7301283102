#include "compiler/front/cuda/nvrtc/notes.h"

#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/raw_ostream.h>

namespace hyb::front::cuda {

std::string Encode(const Notes& notes) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  const auto number = [&](std::uint64_t value) { llvm::encodeULEB128(value, stream); };
  const auto text = [&](std::string_view value) {
    number(value.size());
    stream << value;
  };
  text(notes.bitcode);
  const Source& source = notes.source;
  text(source.main.path);
  text(source.main.content);
  number(source.headers.size());
  for (const SourceFile& header : source.headers) {
    text(header.path);
    text(header.content);
  }
  number(source.include_directories.size());
  for (const std::string& directory : source.include_directories) text(directory);
  number(source.defines.size());
  for (const Define& define : source.defines) {
    text(define.name);
    text(define.value);
  }
  text(source.standard);
  number(source.fast_math ? 1 : 0);
  number(source.unit ? 1 : 0);
  for (const auto& [symbol, kernel] : notes.kernels) {
    text(symbol);
    number(kernel.hub_problem.raw_code());
    text(Message(kernel.hub_problem));
    text(kernel.obstacle);
    text(kernel.preamble);
    number(kernel.edits.size());
    for (const Edit& edit : kernel.edits) {
      for (const std::uint64_t value : {edit.file, edit.begin, edit.end}) number(value);
      text(edit.text);
    }
  }
  return bytes;
}

absl::StatusOr<Notes> DecodeNotes(std::string_view bytes) {
  llvm::DataExtractor data(llvm::StringRef(bytes), /*IsLittleEndian=*/true, /*AddressSize=*/8);
  llvm::DataExtractor::Cursor cursor(0);
  const auto number = [&] { return data.getULEB128(cursor); };
  const auto text = [&] { return data.getBytes(cursor, number()).str(); };
  const auto repeat = [&](const auto& read) {
    for (std::uint64_t left = number(); cursor && left > 0; --left) read();
  };
  Notes notes{.bitcode = text()};
  Source& source = notes.source;
  source.main = {text(), text()};
  repeat([&] { source.headers.push_back({text(), text()}); });
  repeat([&] { source.include_directories.push_back(text()); });
  repeat([&] { source.defines.push_back({text(), text()}); });
  source.standard = text();
  source.fast_math = number() != 0;
  if (number() != 0) source.unit.emplace();
  while (cursor && !data.eof(cursor)) {
    KernelNotes& kernel = notes.kernels[text()];
    const auto code = static_cast<absl::StatusCode>(number());
    kernel.hub_problem = absl::Status(code, text());
    kernel.obstacle = text();
    kernel.preamble = text();
    repeat([&] { kernel.edits.push_back({number(), number(), number(), text()}); });
  }
  if (llvm::Error error = cursor.takeError()) return Internal("damaged analysis: {}", llvm::toString(std::move(error)));
  return notes;
}

}  // namespace hyb::front::cuda
