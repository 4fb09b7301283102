#include "compiler/front/cil/print.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/front/cil/spelling.h"

namespace hyb::front::cil {
namespace {

// What one allocation may take of a frame: if its size is a constant, and else.
constexpr std::uint64_t kMaxFrameBytes = 4096;
constexpr std::uint64_t kSpareFrameBytes = 1024;

class Printer {
 public:
  Printer(const Program& program, std::span<const Body> bodies) : program_(program), bodies_(bodies) {}

  std::string Print() && {
    Write("#include <cuda_fp16.h>\n#include <hyb/dotnet/runtime.h>\n");
    for (const std::string& header : program_->includes()) Write("#include \"{}\"\n", header);
    Write("namespace rt = __hyb::dotnet;\n");
    for (const std::uint32_t type : program_.structs()) PrintStruct(type, program_.AlignmentOf(type));
    PrintConstants();
    PrintTypeTests();
    for (std::uint32_t method = 0; method < bodies_.size(); ++method) {
      if (!bodies_[method].blocks.empty()) Write("{};\n", Head(method));
    }
    PrintKernel();
    for (std::uint32_t method = 0; method < bodies_.size(); ++method) {
      if (!bodies_[method].blocks.empty()) PrintMethod(method);
    }
    return std::move(text_);
  }

 private:
  template <typename... Args>
  void Write(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...);
  }

  // Fields are reached by their offsets. The members only tell the optimiser how to take a copy apart.
  void PrintStruct(std::uint32_t type, std::uint32_t alignment) {
    Write("struct alignas({}) Struct_{} {{", alignment, type);
    std::uint32_t end = 0;
    const auto fill = [&](std::uint32_t offset) {
      if (offset > end) Write(" unsigned char p{}[{}];", end, offset - end);
    };
    for (const il::Field* field : program_.FieldsOf(type)) {
      const std::uint32_t own = program_.AlignmentOf(field->type());
      if (field->offset() < end || own > alignment || field->offset() % own != 0) continue;
      fill(field->offset());
      Write(" {} f{};", TypeName(program_, field->type()), field->offset());
      end = field->offset() + program_.SizeOf(field->type());
    }
    fill(program_.type(type).size());
    Write(" }};\n");
  }

  void PrintConstants() {
    for (int index = 0; index < program_->fields_size(); ++index) {
      const il::Field& field = program_->fields(index);
      if (field.place() != il::Field::CONSTANT) continue;
      Write("alignas(8) static __device__ const unsigned char Constant_{}[] = {{", index);
      for (const char byte : field.data()) Write("{},", static_cast<unsigned char>(byte));
      Write("}};\n");
    }
  }

  void PrintTypeTests() {
    std::set<std::pair<std::uint32_t, bool>> tests;
    for (const il::Method& method : program_->methods()) {
      for (const il::Instruction& step : method.code()) {
        if (step.op() >= il::UNBOX && step.op() <= il::CASTCLASS) tests.emplace(step.operand(), step.op() == il::UNBOX);
      }
    }
    for (const auto& [index, unboxes] : tests) {
      const il::Type& type = program_.type(index);
      std::set<std::uint32_t> classes(type.instances().begin(), type.instances().end());
      if (unboxes) classes.insert(type.boxes().begin(), type.boxes().end());
      Write("__HYB_DOTNET bool {}(char* object) {{ switch (*(int*)object) {{", TypeTestName(index, unboxes));
      for (const std::uint32_t number : classes) Write(" case {}: return true;", number);
      Write(" default: return false; }} }}\n");
    }
  }

  std::uint32_t FirstLine(std::uint32_t method) const {
    const auto& code = program_.method(method).code();
    const auto first = std::ranges::find_if(code, &il::Instruction::line);
    return first == code.end() ? 0 : first->line();
  }

  void PrintLine(std::uint32_t index) {
    if (index == 0) return;
    const il::Line& line = program_.line(index);
    const bool same_file = std::exchange(file_, line.file()) == line.file();
    Write("#line {} {}\n", line.number(), same_file ? "" : Quoted(program_->files(static_cast<int>(line.file()))));
  }

  std::string Parameters(std::uint32_t method) const {
    std::string text;
    for (VariableId i = 0; i < bodies_[method].parameters; ++i)
      text += fmt::format(", {} {}", bodies_[method].variables[i].type, VariableName(i));
    return text;
  }

  std::string Head(std::uint32_t method) const {
    return fmt::format(
        "{} {} {}(rt::Thread* t, unsigned at{})", FirstLine(method) == 0 ? "__HYB_DOTNET" : "static __device__",
        TypeName(program_, program_.method(method).result()), MethodName(program_, method), Parameters(method));
  }

