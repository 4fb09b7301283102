using Hyb.Native;

namespace Hyb.Launching;

/// <summary>The device memory of one launch at a time. It keeps its buffers for the next, since a new one costs a round trip.</summary>
internal sealed class Scratch(Context context) : IDisposable
{
    private const long Alignment = 256, LeastSlab = 1 << 20, LargestSpare = 64 << 20;
    private const int IdleLaunches = 16;

    private readonly List<Slab> slabs = [];

    /// <summary>Memory with any content, until <see cref="Reset"/>.</summary>
    public Location Take(long bytes)
    {
        // The checker tells objects apart by their buffers.
        Slab? best = null;
        foreach (Slab slab in context.IsChecked ? [] : slabs)
        {
            if (slab.Room >= bytes && slab.Room > 0 && slab.Room < (best?.Room ?? long.MaxValue)) best = slab;
        }
        best ??= Add(context.IsChecked ? bytes : Math.Max(bytes, Math.Clamp(slabs.Sum(slab => slab.Used) / 4, LeastSlab, LargestSpare)));
        Location place = new(best.Memory, best.Used);
        best.Used += (Math.Max(bytes, 1) + Alignment - 1) / Alignment * Alignment;
        return place;
    }

    /// <summary>Takes everything back, and frees what has long been of no use.</summary>
    public void Reset()
    {
        foreach (Slab slab in slabs) (slab.Idle, slab.Used) = (slab.Used > 0 ? 0 : slab.Idle + 1, 0);
        Free(context.IsChecked ? static _ => true : static slab => slab.Idle > IdleLaunches);
    }

    /// <summary>Makes room on the device by freeing what is not in use. False if there was none.</summary>
    public bool Trim() => Free(static slab => slab.Used == 0);

    public void Dispose() => Free(static _ => true);

    private Slab Add(long bytes)
    {
        try
        {
            slabs.Add(new(context.AllocateForCopies(bytes)));
            return slabs[^1];
        }
        catch (DeviceException error) when (error.Error == DeviceError.ResourceExhausted && Trim())
        {
            return Add(bytes);
        }
    }

    private bool Free(Predicate<Slab> which)
    {
        foreach (Slab slab in slabs)
        {
            if (which(slab)) slab.Memory.Dispose();
        }
        return slabs.RemoveAll(which) > 0;
    }

    private sealed class Slab(DeviceMemory memory)
    {
        public DeviceMemory Memory => memory;

        public long Used { get; set; }

        public int Idle { get; set; }

        public long Room => memory.Bytes - Used;
    }
}
