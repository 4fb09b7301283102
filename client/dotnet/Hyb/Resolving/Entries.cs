using System.Reflection;

namespace Hyb.Resolving;

/// <summary>The values are those of hyb.v1.cil.Method.Dispatch.</summary>
internal enum Dispatch { None, Virtual, Invoke }

/// <summary>The values are those of hyb.v1.cil.Field.Place.</summary>
internal enum Storage { Instance, Static, Constant }

/// <summary>A hyb.v1.cil.Field. One with no <see cref="Field"/> is a static that holds a string or a type.</summary>
internal sealed class FieldEntry
{
    public required int Index { get; init; }

    public required Storage Storage { get; init; }

    public required Type Type { get; init; }

    public FieldInfo? Field { get; init; }

    public int Offset { get; init; }

    public byte[] Data { get; init; } = [];

    public bool IsOfStruct => Storage == Storage.Instance && Field!.DeclaringType!.IsValueType;
}

/// <summary>A hyb.v1.cil.Method.</summary>
internal sealed class MethodEntry
{
    public required int Index { get; init; }

    public required MemberInfo Member { get; init; }

    /// <summary>With <c>this</c>.</summary>
    public required Type[] Parameters { get; init; }

    public required Type Result { get; init; }

    /// <summary>The call that first reached it.</summary>
    public required CallSite? ReachedBy { get; init; }

    public Dispatch Dispatch { get; init; }

    public string? Intrinsic { get; init; }

    public bool IsValue { get; init; }

    public bool TakesThread { get; init; }

    public List<Type> Locals { get; } = [];

    public List<Instruction> Code { get; } = [];

    /// <summary>By class, or for a delegate by themselves.</summary>
    public Dictionary<object, MethodEntry> Callees { get; } = [];

    public string Name => Names.Of(Member);
}

/// <summary>A place in a method, by its index in the table of lines.</summary>
internal sealed record CallSite(MethodEntry Method, int Line);
