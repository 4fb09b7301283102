namespace Hyb.Tests.Running;

/// <summary>Loops, grids, and the device itself.</summary>
public static class Launches
{
    [Test]
    public static void ALoopCoversItsRangeOnce(Device device)
    {
        int[] hits = new int[100_010];
        void Visit(int from, int to) => device.For(from, to, i => hits[i + 5]++);
        Visit(-3, 100_001);
        Visit(7, 8);
        Visit(9, 9);
        Visit(9, int.MinValue);
        Check.Equal(Enumerable.Range(-5, hits.Length).Select(i => i == 7 ? 2 : i is >= -3 and <= 100_000 ? 1 : 0), hits);
    }

    [Test]
    public static void ALongLoopReachesTheEndOfItsType(Device device)
    {
        long[] seen = new long[40];
        device.For(long.MaxValue - 40, long.MaxValue, i => seen[long.MaxValue - 1 - i] = i);
        Check.Equal(Enumerable.Range(1, 40).Select(i => long.MaxValue - i), seen);
    }

    [Test]
    public static void ALoopMayHaveMoreIndicesThanAGrid(Device device)
    {
        if (device.Info.Name.StartsWith("llvmpipe", StringComparison.Ordinal)) throw new SkipException("2^31 threads are too slow on lavapipe");
        long[] marks = new long[5];
        device.For(0, (4L << 29) + 1, i =>
        {
            if ((i & ((1 << 29) - 1)) == 0) marks[i >> 29] += i + 1;
        });
        Check.Equal(Enumerable.Range(0, 5).Select(i => ((long)i << 29) + 1), marks);
    }

    [Test]
    public static void LoopsHaveRowsColumnsAndPlanes(Device device)
    {
        foreach ((int rows, int columns) in new[] { (70_000, 1), (9, 2000) })
        {
            int[,] table = new int[rows, columns];
            device.For((1, rows + 1), (-2, columns - 2), (row, column) => table[row - 1, column + 2] += (row * 3000) + column);
            Check.Equal(from row in Enumerable.Range(1, rows) from column in Enumerable.Range(-2, columns) select (row * 3000) + column, table.Cast<int>());
        }
        int[,,] box = new int[2, 3, 5];
        device.For((0, 2), (0, 3), (0, 5), (z, y, x) => box[z, y, x] += (z * 15) + (y * 5) + x);
        Check.Equal(Enumerable.Range(0, 30), box.Cast<int>());
    }

    [Test]
    public static void EachThreadKnowsItsPlace(Device device)
    {
        int[,,] places = new int[4, 6, 8];
        device.Launch((2, 3, 2), (4, 2, 2), () => places[GlobalIdx.Z, GlobalIdx.Y, GlobalIdx.X] +=
            (((GlobalIdx.Z * GlobalDim.Y) + GlobalIdx.Y) * GlobalDim.X) + GlobalIdx.X + (1000 * GlobalDim.Z));
        Check.Equal(Enumerable.Range(4000, 4 * 6 * 8), places.Cast<int>());
    }

    [Test]
    public static void ThreadsWorkTogether(Device device)
    {
        long[,] seen = new long[64, 9];
        device.Launch(1, 64, () =>
        {
            int t = ThreadIdx.X;
            int[] shared = Kernel.Shared<int>(BlockDim.X);
            shared[t] = 3 * t;
            Block.Sync();
            Fence.Block();
            seen[t, 0] = shared[63 - t];
            seen[t, 1] = Block.Count(t % 3 == 0) + (Block.All(t < 63) ? 100 : 0) + (Block.Any(t == 63) ? 1000 : 0);
            seen[t, 2] = Warp.Ballot(t % 2 == 1);
            seen[t, 3] = (Warp.All(t < 40) ? 1 : 0) + (Warp.Any(t == 40) ? 2 : 0);
            seen[t, 4] = Warp.Shuffle((long)t << 32, 5);
            seen[t, 5] = (long)Warp.ShuffleUp((double)t, 2);
            seen[t, 6] = Warp.ShuffleDown((uint)t, 2);
            seen[t, 7] = (long)Warp.Sum((float)t);
            seen[t, 8] = Warp.Lane;
        }, sharedBytes: 64 * sizeof(int));
        Check.Equal(Enumerable.Range(0, 64).SelectMany(t => new long[]
        {
            3 * (63 - t), 1022, 0xAAAAAAAA, t < 32 ? 1 : 2, (long)((t & 32) + 5) << 32, t % 32 < 2 ? t : t - 2, t % 32 < 30 ? t + 2 : t, t < 32 ? 496 : 1520, t % 32,
        }), seen.Cast<long>());
    }

    [Test]
    public static void AtomicsLoseNothing(Device device)
    {
        (float, double, int, uint, long, ulong, float, double) Totals(Action<int, int, Action<int>> loop)
        {
            (float sum, double wide, int least, uint most, long lowest, ulong highest, float peak, double product) = (0, 0, 0, 0, 0, 0, 0, 1);
            loop(0, 1000, i =>
            {
                Atomic.Add(ref sum, i);
                Atomic.Add(ref wide, i / 4.0);
                Atomic.Min(ref least, -i);
                Atomic.Max(ref most, (uint)-i);
                Atomic.Min(ref lowest, (long)-i << 32);
                Atomic.Max(ref highest, (ulong)-i);
                Atomic.Update(ref peak, i, MathF.Max);
                Atomic.Update(ref product, i % 100 == 0 ? 2 : 1, static (a, b) => a * b);
            });
            return (sum, wide, least, most, lowest, highest, peak, product);
        }
        (float, double, int, uint, long, ulong, float, double) right = (499500, 124875, -999, uint.MaxValue, -999L << 32, ulong.MaxValue, 999, 1024);
        Check.Equal(right, Totals(static (from, to, body) => Parallel.For(from, to, body)));
        Check.Equal(right, Totals(device.For));
    }

