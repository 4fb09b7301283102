using Hyb.Launching;
using Hyb.Native;

namespace Hyb;

/// <summary>A CPU or a GPU that runs C# methods. Any thread may use it; its work runs in the order of the calls.</summary>
/// <remarks>
/// A launch copies what its body can reach to the device, and copies back what the body may have written, even if it throws.
/// Until it has ended, the program must leave those objects alone.
/// </remarks>
public sealed partial class Device : IDisposable
{
    internal const long DefaultHeapBytes = 64 << 20;

    private static readonly Lock DefaultGate = new();
    private static Device? byDefault;

    private readonly Launcher launcher;
    private readonly Lock turn = new(), queueing = new();

    // The last launch that was not waited for.
    private volatile Task last = Task.CompletedTask;
    private volatile bool disposed;

    private Device(string? name, DeviceOptions options)
    {
        Context = new(name, options);
        launcher = new(this);
    }

    /// <summary>The process's own, which is opened at its first use. Hybridizer's API runs on it.</summary>
    public static Device Default
    {
        get
        {
            lock (DefaultGate) return byDefault is { disposed: false } ? byDefault : byDefault = Open();
        }
        set
        {
            lock (DefaultGate) byDefault = value;
        }
    }

    /// <summary>Which device it is.</summary>
    public DeviceInfo Info => Context.Info;

    /// <summary>Whether later launches check array indices, as .NET does. Without that, a wrong one may end the device.</summary>
    public bool ChecksBounds { get; set; } = true;

    /// <summary>How much a launch may allocate with <c>new</c>, or print. Nothing is collected before it ends.</summary>
    public long HeapBytes
    {
        get;
        set
        {
            ArgumentOutOfRangeException.ThrowIfNegative(value);
            ArgumentOutOfRangeException.ThrowIfGreaterThan(value, 8L * int.MaxValue);
            field = value;
        }
    } = DefaultHeapBytes;

    internal Context Context { get; }

    internal Allocations Allocations { get; } = new();

    /// <summary>Connects to a daemon, or starts one.</summary>
    /// <param name="name"><c>cpu</c>, <c>vulkan</c> or <c>cuda</c>, or with an index: <c>vulkan:1</c>. By default HYB_DEVICE; else the best.</param>
    /// <param name="options">Which daemon.</param>
    /// <exception cref="DeviceException">There is no such daemon or device.</exception>
    public static Device Open(string? name = null, DeviceOptions? options = null) => new(name, options ?? new());

    /// <summary>An array of zeros that stays on the device.</summary>
    public DeviceArray<T> Allocate<T>(int length) where T : unmanaged => new(this, length);

    /// <summary>A copy that stays on the device.</summary>
    public DeviceArray<T> Upload<T>(ReadOnlySpan<T> values) where T : unmanaged
    {
        DeviceArray<T> array = new(this, values.Length);
        array.CopyFrom(values);
        return array;
    }

    /// <summary>Waits for all launches and copies so far. Each launch's exception stays with its own task.</summary>
    public void Synchronize()
    {
        using Lock.Scope scope = TakeTurn();
        Context.Synchronize();
    }

    /// <summary>Stops the work, and frees the device's arrays.</summary>
    public void Dispose()
    {
        disposed = true;
        Context.Dispose();
        lock (turn) launcher.Dispose();
    }

    /// <summary>Its id and name.</summary>
    public override string ToString() => $"{Info.Id} ({Info.Name})";

    /// <summary>Waits for the launches so far, and keeps others out.</summary>
    internal Lock.Scope TakeTurn()
    {
        if (!last.IsCompleted && !turn.IsHeldByCurrentThread) last.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing).GetAwaiter().GetResult();
        ObjectDisposedException.ThrowIf(disposed, this);
        return turn.EnterScope();
    }

    internal DeviceMemory AllocateBytes(long bytes)
    {
        using Lock.Scope scope = TakeTurn();
        try
        {
            return Context.Allocate(bytes);
        }
        catch (DeviceException error) when (error.Error == DeviceError.ResourceExhausted && launcher.Trim())
        {
            return Context.Allocate(bytes);
        }
    }

    internal void Run(Job job)
    {
        using Lock.Scope scope = TakeTurn();
        launcher.Run(WithSettings(job));
    }

    private Task RunAsync(Job job)
    {
        ObjectDisposedException.ThrowIf(disposed, this);
        Job settled = WithSettings(job);
        void Launch(Task before)
        {
            lock (turn)
            {
                ObjectDisposedException.ThrowIf(disposed, this);
                launcher.Run(settled);
            }
        }
        lock (queueing) return last = last.ContinueWith(Launch, default, TaskContinuationOptions.RunContinuationsAsynchronously, TaskScheduler.Default);
    }

    private Job WithSettings(Job job) => job with { ChecksBounds = ChecksBounds, HeapBytes = HeapBytes };
}
