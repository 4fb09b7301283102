using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Hyb.Launching;
using Hyb.Native;

namespace Hyb;

/// <summary>An array that stays on its device, so that launches do not copy it. <see cref="Device.Allocate"/> makes one.</summary>
public sealed class DeviceArray<T> : IResident, IDisposable where T : unmanaged
{
    [Resident]
    private readonly T[] elements = null!;
    private readonly DeviceMemory memory;
    private readonly int length;

    internal DeviceArray(Device device, int length)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(length);
        Device = device;
        this.length = length;
        memory = device.AllocateBytes(BytesOf(length));
    }

    /// <summary>The one that has it.</summary>
    public Device Device { get; }

    /// <summary>In elements.</summary>
    public int Length => Kernel.IsOnDevice ? elements.Length : length;

    /// <summary>An element, for kernels. The host uses <see cref="CopyTo(Span{T}, int)"/> and <see cref="CopyFrom"/>.</summary>
    public ref T this[int index] => ref Kernel.IsOnDevice ? ref elements[index] : ref OnlyInKernels()[index];

    /// <summary>All elements, for kernels.</summary>
    public Span<T> AsSpan() => Kernel.IsOnDevice ? elements : OnlyInKernels();

    /// <summary>Overwrites the elements from <paramref name="start"/> on.</summary>
    public void CopyFrom(ReadOnlySpan<T> values, int start = 0)
    {
        using Lock.Scope scope = TakeTurn(start, values.Length);
        if (!values.IsEmpty) memory.Write(BytesOf(start), Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(values)), BytesOf(values.Length));
    }

    /// <summary>Fills <paramref name="values"/> with the elements from <paramref name="start"/> on.</summary>
    public void CopyTo(Span<T> values, int start = 0)
    {
        using Lock.Scope scope = TakeTurn(start, values.Length);
        if (!values.IsEmpty) memory.Read(BytesOf(start), ref Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(values)), BytesOf(values.Length));
    }

    /// <summary>A copy on the host.</summary>
    public T[] ToArray()
    {
        T[] values = GC.AllocateUninitializedArray<T>(length);
        CopyTo(values);
        return values;
    }

    /// <summary>Frees it, after the launches so far.</summary>
    public void Dispose()
    {
        try
        {
            using Lock.Scope scope = Device.TakeTurn();
            memory.Dispose();
        }
        catch (ObjectDisposedException)
        {
            memory.Dispose();
        }
    }

    DeviceSpan IResident.Bind(Device device, bool written)
    {
        ObjectDisposedException.ThrowIf(memory.IsDisposed, this);
        if (device != Device) throw new InvalidOperationException($"A launch on {device.Info.Id} reaches a DeviceArray of another Device, on {Device.Info.Id}.");
        return new(new(memory, 0), length);
    }

    private static long BytesOf(int count) => (long)count * Unsafe.SizeOf<T>();

    private static T[] OnlyInKernels() =>
        throw new InvalidOperationException("Only kernels reach the elements of a DeviceArray. Use ToArray, CopyTo or CopyFrom.");

    private Lock.Scope TakeTurn(int start, int count)
    {
        ObjectDisposedException.ThrowIf(memory.IsDisposed, this);
        ArgumentOutOfRangeException.ThrowIfNegative(start);
        ArgumentOutOfRangeException.ThrowIfGreaterThan((long)start + count, length);
        return Device.TakeTurn();
    }
}
