using Hyb.Native;

namespace Hyb.Launching;

/// <summary>The memory of a device that the program knows by its address. Only such a pointer may go to a kernel.</summary>
internal sealed class Allocations
{
    private readonly List<DeviceMemory> all = [];

    public nint Add(DeviceMemory memory)
    {
        lock (all)
        {
            all.RemoveAll(static old => old.IsDisposed);
            if (!all.Contains(memory)) all.Add(memory);
        }
        return (nint)memory.Address;
    }

    /// <summary>The end of an allocation counts as part of it, unless another starts there.</summary>
    public Location? Find(nint pointer)
    {
        lock (all)
        {
            DeviceMemory? found = all.Where(memory => !memory.IsDisposed && (ulong)pointer - memory.Address <= (ulong)memory.Bytes).MaxBy(memory => memory.Address);
            return found is null ? null : new(found, (long)((ulong)pointer - found.Address));
        }
    }
}
