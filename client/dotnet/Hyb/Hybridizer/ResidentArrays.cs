using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Hyb;
using Hyb.Launching;
using Hyb.Native;

namespace Hybridizer.Runtime.CUDAImports;

/// <summary>Which copy of a resident array is out of date.</summary>
public enum ResidentArrayStatus
{
    NoAction,
    DeviceNeedsRefresh,
    HostNeedsRefresh,
}

/// <summary>An array with a copy on the host and one on a device.</summary>
public interface IResidentArray : IDisposable
{
    long Count { get; }

    ResidentArrayStatus Status { get; set; }

    void RefreshHost();

    void RefreshDevice();
}

/// <summary>
/// An array with a copy on the host and one on a device. A launch or the indexer refreshes its side if the other has been
/// written, so only a program that goes through the pointers must do that itself.
/// </summary>
public class ResidentArrayGeneric<T> : IResidentArray, IResident where T : struct
{
    [Resident]
    private readonly T[] elements = null!;
    private readonly T[] host;
    private volatile ResidentArrayStatus status;
    private Device? device;
    private DeviceMemory? memory;
    private bool disposed;

    public ResidentArrayGeneric(long count)
    {
        if (RuntimeHelpers.IsReferenceOrContainsReferences<T>()) throw new NotSupportedException($"A resident array cannot hold {typeof(T)}, which has references.");
        host = GC.AllocateArray<T>(checked((int)count), pinned: true);
    }

    public long Count => Kernel.IsOnDevice ? elements.Length : host.Length;

    public ResidentArrayStatus Status
    {
        get => status;
        set => status = value;
    }

    public unsafe nint HostPointer => (nint)Unsafe.AsPointer(ref HostData);

    /// <summary>On the device of its last launch, or else on the default one.</summary>
    public nint DevicePointer
    {
        get
        {
            Device on = device ?? Device.Default;
            using Lock.Scope scope = on.TakeTurn();
            return on.Allocations.Add(Bind(on, written: false).Location.Memory);
        }
    }

    private ref byte HostData => ref Unsafe.As<T, byte>(ref MemoryMarshal.GetArrayDataReference(host));

    private long Bytes => (long)host.Length * Unsafe.SizeOf<T>();

    public T this[int index]
    {
        get => (Kernel.IsOnDevice ? elements : ForReading())[index];
        set => (Kernel.IsOnDevice ? elements : ForWriting())[index] = value;
    }

    public T this[long index]
    {
        get => (Kernel.IsOnDevice ? elements : ForReading())[index];
        set => (Kernel.IsOnDevice ? elements : ForWriting())[index] = value;
    }

    /// <summary>Copies from the device, unless the host's copy is the newer.</summary>
    public void RefreshHost() => Download(onlyIfStale: false);

    /// <summary>Overwrites the device's copy with the host's.</summary>
    public void RefreshDevice()
    {
        status = ResidentArrayStatus.DeviceNeedsRefresh;
        if (device is null) return;
        using Lock.Scope scope = device.TakeTurn();
        Bind(device, written: false);
    }

    public void Dispose()
    {
        disposed = true;
        memory?.Dispose();
        GC.SuppressFinalize(this);
    }

    DeviceSpan IResident.Bind(Device device, bool written) => Bind(device, written);

    private DeviceSpan Bind(Device on, bool written)
    {
        ObjectDisposedException.ThrowIf(disposed, this);
        if (on != device)
        {
            ForReading();
            DeviceMemory fresh = on.AllocateBytes(Bytes);
            memory?.Dispose();
            (device, memory, status) = (on, fresh, ResidentArrayStatus.DeviceNeedsRefresh);
        }
        if (status is ResidentArrayStatus.DeviceNeedsRefresh)
        {
            memory!.Write(0, HostData, Bytes);
            status = ResidentArrayStatus.NoAction;
        }
        if (written) status = ResidentArrayStatus.HostNeedsRefresh;
        return new(new(memory!, 0), host.Length);
    }

    private void Download(bool onlyIfStale)
    {
        if (device is null) return;
        using Lock.Scope scope = device.TakeTurn();
        // Another thread may have come first, and written since.
        if (onlyIfStale ? status is not ResidentArrayStatus.HostNeedsRefresh : status is ResidentArrayStatus.DeviceNeedsRefresh) return;
        memory!.Read(0, ref HostData, Bytes);
        status = ResidentArrayStatus.NoAction;
    }

    private T[] ForReading()
    {
        if (status is ResidentArrayStatus.HostNeedsRefresh) Download(onlyIfStale: true);
        return host;
    }

    private T[] ForWriting()
    {
        if (status is not ResidentArrayStatus.DeviceNeedsRefresh)
        {
            ForReading();
            status = ResidentArrayStatus.DeviceNeedsRefresh;
        }
        return host;
    }
}

/// <inheritdoc/>
public class IntResidentArray(long count) : ResidentArrayGeneric<int>(count);

/// <inheritdoc/>
public class FloatResidentArray(long count) : ResidentArrayGeneric<float>(count);

/// <inheritdoc/>
public class DoubleResidentArray(long count) : ResidentArrayGeneric<double>(count);
