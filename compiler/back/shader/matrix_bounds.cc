// Each access becomes a call to a function of its own, which tests the bounds. Its slow path has to know where each of
// the lane's elements lies, and finds out by loading the numbers 0, 1, 2 and so on, with a stride of 0, both ways
// round.
#include "compiler/back/shader/matrix_bounds.h"

#include <algorithm>
#include <map>

namespace hyb::back::shader {
namespace {

// Any other takes the slow path, so that no product overflows.
constexpr std::uint32_t kLongestStride = 1 << 24;
constexpr std::uint32_t kLongestSide = 128;  // Its indices fit in any type of element.

// A load or store of a matrix, at element `index` of an array of cells.
struct MatrixAccess {
  Instruction instruction;
  Id buffer = 0;
  Id member = 0;  // A constant.
  Id index = 0;
  Id stride = 0;
  Id layout = 0;
  Words memory_operands;

  Id matrix = 0;  // These four are types.
  Id element = 0;
  Id cell = 0;
  Id scalar = 0;  // Of the cell, which may be a vector.
  bool by_rows = false;
  std::uint32_t lines = 0;
  std::uint32_t line_length = 0;
  std::uint32_t per_scalar = 0;  // Elements.
  std::uint32_t per_cell = 0;

  bool stores() const { return instruction.opcode == spv::OpCooperativeMatrixStoreKHR; }
};

std::optional<MatrixAccess> Trace(const Binary& module, const Instruction& it) {
  const auto of = [&](Id id) -> const Instruction& { return *module.Find(id); };
  MatrixAccess access = {.instruction = it};
  const std::span<const std::uint32_t> rest = it.From(access.stores() ? 2 : 1);
  const Instruction& chain = of(it[0]);
  if ((chain.opcode != spv::OpAccessChain && chain.opcode != spv::OpInBoundsAccessChain) ||
      chain.operands.size() != 3 || of(chain[0]).opcode != spv::OpVariable || rest.size() < 2) {
    return std::nullopt;
  }
  const Instruction& block = of(of(of(chain[0]).type)[1]);
  if (block.opcode != spv::OpTypeStruct || of(block[of(chain[1])[0]]).opcode != spv::OpTypeRuntimeArray) {
    return std::nullopt;
  }
  access.buffer = chain[0];
  access.member = chain[1];
  access.index = chain[2];
  access.layout = rest[0];
  access.stride = rest[1];
  access.memory_operands.assign(rest.begin() + 2, rest.end());
  access.matrix = access.stores() ? of(it[1]).type : it.type;
  const Instruction& matrix = of(access.matrix);
  access.element = matrix[0];
  access.cell = of(chain.type)[1];
  access.scalar = ScalarOf(module, access.cell);
  access.by_rows = of(access.layout)[0] == spv::CooperativeMatrixLayoutRowMajorKHR;
  access.lines = of(matrix[access.by_rows ? 2 : 3])[0];
  access.line_length = of(matrix[access.by_rows ? 3 : 2])[0];
  access.per_scalar = of(access.scalar)[0] / of(access.element)[0];
  access.per_cell = access.per_scalar * std::max(LanesOf(module, access.cell), 1U);

  const bool packed = DecorationOf(module, block[of(chain[1])[0]], spv::DecorationArrayStride) ==
                      access.per_cell * of(access.element)[0] / 8;
  // Other lanes own the rest of a scalar that holds several elements.
  const bool divides = access.per_scalar != 0 && access.per_scalar <= (access.stores() ? 1U : 4U);
  const bool in_words = of(of(access.index).type)[0] == 32 && of(of(access.stride).type)[0] == 32;
  const bool fits = std::max(access.lines, access.line_length) <= kLongestSide;
  return packed && divides && in_words && fits ? std::optional(access) : std::nullopt;
}

class GuardWriter {
 public:
  GuardWriter(Editor& editor, const MatrixAccess& access, Id numbers)
      : editor_(editor), it_(access), numbers_(numbers), word_(editor.Uint()) {}

