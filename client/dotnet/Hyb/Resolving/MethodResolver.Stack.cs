namespace Hyb.Resolving;

/// <summary>What the instructions of the block so far tell about the values on the stack.</summary>
internal sealed partial class MethodResolver
{
    private static (int Pops, int Pushes) EffectOf(Instruction step) => step.Op switch
    {
        Op.Ldarg or Op.Ldarga or Op.Ldloc or Op.Ldloca or Op.Ldc or Op.Ldnull or Op.Ldsfld or Op.Ldsflda or Op.Constant => (0, 1),
        Op.Dup => (1, 2),
        Op.Starg or Op.Stloc or Op.Stsfld or Op.Pop or Op.Brtrue or Op.Brfalse or Op.Switch or Op.Check or Op.Initarr or Op.Initobj => (1, 0),
        Op.Stfld or Op.Stobj => (2, 0),
        Op.Stelem => (2 + step.Rank, 0),
        Op.Ldelem or Op.Ldelema => (1 + step.Rank, 1),
        Op.Newarr => (step.Rank, 1),
        (>= Op.Add and <= Op.Shr) or (>= Op.Ceq and <= Op.Cle) or Op.Newdelegate or Op.Lddim => (2, 1),
        Op.Newobj => (((MethodEntry)step.Operand!).Parameters.Length - 1, 1),
        _ when step.Operand is MethodEntry callee => (callee.Parameters.Length, callee.Result == typeof(void) ? 0 : 1),
        _ => (1, 1),
    };

    /// <summary>Which instruction pushed the value that many below the top, as it is before another; -1 if none of this block.</summary>
    private int PusherOf(int depth, int before)
    {
        int at = before - 1;
        for (; at >= 0 && EffectOf(block[at]) is var (pops, pushes) && depth >= pushes; at--) depth += pops - pushes;
        return at;
    }

    /// <summary>That value's declared type, or null.</summary>
    private Type? TypeOnStack(int depth, int before) => PusherOf(depth, before) is not (>= 0 and int at) ? null : block[at] switch
    {
        { Op: Op.Ldarg, Operand: int index } => entry.Parameters[index],
        { Op: Op.Ldloc, Operand: int index } => entry.Locals[index],
        { Op: Op.Ldfld or Op.Ldsfld, Operand: FieldEntry field } => field.Type,
        { Op: Op.Call or Op.Callvirt, Operand: MethodEntry callee } => callee.Result,
        { Op: Op.Newarr or Op.Newshared or Op.Castclass, Operand: Type type } => type,
        { Op: Op.Ldelem or Op.Ldobj } => TypeOnStack(EffectOf(block[at]).Pops - 1, at)?.GetElementType(),
        { Op: Op.Dup } => TypeOnStack(0, at),
        _ => null,
    };

    // The C# compiler makes & and | of && and || whose right side is a variable.
    private bool TryFoldLogic(Op op)
    {
        int decides = op == Op.And ? 0 : 1;
        if (PusherOf(1, block.Count) is not (>= 0 and int left) || block[left].Int != decides || TypeOnStack(0, block.Count) != typeof(bool)) return false;
        Emit(Op.Pop);
        Emit(Op.Pop);
        EmitNumber(decides);
        return true;
    }
}