    [Test]
    public static void ArraysStayOnTheDevice(Device device)
    {
        using DeviceArray<long> a = device.Upload<long>([1, 2, 3, 4]), none = device.Allocate<long>(0);
        void Step(int count) => device.For(0, count, i => a[i] += a.Length + none.Length + a.AsSpan()[i]);
        Step(4);
        a.CopyFrom([10], start: 3);
        Step(4);
        Check.Equal([16, 20, 24, 24], a.ToArray());
        long[] middle = new long[2];
        a.CopyTo(middle, start: 1);
        Check.Equal([20, 24], middle);

        Check.Throws<IndexOutOfRangeException>(() => Step(5));
        Check.Throws<ArgumentOutOfRangeException>(() => a.CopyTo(middle, start: 3));
        Check.Throws<InvalidOperationException>(() => a[0] = 1, "Only kernels");
        a.Dispose();
        Check.Throws<ObjectDisposedException>(() => Step(4));
    }

    [Test]
    public static async Task QueuedLaunchesKeepTheirOrder(Device device)
    {
        int[] values = [0, 1];
        Task Step(int digit, int count = 2) => device.ForAsync(0, count, i => values[i] = (10 * values[i]) + digit);
        Task first = Step(1), failing = Step(2, count: 3), last = Step(3);
        device.Synchronize();
        Check.True(first.IsCompletedSuccessfully && last.IsCompletedSuccessfully);
        Check.True(failing.Exception?.InnerException is IndexOutOfRangeException);
        await Step(4);
        Check.Equal([1234, 11234], values);
    }

    [Test]
    public static void ThreadsMayShareADeviceAndAnArray(Device device)
    {
        int[] counts = new int[8 * 5000];
        void Work(int part)
        {
            for (int round = 0; round < 20; round++) device.For(part * 5000, (part + 1) * 5000, i => counts[i] += part);
        }
        Task.WaitAll(Enumerable.Range(0, 8).Select(part => Task.Factory.StartNew(() => Work(part), default, TaskCreationOptions.LongRunning, TaskScheduler.Default)));
        Check.Equal(Enumerable.Range(0, counts.Length).Select(i => i / 5000 * 20), counts);
    }

    [Test]
    public static void ARefusedLaunchLeavesTheDeviceUsable(Device device)
    {
        int[] value = [0];
        void Launch(Dim3 block) => device.Launch(1, block, () => Interlocked.Increment(ref value[0]));
        Check.True(!Check.Throws<DeviceException>(() => Launch((8, 32, 32)), "8192").IsFatal);
        Check.Throws<ArgumentOutOfRangeException>(() => Launch(0));
        Check.Throws<ArgumentNullException>(() => device.For(0, 1, null!));
        Check.Equal(DeviceError.ResourceExhausted, Check.Throws<DeviceException>(() => device.Allocate<Megabyte>(int.MaxValue)).Error);
        Launch(3);
        Check.Equal(3, value[0]);
    }

    [Test]
    public static void DevicesAreApart()
    {
        Check.Equal(DeviceError.NotFound, Check.Throws<DeviceException>(() => Device.Open("cpu:7"), "cpu:7").Error);
        using Device one = Device.Open("cpu"), other = Device.Open("cpu");
        using DeviceArray<int> array = one.Allocate<int>(1);
        void Clear(Device device) => device.For(0, 1, i => array[i] = 0);
        Check.Throws<InvalidOperationException>(() => Clear(other), "another Device");
        one.Dispose();
        Check.Throws<ObjectDisposedException>(() => Clear(one));
        Check.Throws<ObjectDisposedException>(() => array.ToArray());
    }

    [Test]
    public static void TheStackHasTheSizeThatIsSet()
    {
        static int Depth(int n) => n == 0 ? 0 : (Depth(n - 1) * 3 % 1000) + n;
        using Device small = Device.Open("cpu"), large = Device.Open("cpu", new() { StackBytes = 128 << 10 });
        Agree.On(large, 2, i => Depth(2000 + i));
        Check.Throws<DeviceException>(() => Agree.On(small, 2, i => Depth(2000 + i)), "stack overflow");
    }

    [Test]
    public static void TheCheckerNamesTheLine()
    {
        using Device device = Device.Open("cpu", new() { Check = true });
        device.ChecksBounds = false;
        int[] a = new int[4], b = new int[4];
        void Copy(int count) => device.For(0, count, i => a[i] = b[i] + i);
        Copy(4);
        Check.Equal([0, 1, 2, 3], a);
        Check.Contains("Launches.cs:", Check.Throws<DeviceException>(() => Copy(5), "out-of-bounds").Message);
    }

    [System.Runtime.CompilerServices.InlineArray(1 << 20)]
    private struct Megabyte
    {
        private byte first;
    }
}
