using System.Buffers.Binary;
using System.Reflection;
using System.Reflection.Emit;

namespace Hyb.Resolving;

/// <summary>One instruction of a method's IL.</summary>
/// <param name="Offset">Where it starts.</param>
/// <param name="Code">As it stands, short forms included.</param>
/// <param name="Operand">
/// A member or a string for a token; an <c>int[]</c> of offsets for a branch or a switch; else an int, long, float or double.
/// </param>
internal readonly record struct IlInstruction(int Offset, OpCode Code, object? Operand);

/// <summary>Decodes IL, with its tokens resolved for the method's generic arguments.</summary>
internal static class IlReader
{
    private static readonly Dictionary<short, OpCode> Codes = typeof(OpCodes).GetFields()
        .Select(field => (OpCode)field.GetValue(null)!).ToDictionary(code => code.Value);

    public static List<IlInstruction> Read(MethodBase method)
    {
        byte[] il = method.GetMethodBody()?.GetILAsByteArray() ?? [];
        Type[]? ofType = method.DeclaringType?.GetGenericArguments();
        Type[]? ofMethod = method.IsGenericMethod ? method.GetGenericArguments() : null;
        List<IlInstruction> instructions = [];
        int at = 0;

        ReadOnlySpan<byte> Take(int bytes) => il.AsSpan((at += bytes) - bytes, bytes);
        int Word() => BinaryPrimitives.ReadInt32LittleEndian(Take(4));
        int[] From(int[] distances) => [.. distances.Select(distance => at + distance)];

        while (at < il.Length)
        {
            int offset = at;
            OpCode code = Codes[il[at] == 0xFE ? BinaryPrimitives.ReadInt16BigEndian(Take(2)) : Take(1)[0]];
            object? operand = code.OperandType switch
            {
                OperandType.InlineNone => null,
                OperandType.ShortInlineI => (int)(sbyte)Take(1)[0],
                OperandType.ShortInlineVar => (int)Take(1)[0],
                OperandType.InlineVar => (int)BinaryPrimitives.ReadUInt16LittleEndian(Take(2)),
                OperandType.InlineI or OperandType.InlineSig => Word(),
                OperandType.InlineI8 => BinaryPrimitives.ReadInt64LittleEndian(Take(8)),
                OperandType.ShortInlineR => BinaryPrimitives.ReadSingleLittleEndian(Take(4)),
                OperandType.InlineR => BinaryPrimitives.ReadDoubleLittleEndian(Take(8)),
                OperandType.ShortInlineBrTarget => From([(sbyte)Take(1)[0]]),
                OperandType.InlineBrTarget => From([Word()]),
                OperandType.InlineSwitch => From([.. Enumerable.Range(0, Word()).Select(_ => Word())]),
                OperandType.InlineString => method.Module.ResolveString(Word()),
                _ => method.Module.ResolveMember(Word(), ofType, ofMethod),
            };
            instructions.Add(new(offset, code, operand));
        }
        return instructions;
    }
}
