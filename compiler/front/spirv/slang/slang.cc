#include "compiler/front/spirv/slang/slang.h"

#include <dlfcn.h>
#include <llvm/ADT/StringExtras.h>
#include <slang.h>

#include <cstring>
#include <deque>
#include <filesystem>
#include <memory>

#include "compiler/front/spirv/source/headers.h"

namespace hyb::front::spirv {
namespace {

bool operator==(const SlangUUID& a, const SlangUUID& b) { return std::memcmp(&a, &b, sizeof(a)) == 0; }

struct Releaser {
  void operator()(ISlangUnknown* object) const { object->release(); }
};
template <typename T>
using Owned = std::unique_ptr<T, Releaser>;

// Stands where Slang wants a `T**`, and gives what Slang puts there to its owner.
template <typename T>
class Into {
 public:
  explicit Into(Owned<T>& owner) : owner_(owner) {}
  Into(const Into&) = delete;
  Into& operator=(const Into&) = delete;
  ~Into() { owner_.reset(object_); }
  operator T**() { return &object_; }  // NOLINT(google-explicit-constructor)

 private:
  Owned<T>& owner_;
  T* object_ = nullptr;
};

struct Library {
  slang::IGlobalSession* session = nullptr;
  decltype(&spReflectionFunction_GetName) name_of = nullptr;
};

bool started = false;

absl::StatusOr<Library> Load() {
  started = true;
  void* const handle = dlopen(HYB_SLANG_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return Internal("Slang's compiler did not load: {}", dlerror());
  const auto create =
      reinterpret_cast<decltype(&slang_createGlobalSession)>(dlsym(handle, "slang_createGlobalSession"));
  Library library{.name_of =
                      reinterpret_cast<decltype(Library::name_of)>(dlsym(handle, "spReflectionFunction_GetName"))};
  if (create == nullptr || library.name_of == nullptr || SLANG_FAILED(create(SLANG_API_VERSION, &library.session))) {
    return Internal("Slang's compiler did not start");
  }
  // Slang looks for its optional optimiser once, and reports the lack as an error of whoever made it look.
  library.session->checkPassThroughSupport(SLANG_PASS_THROUGH_SPIRV_OPT);
  return library;
}

// An object of hyb's that outlives the session, and so needs no count of references.
template <typename Interface>
class Lent : public Interface {
 public:
  SlangResult queryInterface(const SlangUUID& id, void** object) noexcept override {
    *object = id == Interface::getTypeGuid() || id == ISlangUnknown::getTypeGuid() ? this : nullptr;
    return *object != nullptr ? SLANG_OK : SLANG_E_NO_INTERFACE;
  }
  std::uint32_t addRef() noexcept override { return 2; }
  std::uint32_t release() noexcept override { return 1; }
};

class Text final : public Lent<ISlangBlob> {
 public:
  explicit Text(std::string text) : text_(std::move(text)) {}
  const void* getBufferPointer() noexcept override { return text_.c_str(); }
  std::size_t getBufferSize() noexcept override { return text_.size(); }

 private:
  std::string text_;
};

// What `import` and `#include` can reach.
class SubmittedFiles final : public Lent<ISlangFileSystem> {
 public:
  explicit SubmittedFiles(const Source& source) : source_(source) {}

  void* castAs(const SlangUUID& id) noexcept override { return id == getTypeGuid() ? this : nullptr; }

  SlangResult loadFile(const char* path, ISlangBlob** blob) noexcept override {
    const std::filesystem::path wanted = std::filesystem::path(path).lexically_normal();
    for (const SourceFile& header : source_.headers) {
      if (std::filesystem::path(header.path).lexically_normal() != wanted) continue;
      *blob = &texts_.emplace_back(PlainText(header.content));
      return SLANG_OK;
    }
    return SLANG_E_NOT_FOUND;
  }

 private:
  const Source& source_;
  std::deque<Text> texts_;
};

// A line is the code, the severity, the file, where the place starts and ends, and the text, between tabs.
void ReadMessages(ISlangBlob* blob, std::vector<SlangMessage>& messages) {
  if (blob == nullptr) return;
  const llvm::StringRef all(static_cast<const char*>(blob->getBufferPointer()), blob->getBufferSize());
  for (const llvm::StringRef line : llvm::split(all, '\n')) {
    llvm::SmallVector<llvm::StringRef> fields;
    line.split(fields, '\t', 7);
    if (fields.size() < 8 || fields[1] == "note") continue;
    if (fields[1] == "span") {
      if (!messages.empty() && !fields[7].empty() && !llvm::StringRef(messages.back().text).contains(fields[7])) {
        std::string& text = messages.back().text;
        text = fields[7].starts_with(text) ? fields[7].str() : fmt::format("{}: {}", text, fields[7].str());
      }
      continue;
    }
    SlangMessage& message = messages.emplace_back(
        SlangMessage{.error = fields[1].contains("error"), .file = fields[2].str(), .text = fields[7].str()});
    llvm::to_integer(fields[0].ltrim('E'), message.code, 10);
    llvm::to_integer(fields[3], message.line);
    llvm::to_integer(fields[4], message.column);
  }
}

Owned<slang::ISession> MakeSession(slang::IGlobalSession& global, const Source& source, const SlangOptions& options,
                                   SubmittedFiles& files) {
  using enum slang::CompilerOptionName;
  const auto number = [](slang::CompilerOptionName name, int value) {
    return slang::CompilerOptionEntry{name, {.intValue0 = value}};
  };
  const auto text = [](slang::CompilerOptionName name, const char* value) {
    return slang::CompilerOptionEntry{name, {.kind = slang::CompilerOptionValueKind::String, .stringValue0 = value}};
  };
  std::vector<slang::CompilerOptionEntry> settings = {
      number(PreserveParameters, options.keep_unused),
      number(DebugInformation, SLANG_DEBUG_INFO_LEVEL_MINIMAL),
      number(Optimization, SLANG_OPTIMIZATION_LEVEL_NONE),
      number(VulkanUseEntryPointName, 1),
      number(EnableMachineReadableDiagnostics, 1),
      number(SkipSPIRVValidation, 1),
      number(UnscopedEnum, options.unscoped_enums),
      number(ForceDXLayout, 1),
      number(DefaultImageFormatUnknown, 1),  // An RWTexture2D<float4> takes any format, as in Direct3D.
      number(UseMSVCStyleBitfieldPacking, 1),
      // Arguments go by name, so what bindings resources get, and whether they collide, is no matter.
      text(DisableWarning, "39001"),
      text(DisableWarning, "39029"),
      text(DisableWarning, "39019"),  // A global is a uniform.
      text(DisableWarning, "30081"),  // An implicit conversion.
      text(DisableWarning, "41012"),  // It needs more than the profile.
      text(WarningsAsErrors, "41030"),
  };
  std::vector<slang::PreprocessorMacroDesc> macros;
  macros.reserve(source.defines.size());
  for (const Define& define : source.defines) macros.push_back({define.name.c_str(), define.value.c_str()});
  std::vector<const char*> directories;
  directories.reserve(source.include_directories.size());
  for (const std::string& directory : source.include_directories) directories.push_back(directory.c_str());

  const slang::TargetDesc target{.format = SLANG_SPIRV, .profile = global.findProfile("spirv_1_5")};
  const slang::SessionDesc description{
      .targets = &target,
      .targetCount = 1,
      .defaultMatrixLayoutMode = options.row_major ? SLANG_MATRIX_LAYOUT_ROW_MAJOR : SLANG_MATRIX_LAYOUT_COLUMN_MAJOR,
      .searchPaths = directories.data(),
      .searchPathCount = std::ssize(directories),
      .preprocessorMacros = macros.data(),
      .preprocessorMacroCount = std::ssize(macros),
      .fileSystem = &files,
      .compilerOptionEntries = settings.data(),
      .compilerOptionEntryCount = static_cast<std::uint32_t>(settings.size())};
  Owned<slang::ISession> session;
  global.createSession(description, Into(session));
  return session;
}

// Empty on failure.
Words Generate(slang::ISession& session, slang::IModule& module, slang::IEntryPoint& entry,
               std::vector<SlangMessage>& messages) {
  Owned<ISlangBlob> log;
  const auto passes = [&](SlangResult result) {
    ReadMessages(log.get(), messages);
    return SLANG_SUCCEEDED(result);
  };
  slang::IComponentType* const parts[] = {&module, &entry};
  Owned<slang::IComponentType> composed;
  Owned<slang::IComponentType> linked;
  Owned<ISlangBlob> code;
  SlangResult result = session.createCompositeComponentType(parts, 2, Into(composed), Into(log));
  if (!passes(result)) return {};
  result = composed->link(Into(linked), Into(log));
  if (!passes(result)) return {};
  result = linked->getEntryPointCode(0, 0, Into(code), Into(log));
  if (!passes(result)) return {};
  const auto* const words = static_cast<const std::uint32_t*>(code->getBufferPointer());
  return {words, words + code->getBufferSize() / sizeof(*words)};
}

}  // namespace

absl::StatusOr<SlangOutput> RunSlang(const Source& source, std::string_view wanted, const SlangOptions& options) {
  static const auto* const loaded = new absl::StatusOr<Library>(Load());
  HYB_ASSIGN_OR_RETURN(const Library library, *loaded);
  SubmittedFiles files(source);
  const Owned<slang::ISession> session = MakeSession(*library.session, source, options, files);
  if (!session) return Internal("Slang's compiler did not start");

  SlangOutput output;
  Owned<ISlangBlob> log;
  slang::IModule* const module =
      session->loadModuleFromSourceString(std::filesystem::path(source.main.path).stem().c_str(),
                                          source.main.path.c_str(), PlainText(source.main.content).c_str(), Into(log));
  ReadMessages(log.get(), output.messages);
  output.failed = module == nullptr;
  for (int index = 0; !output.failed && index < module->getDefinedEntryPointCount(); ++index) {
    Owned<slang::IEntryPoint> entry_point;
    module->getDefinedEntryPoint(index, Into(entry_point));
    SlangEntry& entry = output.entries.emplace_back(
        SlangEntry{library.name_of(reinterpret_cast<SlangReflectionFunction*>(entry_point->getFunctionReflection()))});
    if (!wanted.empty() && entry.name != wanted) continue;
    entry.words = Generate(*session, *module, *entry_point, output.messages);
    output.failed = entry.words.empty();
  }
  return output;
}

bool SlangHasStarted() { return started; }

}  // namespace hyb::front::spirv
