using System.Diagnostics.CodeAnalysis;

namespace Hyb.Resolving;

/// <summary>As in shaders/include/hyb/dotnet/runtime.h.</summary>
internal enum Fault { None, NullReference, IndexOutOfRange, DivideByZero, Overflow, InvalidCast, HeapIsFull, SharedIsFull, Thrown }

internal static class Faults
{
    [SuppressMessage("Usage", "CA2201:Do not raise reserved exception types", Justification = "This stands for the runtime.")]
    public static Exception ExceptionOf(Fault fault, object? thrown) => fault switch
    {
        Fault.NullReference => new NullReferenceException(),
        Fault.IndexOutOfRange => new IndexOutOfRangeException(),
        Fault.DivideByZero => new DivideByZeroException(),
        Fault.Overflow => new OverflowException(),
        Fault.InvalidCast => new InvalidCastException(),
        Fault.HeapIsFull => new OutOfMemoryException("The kernel's heap is full. Nothing is collected from it during a launch."),
        Fault.SharedIsFull => new OutOfMemoryException("The kernel takes more shared memory than its launch asked for."),
        _ => (Exception)thrown!,
    };
}
