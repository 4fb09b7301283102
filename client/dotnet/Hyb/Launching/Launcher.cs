using System.Reflection;
using System.Runtime.CompilerServices;
using Hyb.Native;
using Hyb.Resolving;

namespace Hyb.Launching;

/// <summary>The indices from <paramref name="From"/> up to, but without, <paramref name="To"/>.</summary>
internal readonly record struct LoopRange(long From, long To);

/// <summary>What to run: a loop's body over its ranges, or else a method on every thread of a grid.</summary>
/// <param name="Method">The kernel.</param>
/// <param name="Arguments">As <see cref="ResolvedKernel.Arguments"/> lists them.</param>
internal sealed record Job(MethodInfo Method, object?[] Arguments)
{
    public LoopRange[] Ranges { get; init; } = [];

    public Dim3 Grid { get; init; }

    public Dim3 Block { get; init; }

    public int SharedBytes { get; init; }

    public bool ChecksBounds { get; init; }

    public long HeapBytes { get; init; }
}

/// <summary>Runs jobs on a device, one at a time.</summary>
internal sealed class Launcher(Device device) : IDisposable
{
    // Threads along an axis of one launch.
    private const long MostThreads = 1 << 30;

    private readonly ConditionalWeakTable<Variant, KernelHandle> kernels = [];
    private Scratch? spare;

    public void Run(Job job)
    {
        if (Array.Exists(job.Ranges, static range => range.To <= range.From)) return;
        Variants variants = Variants.Of(job.Method, isLoop: job.Ranges.Length > 0, job.ChecksBounds);
        // Reading results back may call the user's ToString, and that may launch.
        Scratch scratch = spare ?? new(device.Context);
        spare = null;
        Variant? chosen = null;
        try
        {
            using Upload upload = variants.Fit(variant => Pack(variant, scratch, job));
            KernelHandle kernel = kernels.GetValue(chosen = upload.Variant, Compile);
            upload.Send(job.HeapBytes, job.SharedBytes);
            if (job.Ranges.Length > 0) LaunchLoop(kernel, upload, job.Ranges, 0, new(1));
            else Launch(kernel, upload, new() { Grid = job.Grid, Block = job.Block, SharedBytes = job.SharedBytes });
            using Download download = new(device, upload);
            download.Run();
        }
        catch (DeviceException error) when (error is { Error: DeviceError.Unimplemented, IsFatal: false })
        {
            if (chosen is not null) variants.Forget(chosen);
            throw new UnsupportedKernelException(error.Message);
        }
        catch (DeviceException error) when (error.Error == DeviceError.InvalidArgument && error.Message.Contains("needs dynamic shared memory", StringComparison.Ordinal))
        {
            throw Faults.ExceptionOf(Fault.SharedIsFull, null);
        }
        finally
        {
            spare?.Dispose();
            spare = scratch;
        }
    }

    /// <summary>Frees the memory that is kept for later launches. False if there was none.</summary>
    public bool Trim() => spare?.Trim() ?? false;

    public void Dispose()
    {
        spare?.Dispose();
        foreach ((_, KernelHandle kernel) in kernels) kernel.Dispose();
    }

    private static void Launch(KernelHandle kernel, Upload upload, in Api.LaunchOptions options)
    {
        int bytes = upload.Variant.Kernel.ArgumentBytes;
        Api.Check(Api.hyb_launch_with_block(kernel, options, upload.Image.Span(upload.ArgumentsAt, bytes), bytes));
    }

    private Upload Pack(Variant variant, Scratch scratch, Job job)
    {
        Upload upload = new(device, scratch, variant, job.Arguments);
        try
        {
            if (upload.Lacks is null) kernels.GetValue(variant, Compile);
            return upload;
        }
        catch
        {
            upload.Dispose();
            throw;
        }
    }

    private KernelHandle Compile(Variant variant)
    {
        try
        {
            return device.Context.Compile("kernel.cil", variant.Kernel.Json, variant.Kernel.Headers);
        }
        catch (DeviceException error) when (error is { Error: DeviceError.InvalidArgument or DeviceError.Unimplemented, IsFatal: false })
        {
            throw variant.Kernel.Refusal(error.Message);
        }
    }

    // Covers the ranges from `index` on. Each one that it takes becomes x, and moves those before it to y and z.
    private void LaunchLoop(KernelHandle kernel, Upload upload, LoopRange[] ranges, int index, Dim3 threads)
    {
        if (index == ranges.Length)
        {
            Launch(kernel, upload, new() { Threads = threads, Block = BlockFor(threads) });
            return;
        }
        LoopAxis axis = upload.Variant.Kernel.Axes[index];
        for (long first = ranges[index].From; first < ranges[index].To;)
        {
            int count = (int)Math.Min((ulong)(ranges[index].To - first), MostThreads);
            upload.Image.Set(upload.ArgumentsAt + axis.First, first);
            upload.Image.Set(upload.ArgumentsAt + axis.Count, count);
            LaunchLoop(kernel, upload, ranges, index + 1, new(count, threads.X, threads.Y));
            first += count;
        }
    }

    // Each shape is compiled apart, so there are few. A short loop gets small blocks, which reach every core.
    private Dim3 BlockFor(Dim3 threads)
    {
        bool isShort = (double)threads.X * threads.Y * threads.Z < 1024.0 * Math.Max(device.Info.ComputeUnits, 1);
        if (threads.X < 16 && threads.Y >= 16) return isShort ? new(4, 8) : new(4, 64);
        if (isShort) return 32;
        return threads.X < 1024 && threads.Y >= 8 ? new(32, 8) : new Dim3(256);
    }
}