  void PrintKernel() {
    std::string parameters = Parameters(0), arguments;
    const bool copies = program_->copies_closure();
    if (copies) {
      PrintStruct(program_.method(0).parameters(0), kPayload);
      parameters += fmt::format(", Struct_{} closure", program_.method(0).parameters(0));
    }
    for (VariableId i = 0; i < bodies_[0].parameters; ++i)
      arguments += ", " + (i == 0 && copies && !bodies_[0].keeps_first_argument ? "(char*)&closure" : VariableName(i));
    PrintLine(FirstLine(0));
    Write("namespace dotnet {{ __global__ void {}(rt::Launch* launch, unsigned shared_bytes{}) {{",
          Identifier(program_->name()), parameters);
    Write(" rt::Thread thread = {{launch, shared_bytes}}; {}(&thread, 0{}); }} }}\n", MethodName(program_, 0),
          arguments);
  }

  // Declares what the allocation needs, and gives its expression.
  std::string PrintStorage(const Statement& statement, const Allocation& allocation) {
    std::string name = fmt::format("memory{}", statement.result.value_or(0));
    const std::string arguments = fmt::format("t, {}, {}", Site(statement.line), allocation.bytes);
    const std::uint64_t bytes = (std::max<std::uint64_t>(allocation.constant_bytes.value_or(0), 1) + 7) / 8 * 8;
    const bool is_fixed = allocation.constant_bytes && !allocation.outlives_next;
    if (allocation.kind == Allocation::Kind::kStaticShared && is_fixed) {
      Write(" __shared__ __attribute__((aligned(16))) char {}[{}];", name, bytes);
      return name;
    }
    if (allocation.kind != Allocation::Kind::kHeap)
      return fmt::format("rt::AllocateShared({}, {})", arguments, allocation.alignment);
    if (allocation.outlives_next || bytes > kMaxFrameBytes) return fmt::format("rt::Allocate({})", arguments);
    Write(" alignas(8) char {}[{}];", name, is_fixed ? bytes : kSpareFrameBytes);
    return is_fixed ? fmt::format("(char*)__builtin_memset({}, 0, {})", name, bytes)
                    : fmt::format("rt::Allocate({}, {})", arguments, name);
  }

  void PrintMethod(std::uint32_t method) {
    const Body& body = bodies_[method];
    PrintLine(FirstLine(method));
    Write("{} {{", Head(method));
    for (VariableId i = body.parameters; i < body.variables.size(); ++i)
      Write(" {} {}{};", body.variables[i].type, VariableName(i), body.variables[i].is_local ? " = {}" : "");
    std::vector<std::string> allocations;
    bool takes_shared = false;
    for (const Block& block : body.blocks) {
      for (const Statement& statement : block.statements) {
        if (!statement.allocation) continue;
        allocations.push_back(PrintStorage(statement, *statement.allocation));
        takes_shared |= statement.allocation->kind != Allocation::Kind::kHeap;
      }
    }
    // Shared memory is given back at the return, unless some of it, or of a callee's, may still be in use.
    const bool gives_back = takes_shared && !any_shared_escapes_;
    Write("{}\n", gives_back ? " const unsigned shared_used = t->shared_used;" : "");

    auto allocation = allocations.begin();
    for (std::size_t block = 0; block < body.blocks.size(); ++block) {
      if (!body.blocks[block].statements.empty()) Write("b{}:\n", block);
      for (const Statement& statement : body.blocks[block].statements) {
        PrintLine(statement.line != 0 ? statement.line : FirstLine(method));
        if (statement.flow == Statement::Flow::kReturn)
          Write("{}return ", gives_back ? "t->shared_used = shared_used; " : "");
        if (statement.result) Write("{} = ", VariableName(*statement.result));
        Write("{};\n", statement.allocation ? *allocation++ : statement.text);
      }
    }
    Write("}}\n");
  }

  bool AnySharedEscapes() const {
    for (const Body& body : bodies_) {
      for (const Block& block : body.blocks) {
        for (const Statement& statement : block.statements) {
          const std::optional<Allocation>& made = statement.allocation;
          if (made && made->kind != Allocation::Kind::kHeap && made->outlives_call) return true;
        }
      }
    }
    return false;
  }

  const Program& program_;
  std::span<const Body> bodies_;
  bool any_shared_escapes_ = AnySharedEscapes();
  std::optional<std::uint32_t> file_;
  std::string text_;
};

}  // namespace

std::string Print(const Program& program, std::span<const Body> bodies) { return Printer(program, bodies).Print(); }

}  // namespace hyb::front::cil