  // Adds the function to the module, and gives the call that stands for the access.
  Instruction Write() {
    Words arguments = {it_.index, it_.stride};
    if (it_.stores()) arguments.push_back(it_.instruction[1]);
    const Id result = it_.stores() ? editor_.Type(spv::OpTypeVoid) : it_.matrix;
    Words signature = {result};
    for (const Id argument : arguments) signature.push_back(editor_.module().Find(argument)->type);
    const Id function =
        Add(spv::OpFunction, result, {spv::FunctionControlInlineMask, editor_.Type(spv::OpTypeFunction, signature)});
    index_ = Add(spv::OpFunctionParameter, signature[1], {});
    stride_ = Add(spv::OpFunctionParameter, signature[2], {});
    if (it_.stores()) stored_ = Add(spv::OpFunctionParameter, it_.matrix, {});

    Label(editor_.NewId());
    for (Id* variable : {&values_, &lines_, &places_}) {
      *variable =
          Add(spv::OpVariable, editor_.Pointer(spv::StorageClassFunction, it_.matrix), {spv::StorageClassFunction});
    }
    const Id whole = editor_.NewId();
    const Id by_elements = editor_.NewId();
    const Id inside = IsInside();
    Add(spv::OpSelectionMerge, 0, {by_elements, spv::SelectionControlDontFlattenMask});
    Add(spv::OpBranchConditional, 0, {inside, whole, by_elements});
    Label(whole);
    AccessWhole();
    Label(by_elements);
    FindPlaces();
    AccessByElements();
    Add(spv::OpFunctionEnd, 0, {});
    std::ranges::move(code_, std::back_inserter(editor_.module().instructions));

    arguments.insert(arguments.begin(), function);
    return {spv::OpFunctionCall, result, it_.stores() ? editor_.NewId() : it_.instruction.result, arguments};
  }

 private:
  Id Add(spv::Op opcode, Id type, Words operands) {
    return code_.emplace_back(Instruction{opcode, type, type != 0 ? editor_.NewId() : 0, std::move(operands)}).result;
  }
  void Label(Id label) { code_.push_back({.opcode = spv::OpLabel, .result = label}); }
  Id Word(spv::Op opcode, Id value, std::uint32_t constant) {
    return Add(opcode, word_, {value, editor_.Constant(constant)});
  }
  Id Cast(Id value, Id from, Id to) { return from == to ? value : Add(spv::OpBitcast, to, {value}); }
  void Return(Id matrix) { it_.stores() ? Add(spv::OpReturn, 0, {}) : Add(spv::OpReturnValue, 0, {matrix}); }

  // From a word to an element, or back.
  Id Convert(Id value, bool to_element) {
    const Instruction element = *editor_.module().Find(it_.element);
    const Id type = to_element ? it_.element : word_;
    if (element.opcode == spv::OpTypeFloat)
      return Add(to_element ? spv::OpConvertUToF : spv::OpConvertFToU, type, {value});
    if (element[0] != 32) return Add(spv::OpSConvert, type, {value});
    return Cast(value, to_element ? word_ : it_.element, type);
  }

  Id IsInside() {
    const auto at_most = [&](Id a, Id b) { return Add(spv::OpULessThanEqual, editor_.Bool(), {a, b}); };
    const Id length = Add(spv::OpArrayLength, word_, {it_.buffer, (*editor_.module().Find(it_.member))[0]});
    const Id span =
        Word(spv::OpIAdd, Word(spv::OpIMul, stride_, it_.lines - 1), DivideRoundingUp(it_.line_length, it_.per_cell));
    const Id sane = Add(spv::OpLogicalAnd, editor_.Bool(),
                        {at_most(index_, length), at_most(stride_, editor_.Constant(kLongestStride))});
    return Add(spv::OpLogicalAnd, editor_.Bool(), {sane, at_most(span, Add(spv::OpISub, word_, {length, index_}))});
  }

