using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using Hyb.StandIns;

namespace Hyb.Resolving;

/// <summary>A list that gives each thing's index, and adds what it lacks.</summary>
internal sealed class Numbered<T> where T : notnull
{
    private readonly Dictionary<T, int> numbers = [];

    public List<T> Items { get; } = [];

    public int this[T item]
    {
        get
        {
            if (numbers.TryAdd(item, Items.Count)) Items.Add(item);
            return numbers[item];
        }
    }
}

/// <summary>A call whose arguments are constants, and which throws or gives an exception.</summary>
internal sealed record ConstantFault(MethodBase Method, object?[] Arguments);

/// <summary>What the numbers in a program stand for. Once it is written, nothing is added.</summary>
internal sealed class ProgramTables
{
    /// <summary>As in compiler/front/cil/program.h.</summary>
    private const int FaultBits = 12;

    private const int FirstConstantFault = 16;
    private readonly Dictionary<object, FieldEntry> fields = new(ReferenceOrMember.Instance);
    private readonly List<ConstantFault> faults = [];

    public ProgramTables()
    {
        _ = Types[typeof(void)];
        _ = Lines[("", 0, "")];
    }

    public Numbered<Type> Types { get; } = new();

    public Numbered<(string File, int Number, string Method)> Lines { get; } = new();

    /// <summary>The methods that kernels leave to the host.</summary>
    public Numbered<MethodBase> HostCalls { get; } = new();

    public List<FieldEntry> Fields { get; } = [];

    public List<StaticSlot> Statics { get; } = [];

    /// <summary>Those of which there may be instances or boxes, in the order that they were found.</summary>
    public Numbered<Type> Classes { get; } = new();

    /// <summary>Those of them that the kernel makes.</summary>
    public HashSet<Type> Made { get; } = [];

    public Dictionary<DelegateTarget, MethodEntry> Targets { get; } = [];

    public int LaunchBytes { get; private set; } = LaunchBlock.Statics;

    public int? NumberOf(Type type) => Classes.Items.Contains(type) ? Types[type] : null;

    public Type ClassOf(int number) => Types.Items[number];

    public int? NumberOf(DelegateTarget target) =>
        target.Method.DeclaringType is null ? null : Targets.GetValueOrDefault(target with { Method = Members.Canonical(target.Method) })?.Index + 1;

    public DelegateTarget TargetOf(int number) => Targets.First(target => target.Value.Index + 1 == number).Key;

    public bool Has(FieldInfo field) => fields.ContainsKey(field);

    public FieldEntry FieldOf(FieldInfo field)
    {
        if (fields.TryGetValue(field, out FieldEntry? known)) return known;
        Type type = field.FieldType;
        if (field.Attributes.HasFlag(FieldAttributes.HasFieldRVA))
        {
            byte[] data = new byte[Layout.Of(type).Size];
            RuntimeHelpers.InitializeArray(data, field.FieldHandle);
            return Add(field, new() { Index = Fields.Count, Storage = Storage.Constant, Type = type, Field = field, Data = data });
        }
        return field.IsStatic ? AddStatic(field, type, field)
            : Add(field, new() { Index = Fields.Count, Storage = Storage.Instance, Type = type, Field = field, Offset = Layout.OffsetOf(field) });
    }

    /// <summary>A static that holds this very object.</summary>
    public FieldEntry SlotOf(object constant) =>
        fields.GetValueOrDefault(constant) ?? AddStatic(constant, constant is string ? typeof(string) : typeof(object), null);

    /// <summary>Null if there are too many.</summary>
    public int? NumberOf(ConstantFault fault)
    {
        int known = faults.FindIndex(other => other.Method == fault.Method && other.Arguments.SequenceEqual(fault.Arguments));
        if (known < 0 && FirstConstantFault + faults.Count == 1 << FaultBits) return null;
        if (known < 0) faults.Add(fault);
        return FirstConstantFault + (known < 0 ? faults.Count - 1 : known);
    }

    public object? Run(Deferred call) => Run(HostCalls.Items[call.Method], [.. call.Arguments()]);

    public Exception Fault(uint status, object? thrown)
    {
        int fault = (int)(status % (1 << FaultBits));
        Exception exception = fault >= FirstConstantFault
            ? (Exception)Run(faults[fault - FirstConstantFault].Method, [.. faults[fault - FirstConstantFault].Arguments])!
            : Faults.ExceptionOf((Fault)fault, thrown);
        (string file, int number, string method) = Lines.Items[(int)(status >> FaultBits)];
        return number == 0 || exception.StackTrace is not null ? exception
            : ExceptionDispatchInfo.SetRemoteStackTrace(exception, $"   at {method} in {file}:line {number}");
    }

    private static object? Run(MethodBase method, object?[] arguments)
    {
        try
        {
            return method is ConstructorInfo constructor ? constructor.Invoke(arguments)
                : method.IsStatic ? method.Invoke(null, arguments) : method.Invoke(arguments[0], arguments[1..]);
        }
        catch (TargetInvocationException error) when (HostMethods.NeverReturns(method))
        {
            // Its trace is of this call, where the kernel's line is to stand.
            foreach (FieldInfo field in typeof(Exception).GetFields(Members.Declared).Where(field => field.Name.StartsWith("_stackTrace", StringComparison.Ordinal)))
                field.SetValue(error.InnerException, null);
            return error.InnerException;
        }
        catch (TargetInvocationException error)
        {
            ExceptionDispatchInfo.Throw(error.InnerException!);
            throw;
        }
    }

    private FieldEntry AddStatic(object key, Type type, FieldInfo? field)
    {
        int offset = LaunchBytes;
        LaunchBytes += Layout.RoundUp(Layout.Of(type).Size, Layout.Payload);
        Statics.Add(new(type, offset, field, field is null ? key : null));
        return Add(key, new() { Index = Fields.Count, Storage = Storage.Static, Type = type, Field = field, Offset = offset });
    }

    private FieldEntry Add(object key, FieldEntry entry)
    {
        Fields.Add(entry);
        return fields[key] = entry;
    }

    // A field is the same whichever type it was found through.
    private sealed class ReferenceOrMember : IEqualityComparer<object>
    {
        public static readonly ReferenceOrMember Instance = new();

        public new bool Equals(object? a, object? b) => a is FieldInfo x && b is FieldInfo y
            ? x.DeclaringType == y.DeclaringType && x.HasSameMetadataDefinitionAs(y) : ReferenceEquals(a, b);

        public int GetHashCode(object key) => key is FieldInfo field ? field.MetadataToken : RuntimeHelpers.GetHashCode(key);
    }
}
