namespace Hyb.Resolving;

/// <summary>The names are those of hyb.v1.cil.Op, but for the last.</summary>
internal enum Op
{
    Nop, Ldarg, Ldarga, Starg, Ldloc, Ldloca, Stloc, Ldc, Ldnull, Dup, Pop,
    Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Neg, Not, Ceq, Cgt, Clt, Cge, Cle, Conv,
    Br, Brtrue, Brfalse, Switch, Ret, Throw, Raise, Check,
    Call, Callvirt, Newobj,
    Ldfld, Ldflda, Stfld, Ldsfld, Ldsflda, Stsfld, Initarr,
    Ldobj, Stobj, Initobj, Box, Unbox, Isinst, Castclass, Newdelegate, Newarr, Newshared,
    Ldelem, Stelem, Ldelema, Ldlen, Lddim, Lddata, Localloc,

    /// <summary>A string, a type or a member, until the instruction that uses it is known.</summary>
    Constant,
}

/// <summary>A hyb.v1.cil.Instruction.</summary>
/// <param name="op">What it does.</param>
/// <param name="operand">An index or a fault, a <see cref="Type"/>, a <see cref="FieldEntry"/> or a <see cref="MethodEntry"/>.</param>
internal sealed class Instruction(Op op, object? operand = null)
{
    public Op Op { get; set; } = op;

    public object? Operand { get; set; } = operand;

    public ulong Bits { get; set; }

    /// <summary>Labels while its method is being resolved, and then indices.</summary>
    public int[] Targets { get; set; } = [];

    public bool Un { get; init; }

    public bool Ovf { get; init; }

    public bool IsVolatile { get; init; }

    public bool Indirect { get; init; }

    /// <summary>How many indices it takes.</summary>
    public int Rank { get; init; } = 1;

    public int Line { get; set; }

    public bool EndsFlow => Op is Op.Br or Op.Ret or Op.Throw or Op.Raise;

    /// <summary>Its value, if it is an int.</summary>
    public int? Int => Op == Op.Ldc && typeof(int).Equals(Operand) ? (int)Bits : null;

    /// <summary>Pushes a primitive or an enum.</summary>
    public static Instruction Number(object value) => value switch
    {
        Enum => Number(Convert.ChangeType(value, Enum.GetUnderlyingType(value.GetType()), null)),
        float real => new(Op.Ldc, typeof(float)) { Bits = BitConverter.SingleToUInt32Bits(real) },
        double real => new(Op.Ldc, typeof(double)) { Bits = BitConverter.DoubleToUInt64Bits(real) },
        long wide => new(Op.Ldc, typeof(long)) { Bits = (ulong)wide },
        ulong wide => Number((long)wide),
        nint wide => Number((long)wide),
        nuint wide => Number((long)wide),
        _ => new(Op.Ldc, typeof(int)) { Bits = (uint)Convert.ToInt64(value, null) },
    };
}
