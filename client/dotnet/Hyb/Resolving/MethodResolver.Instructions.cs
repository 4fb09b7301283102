using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using Hyb.StandIns;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.Resolving;

/// <summary>All instructions but calls. They are told apart by the parts of their names, as in conv.ovf.u4.un.</summary>
internal sealed partial class MethodResolver
{
    private static readonly Dictionary<string, Type> Suffixes = new()
    {
        ["i1"] = typeof(sbyte),
        ["u1"] = typeof(byte),
        ["i2"] = typeof(short),
        ["u2"] = typeof(ushort),
        ["i4"] = typeof(int),
        ["u4"] = typeof(uint),
        ["i8"] = typeof(long),
        ["u8"] = typeof(ulong),
        ["i"] = typeof(long),
        ["u"] = typeof(ulong),
        ["r4"] = typeof(float),
        ["r8"] = typeof(double),
        ["r"] = typeof(double),
    };

    /// <summary>The operand of that prefix, or true for one that has none; null if the instruction lacks it.</summary>
    private object? Prefix(OpCode prefix)
    {
        for (int i = position - 1; i >= 0 && il[i].Code.OpCodeType == OpCodeType.Prefix; i--)
        {
            if (il[i].Code == prefix) return il[i].Operand ?? true;
        }
        return null;
    }

    private unsafe void ResolveInstruction(IlInstruction step)
    {
        if (step.Code.OpCodeType == OpCodeType.Prefix) return;
        string[] parts = step.Code.Name!.Split('.');
        string name = parts[0];
        bool un = parts.Contains("un");
        Type? type = step.Operand as Type ?? parts.Select(Suffixes.GetValueOrDefault).FirstOrDefault(found => found is not null);
        Op Same() => Enum.Parse<Op>(name, ignoreCase: true);
        switch (name)
        {
            case "nop" or "break": break;
            case "ldarg" or "ldarga" or "starg" or "ldloc" or "ldloca" or "stloc":
                ResolveVariable(Same(), step.Operand as int? ?? parts[1][0] - '0');
                break;
            case "ldc": EmitNumber(step.Operand ?? (parts[2] == "m1" ? -1 : parts[2][0] - '0')); break;
            case "ldstr": Emit(Op.Constant, string.Intern((string)step.Operand!)); break;
            case "ldtoken": Emit(Op.Constant, step.Operand); break;
            case "sizeof": EmitNumber(Layout.Of(type!).Size); break;
            case "and" or "or" when TryFoldLogic(Same()): break;
            case "ldnull" or "dup" or "pop" or "ret" or "localloc" or "ldlen" or "throw"
                or "add" or "sub" or "mul" or "div" or "rem" or "and" or "or" or "xor" or "shl" or "shr" or "neg" or "not":
                Emit(new Instruction(Same()) { Un = un, Ovf = parts.Contains("ovf") });
                break;
            case "conv":
                // The JIT compiler rounds an unsigned integer to a float once.
                if (step.Code == OpCodes.Conv_R_Un && Next?.Code == OpCodes.Conv_R4) type = typeof(float);
                Emit(new Instruction(Op.Conv, type) { Un = un, Ovf = parts.Contains("ovf") });
                break;
            case "ceq" or "cgt" or "clt": Compare(Same(), un); break;
            case "ldind" or "stind" or "ldobj" or "stobj" or "initobj":
                EmitAccess(name == "initobj" ? Op.Initobj : name[0] == 'l' ? Op.Ldobj : Op.Stobj, type);
                break;
            case "ldelem": Emit(Op.Ldelem, parts is [_, "i"] ? null : type); break;
            case "stelem" or "ldelema": Emit(Same()); break;
            case "newarr": Emit(Op.Newarr, type!.MakeArrayType()); break;
            case "cpblk": Call(((Delegate)Blocks.Copy).Method); break;
            case "initblk": Call(((Delegate)Blocks.Fill).Method); break;
            case "ldfld" or "ldflda" or "stfld" or "ldsfld" or "ldsflda" or "stsfld": ResolveField(Same(), (FieldInfo)step.Operand!); break;
            case "box": ResolveBox(type!); break;
            case "unbox" when parts.Length == 2: ResolveUnboxAny(type!); break;
            case "unbox" or "isinst" or "castclass": Emit(Same(), Nullable.GetUnderlyingType(type!) ?? type); break;
            case "call" or "callvirt" or "newobj" or "ldftn" or "ldvirtftn": ResolveCall(step.Code, (MethodBase)step.Operand!); break;
            case "endfinally": EndFinally(); break;
            default: ResolveBranch(name, un, step.Operand as int[] ?? throw Refusal(name == "calli" ? "a call of a function pointer" : $"the instruction {name}")); break;
        }
    }

