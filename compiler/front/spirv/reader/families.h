// The reader's instructions, by family. Each function gives nothing for an instruction of another family.
#pragma once

#include <optional>

#include "compiler/front/spirv/binary.h"
#include "compiler/front/spirv/reader/reader.h"

namespace hyb::front::spirv {

// The parts of an instruction's result: none for one that has only effects.
using Result = std::optional<Parts>;

Result ReadInteger(Reader& reader, const Instruction& it);
Result ReadFloat(Reader& reader, const Instruction& it);
Result ReadConversion(Reader& reader, const Instruction& it);
Result ReadComposite(Reader& reader, const Instruction& it);
Result ReadMatrix(Reader& reader, const Instruction& it);
Result ReadMemory(Reader& reader, const Instruction& it);
Result ReadSynchronization(Reader& reader, const Instruction& it);
Result ReadSubgroup(Reader& reader, const Instruction& it);
Result ReadSubgroupArithmetic(Reader& reader, const Instruction& it);
Result ReadImage(Reader& reader, const Instruction& it);

// These take an OpExtInst: the first three of GLSL.std.450, the last of NonSemantic.DebugPrintf.
Result ReadGlslMath(Reader& reader, const Instruction& it);
Result ReadGlslGeometry(Reader& reader, const Instruction& it);
Result ReadGlslPacking(Reader& reader, const Instruction& it);
void ReadPrint(Reader& reader, const Instruction& it);

// Instructions whose result is more than its parts, as it may be a pointer.
std::optional<Value> ReadAddress(Reader& reader, const Instruction& it);
std::optional<Value> ReadImageVariable(Reader& reader, const Instruction& it);
std::optional<Value> ReadTexelPointer(Reader& reader, const Instruction& it);

// Any instruction but those of control flow. One that no family knows is refused by name.
void ReadInstruction(Reader& reader, const Instruction& it);

}  // namespace hyb::front::spirv
