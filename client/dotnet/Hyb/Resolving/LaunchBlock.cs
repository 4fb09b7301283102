namespace Hyb.Resolving;

/// <summary>
/// Offsets in the device memory that a launch's first argument points to, which must start as zeros but for the heap and
/// the statics. It is <c>Launch</c> in shaders/include/hyb/dotnet/runtime.h.
/// </summary>
internal static class LaunchBlock
{
    /// <summary>A uint: 0, or the first fault.</summary>
    public const int Status = 0;

    /// <summary>A uint: how many words of eight bytes have been given out.</summary>
    public const int HeapUsed = 4;

    /// <summary>The object that the faulting thread threw, or null.</summary>
    public const int Thrown = 8;

    /// <summary>The address of the heap, which need not be cleared.</summary>
    public const int Heap = 16;

    /// <summary>A uint: its size in words.</summary>
    public const int HeapSize = 24;

    /// <summary>
    /// A uint: 0, or 1 more than the heap's word at which the last line that was printed starts. A line is such a uint for the
    /// line before it, and in its second word an object, which is printed by being given to <see cref="ResolvedKernel.Finish"/>.
    /// </summary>
    public const int Printed = 28;

    /// <summary>The least offset of a static.</summary>
    public const int Statics = 32;
}