    private void ResolveVariable(Op op, int index)
    {
        // Without optimisation, a condition passes through a local.
        if (op == Op.Ldloc && block is [.., { Int: { } constant }, { Op: Op.Stloc } store] && store.Operand!.Equals(index)
            && entry.Locals[index] == typeof(bool) && constant is 0 or 1)
        {
            EmitNumber(constant);
        }
        else
        {
            Emit(op, index);
        }
    }

    private void ResolveBranch(string name, bool un, int[] targets)
    {
        switch (name)
        {
            case "switch": Emit(Op.Switch).Targets = [.. targets.Select(Label)]; break;
            case "leave": Leave(targets[0]); break;
            case "br": Jump(targets[0]); break;
            case "brtrue" or "brfalse": Branch(name == "brtrue", targets[0]); break;
            default:
                Compare(name is "beq" or "bne" ? Op.Ceq : Enum.Parse<Op>($"c{name[1..]}", ignoreCase: true), un);
                Branch(name != "bne", targets[0]);
                break;
        }
    }

    private void EmitAccess(Op op, object? operand)
    {
        bool isVolatile = Prefix(OpCodes.Volatile) is not null;
        resolver.ObservesOrder |= isVolatile;
        Emit(new Instruction(op, operand) { IsVolatile = isVolatile, Bits = Prefix(OpCodes.Unaligned) is null ? 0UL : 1 });
    }

    private void ResolveField(Op op, FieldInfo field)
    {
        Type owner = field.DeclaringType!;
        if (field.IsStatic) RuntimeHelpers.RunClassConstructor(owner.TypeHandle);
        else if (owner.IsAssignableTo(typeof(Exception))) throw Refusal($"{Names.Of(field)}, a field of an exception,");
        else if (Layout.LosesOverlap(field)) throw Refusal($"{Names.Of(field)}, which overlaps another field in a class, or in a struct with references or pointers,");
        if (field.Name.StartsWith("<>9", StringComparison.Ordinal) || owner.Name.StartsWith("<>O", StringComparison.Ordinal))
        {
            // The C# compiler's caches of delegates, and the empty object of lambdas that capture nothing.
            int pops = op switch { Op.Ldsfld => 0, Op.Stfld => 2, _ => 1 };
            for (int i = 0; i < pops; i++) Emit(Op.Pop);
            if (op is Op.Ldsfld or Op.Ldfld) Emit(Op.Ldnull);
        }
        else if (!field.IsStatic && Layout.Of(owner).Form == Form.Number)
        {
            ResolveOwnValue(op, owner);
        }
        else if (op == Op.Ldsfld && field.IsDefined(typeof(IntrinsicConstantAttribute)))
        {
            Emit(Op.Call, resolver.ReachConstant(field, Site));
        }
        else if (op == Op.Ldsfld && field.IsInitOnly && Layout.Of(field.FieldType).Form == Form.Number)
        {
            EmitNumber(field.GetValue(null)!);
        }
        else if (field.IsDefined(typeof(ThreadStaticAttribute)))
        {
            throw Refusal($"the [ThreadStatic] field {Names.Of(field)}");
        }
        else
        {
            FieldEntry found = tables.FieldOf(field);
            int alignment = Layout.Of(field.FieldType).Alignment;
            resolver.IsMisaligned |= op == Op.Ldflda && (found.Offset % alignment != 0 || alignment > Layout.Of(owner).Alignment);
            EmitAccess(op, found);
        }
    }

    // A primitive's one field is the primitive, which is on the stack itself or by its address.
    private void ResolveOwnValue(Op op, Type owner)
    {
        bool byValue = block is [.., { Op: Op.Ldarg or Op.Ldloc, Operand: int index } load]
            && (load.Op == Op.Ldarg ? entry.Parameters[index] : entry.Locals[index]) == owner;
        if (op == Op.Stfld) Emit(Op.Stobj, owner);
        else if (op == Op.Ldfld && !byValue) Emit(Op.Ldobj, owner);
    }

    private void ResolveBox(Type type)
    {
        if (Nullable.GetUnderlyingType(type) is { } inner)
        {
            Call(Generic(Boxes.FromNullable<int>, inner));
        }
        else if (type.IsValueType)
        {
            Emit(Op.Box, type);
        }
    }

    private void ResolveUnboxAny(Type type)
    {
        if (block is [.., { Op: Op.Box } box] && type.Equals(box.Operand))
        {
            Retract(1);
        }
        else if (Nullable.GetUnderlyingType(type) is { } inner)
        {
            Call(Generic(Boxes.ToNullable<int>, inner));
        }
        else
        {
            Emit(type.IsValueType ? Op.Unbox : Op.Castclass, type);
            if (type.IsValueType) Emit(Op.Ldobj, type);
        }
    }
}