  void AccessWhole() {
    Words operands = {Add(spv::OpAccessChain, editor_.Pointer(spv::StorageClassStorageBuffer, it_.cell),
                          {it_.buffer, it_.member, index_})};
    if (it_.stores()) operands.push_back(stored_);
    operands.insert(operands.end(), {it_.layout, stride_});
    std::ranges::copy(it_.memory_operands, std::back_inserter(operands));
    Return(Add(it_.instruction.opcode, it_.instruction.type, operands));
  }

  // All lanes of all subgroups write the same numbers.
  void FindPlaces() {
    const Id pointer = editor_.Pointer(spv::StorageClassWorkgroup, it_.element);
    const auto number_at = [&](Id index) { return Add(spv::OpAccessChain, pointer, {numbers_, index}); };
    Loop(editor_.Constant(std::max(it_.lines, it_.line_length)), spv::LoopControlDontUnrollMask,
         [&](Id i) { Add(spv::OpStore, 0, {number_at(i), Convert(i, true), spv::MemoryAccessNonPrivatePointerMask}); });
    const Id subgroup = editor_.Constant(spv::ScopeSubgroup);
    Add(spv::OpControlBarrier, 0,
        {subgroup, subgroup,
         editor_.Constant(spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsWorkgroupMemoryMask |
                          spv::MemorySemanticsMakeAvailableMask | spv::MemorySemanticsMakeVisibleMask)});
    const Id zero = editor_.Constant(0);
    for (const auto& [variable, by_rows] : {std::pair(places_, it_.by_rows), {lines_, !it_.by_rows}}) {
      const Id layout = editor_.Constant(by_rows ? spv::CooperativeMatrixLayoutRowMajorKHR
                                                 : spv::CooperativeMatrixLayoutColumnMajorKHR);
      Add(spv::OpStore, 0,
          {variable, Add(spv::OpCooperativeMatrixLoadKHR, it_.matrix,
                         {number_at(zero), layout, zero, spv::MemoryAccessNonPrivatePointerMask})});
    }
  }

  void AccessByElements() {
    Words how = it_.memory_operands;
    if (!how.empty() && (how[0] & spv::MemoryAccessAlignedMask) != 0) {
      how[0] -= spv::MemoryAccessAlignedMask;
      how.erase(how.begin() + 1);
    }
    const auto access = [&](spv::Op opcode, Id type, Words operands) {
      std::ranges::copy(how, std::back_inserter(operands));
      return Add(opcode, type, std::move(operands));
    };
    if (it_.stores()) Add(spv::OpStore, 0, {values_, stored_});
    Loop(Add(spv::OpCooperativeMatrixLengthKHR, word_, {it_.matrix}), spv::LoopControlUnrollMask, [&](Id i) {
      const auto own = [&](Id variable) {
        return Add(spv::OpAccessChain, editor_.Pointer(spv::StorageClassFunction, it_.element), {variable, i});
      };
      const Id line = Convert(Add(spv::OpLoad, it_.element, {own(lines_)}), false);
      const Id place = Convert(Add(spv::OpLoad, it_.element, {own(places_)}), false);
      const Id start = Add(spv::OpIAdd, word_, {index_, Add(spv::OpIMul, word_, {line, stride_})});
      Words chain = {it_.buffer, it_.member, Add(spv::OpIAdd, word_, {start, Word(spv::OpUDiv, place, it_.per_cell)})};
      if (it_.cell != it_.scalar)
        chain.push_back(Word(spv::OpUDiv, Word(spv::OpUMod, place, it_.per_cell), it_.per_scalar));
      const Id scalar = Add(spv::OpAccessChain, editor_.Pointer(spv::StorageClassStorageBuffer, it_.scalar), chain);
      if (it_.stores()) {
        access(spv::OpStore, 0, {scalar, Cast(Add(spv::OpLoad, it_.element, {own(values_)}), it_.element, it_.scalar)});
        return;
      }
      const Id parts =
          it_.per_scalar == 1 ? it_.element : editor_.Type(spv::OpTypeVector, {it_.element, it_.per_scalar});
      Id value = Cast(access(spv::OpLoad, it_.scalar, {scalar}), it_.scalar, parts);
      if (it_.per_scalar > 1) {
        value = Add(spv::OpVectorExtractDynamic, it_.element, {value, Word(spv::OpUMod, place, it_.per_scalar)});
      }
      Add(spv::OpStore, 0, {own(values_), value});
    });
    Return(it_.stores() ? 0 : Add(spv::OpLoad, it_.matrix, {values_}));
  }

