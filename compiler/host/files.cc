#include "compiler/host/files.h"

#include <clang/Lex/Lexer.h>
#include <llvm/Support/Path.h>

namespace hyb::host {
namespace {

namespace tok = clang::tok;

struct Piece {
  tok::TokenKind kind;
  std::size_t offset;
  llvm::StringRef text;
};

std::vector<Piece> Lex(const std::string& text, bool with_comments) {
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.LineComment = language.CUDA = true;
  language.RawStringLiterals = true;
  clang::Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  lexer.SetCommentRetentionState(with_comments);
  std::vector<Piece> pieces;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    const std::size_t offset = lexer.getBufferLocation() - text.data() - token.getLength();
    pieces.push_back({token.getKind(), offset, llvm::StringRef(text).substr(offset, token.getLength())});
  }
  return pieces;
}

// Moves the lone bracket at `from` up to the pair that ends at `to`. No other token moves.
void Join(std::size_t from, std::size_t to, std::string& text) { std::swap(text[from], text[to]); }

void JoinChevrons(std::string& text) {
  if (!llvm::StringRef(text).contains("<< <") && !llvm::StringRef(text).contains(">> >")) return;
  const std::vector<Piece> pieces = Lex(text, /*with_comments=*/false);
  const auto is_split = [&](std::size_t at, tok::TokenKind pair, tok::TokenKind lone) {
    return pieces[at].kind == pair && pieces[at + 1].kind == lone && text[pieces[at].offset + 2] == ' ';
  };
  bool in_launch = false;
  for (std::size_t at = 1; at + 2 < pieces.size(); ++at) {
    const bool opens = is_split(at, tok::lessless, tok::less) && pieces[at - 1].text != "operator";
    const bool closes =
        in_launch && is_split(at, tok::greatergreater, tok::greater) && pieces[at + 2].kind == tok::l_paren;
    if (opens || closes) Join(pieces[at + 1].offset, pieces[at].offset + 2, text);
    in_launch |= opens || pieces[at].kind == tok::lesslessless;
    in_launch &= !closes && pieces[at].kind != tok::greatergreatergreater && pieces[at].kind != tok::semi;
  }
}

// Its folder may hold other libraries too, and links may lead into it.
bool IsToolkits(const llvm::Twine& path) {
  constexpr std::size_t kNoticeBytes = 1024;
  llvm::SmallString<128> real;
  if (llvm::sys::fs::real_path(path, real)) return false;
  const llvm::StringRef folder = llvm::sys::path::parent_path(real);
  if (!llvm::sys::fs::exists(folder + "/crt/host_defines.h") && !folder.ends_with("/crt")) return false;
  const auto text = llvm::MemoryBuffer::getFile(real);
  return text && (*text)->getBuffer().take_front(kNoticeBytes).contains("NVIDIA");
}

class HeldFile final : public llvm::vfs::File {
 public:
  HeldFile(const llvm::vfs::Status& status, const std::string& content)
      : status_(llvm::vfs::Status::copyWithNewSize(status, content.size())), content_(content) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  std::error_code close() override { return {}; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, std::int64_t /*size*/,
                                                               bool /*terminated*/, bool /*is_volatile*/) override {
    return llvm::MemoryBuffer::getMemBufferCopy(content_, name);
  }

 private:
  llvm::vfs::Status status_;
  const std::string& content_;
};

}  // namespace

std::string NormalPath(llvm::StringRef path) {
  llvm::SmallString<128> normal = path;
  std::ignore = llvm::sys::fs::make_absolute(normal);
  llvm::sys::path::remove_dots(normal, /*remove_dot_dot=*/true);
  return std::string(normal);
}

llvm::ErrorOr<llvm::vfs::Status> Files::status(const llvm::Twine& path) {
  llvm::ErrorOr<llvm::vfs::Status> found = ProxyFileSystem::status(path);
  if (found && IsToolkits(path)) return std::make_error_code(std::errc::no_such_file_or_directory);
  const auto held = found ? read_.find(NormalPath(path.str())) : read_.end();
  return held == read_.end() ? found : llvm::vfs::Status::copyWithNewSize(*found, held->second.content.size());
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> Files::openFileForRead(const llvm::Twine& path) {
  auto file = ProxyFileSystem::openFileForRead(path);
  if (!file) return file;
  const llvm::ErrorOr<llvm::vfs::Status> found = (*file)->status();
  if (!found || !found->isRegularFile()) return file;
  const std::string normal = NormalPath(path.str());
  if (!read_.contains(normal)) {
    if (IsToolkits(path)) return std::make_error_code(std::errc::no_such_file_or_directory);
    const auto buffer = (*file)->getBuffer(path);
    if (!buffer) return buffer.getError();
    JoinChevrons((read_[normal] = {path.str(), (*buffer)->getBuffer().str()}).content);
    if (const auto [first, is_new] = first_names_.emplace(found->getUniqueID(), normal); !is_new)
      other_names_[normal] = first->second;
  }
  read_[normal].path = path.str();
  return std::make_unique<HeldFile>(*found, read_[normal].content);
}

const std::string* Files::FirstNameOf(const std::string& path) const {
  const auto found = other_names_.find(path);
  return found == other_names_.end() ? nullptr : &found->second;
}

std::string WithoutComments(const std::string& text) {
  std::string result;
  std::size_t done = 0;
  for (const Piece& piece : Lex(text, /*with_comments=*/true)) {
    // In `#include <a//b>` it is none.
    const bool in_name = piece.offset > 0 && llvm::isAlnum(text[piece.offset - 1]);
    if (piece.kind != tok::comment || in_name) continue;
    result.append(text, done, piece.offset - done);
    // Still a comment, as a directive goes on through one.
    const std::size_t lines = piece.text.count('\n');
    result += lines == 0 ? " " : "/*" + std::string(lines, '\n') + "*/";
    done = piece.offset + piece.text.size();
  }
  return result.append(text, done);
}

}  // namespace hyb::host
