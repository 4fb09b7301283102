using System.Reflection;

namespace Hyb.Resolving;

/// <summary>One of a launch's arguments.</summary>
/// <param name="Type">For the <c>this</c> of a struct's method, object: it is boxed.</param>
/// <param name="Offset">In the argument block.</param>
/// <param name="WritesElements">It is an array whose elements the kernel may write.</param>
internal readonly record struct Argument(Type Type, int Offset, bool WritesElements);

/// <summary>Where a loop's range along one index stands in the argument block.</summary>
/// <param name="First">The offset of a long.</param>
/// <param name="Count">The offset of an int. The grid must have that many threads along the axis, and fewer than 2^31.</param>
internal readonly record struct LoopAxis(int First, int Count);

/// <summary>A value that each launch puts in its <see cref="LaunchBlock"/>: a static field's, or a constant.</summary>
internal sealed record StaticSlot(Type Type, int Offset, FieldInfo? Field, object? Constant);

/// <summary>A kernel's resolved IL, and what a launch must know to lay out its data and to read it back.</summary>
internal sealed class ResolvedKernel
{
    /// <summary>The offsets in every argument block of the <see cref="LaunchBlock"/>'s address, and of an int: the dynamic shared bytes.</summary>
    public const int LaunchOffset = 0, SharedBytesOffset = 8;

    /// <summary>A source of the language CIL, with one kernel.</summary>
    public required byte[] Json { get; init; }

    /// <summary>That source's headers, by path.</summary>
    public required IReadOnlyDictionary<string, string> Headers { get; init; }

    public required int ArgumentBytes { get; init; }

    /// <summary><c>this</c> unless the method is static, and then, unless it is a loop's body, its parameters.</summary>
    public required IReadOnlyList<Argument> Arguments { get; init; }

    /// <summary>For each index of a loop's body.</summary>
    public required IReadOnlyList<LoopAxis> Axes { get; init; }

    /// <summary>If set, the argument block also holds there the bytes of the instance that <c>this</c> points to.</summary>
    public required int? ClosureOffset { get; init; }

    public required IReadOnlyList<StaticSlot> Statics { get; init; }

    /// <summary>The size of the launch's block, with the statics.</summary>
    public required int LaunchBytes { get; init; }

    /// <summary>It may make objects or print, so a launch must give it a heap.</summary>
    public required bool UsesHeap { get; init; }

    /// <summary>Adds the user's line and the calls to a message of the compiler's.</summary>
    public required Func<string, UnsupportedKernelException> Refusal { get; init; }

    public required ProgramTables Tables { private get; init; }

    public required Effects Effects { private get; init; }

    /// <summary>The kernel may write the elements of an array that is itself an array's element.</summary>
    public bool WritesInnerArrays => Effects.WritesThroughMemory;

    /// <summary>The kernel may change the value inside a box.</summary>
    public bool WritesBoxes => Effects.WritesBoxes;

    /// <summary>The number at the start of such an instance or box; null if the request must name the type.</summary>
    public int? NumberOf(Type type) => Tables.NumberOf(type);

    public Type ClassOf(int number) => Tables.ClassOf(number);

    /// <summary>The number in such a delegate; null if the request must name it.</summary>
    public int? NumberOf(DelegateTarget target) => Tables.NumberOf(target);

    public DelegateTarget TargetOf(int number) => Tables.TargetOf(number);

    /// <summary>A class's other fields stay zero on the device. A struct is copied whole, so all its fields count.</summary>
    public bool Uses(FieldInfo field) => field.DeclaringType!.IsValueType || Tables.Has(field);

    /// <summary>The kernel may change this field of a class, or this static one.</summary>
    public bool Writes(FieldInfo field) => Effects.Writes(field);

    /// <summary>The kernel may write the elements of the array that this field holds.</summary>
    public bool WritesElements(FieldInfo field) => Effects.WritesThrough(field);

    /// <summary>
    /// Each object that the kernel made passes through this once its fields have been read back, and the result takes its
    /// place. That makes the calls that the kernel left to the host: those that build strings and exceptions, or print.
    /// </summary>
    public object? Finish(object made) => made is StandIns.Deferred call ? Tables.Run(call) : made;

    /// <summary>.NET's exception for a <see cref="LaunchBlock.Status"/>, with the C# line as its stack trace.</summary>
    public Exception Fault(uint status, object? thrown) => Tables.Fault(status, thrown);
}