  // `body` adds no block. There is at least one round.
  void Loop(Id rounds, spv::LoopControlMask control, const std::function<void(Id)>& body) {
    const Id before = editor_.NewId();
    const Id header = editor_.NewId();
    const Id round = editor_.NewId();
    const Id after = editor_.NewId();
    const Id next = editor_.NewId();
    Add(spv::OpBranch, 0, {before});
    Label(before);
    Add(spv::OpBranch, 0, {header});
    Label(header);
    const Id i = Add(spv::OpPhi, word_, {editor_.Constant(0), before, next, round});
    Add(spv::OpLoopMerge, 0, {after, round, control});
    Add(spv::OpBranch, 0, {round});
    Label(round);
    body(i);
    code_.push_back({spv::OpIAdd, word_, next, {i, editor_.Constant(1)}});
    Add(spv::OpBranchConditional, 0, {Add(spv::OpULessThan, editor_.Bool(), {next, rounds}), header, after});
    Label(after);
  }

  Editor& editor_;
  const MatrixAccess& it_;
  Id numbers_;  // An array of elements in shared memory.
  Id word_;
  Instructions code_;
  Id index_ = 0;  // The parameters.
  Id stride_ = 0;
  Id stored_ = 0;
  Id values_ = 0;  // Variables of the matrix's type.
  Id lines_ = 0;
  Id places_ = 0;
};

}  // namespace

absl::Status GuardMatrices(Editor& editor) {
  Binary& module = editor.module();
  const auto needs_guard = [&](const Instruction& it) {
    return (it.opcode == spv::OpCooperativeMatrixLoadKHR || it.opcode == spv::OpCooperativeMatrixStoreKHR) &&
           (*module.Find(module.Find(it[0])->type))[0] == spv::StorageClassStorageBuffer;
  };
  // Beside shared blocks there can be no other shared variable.
  const bool has_shared_blocks = std::ranges::any_of(module.instructions, [](const Instruction& it) {
    return it.opcode == spv::OpCapability && it[0] == spv::CapabilityWorkgroupMemoryExplicitLayoutKHR;
  });
  std::vector<MatrixAccess> accesses;
  std::uint32_t longest = 0;
  for (const Instruction& it : module.instructions) {
    if (!needs_guard(it)) continue;
    const std::optional<MatrixAccess> access = Trace(module, it);
    if (!access || has_shared_blocks) return Unavailable("the driver does not guard this shader's matrices");
    accesses.push_back(*access);
    longest = std::max({longest, access->lines, access->line_length});
  }
  std::map<Id, Id> numbers;
  Instructions calls;
  for (const MatrixAccess& access : accesses) {
    Id& array = numbers[access.element];
    if (array == 0) {
      array = editor.Variable(spv::StorageClassWorkgroup,
                              editor.Declare(spv::OpTypeArray, 0, {access.element, editor.Constant(longest)}));
    }
    calls.push_back(GuardWriter(editor, access, array).Write());
  }
  // The new functions come last.
  auto next = calls.begin();
  for (Instruction& it : module.instructions) {
    if (next != calls.end() && needs_guard(it)) it = std::move(*next++);
  }
  return absl::OkStatus();
}

}  // namespace hyb::back::shader
