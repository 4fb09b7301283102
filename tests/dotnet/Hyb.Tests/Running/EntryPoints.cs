using Hybridizer.Runtime.CUDAImports;
using static Hybridizer.Runtime.CUDAImports.cudaError_t;
using static Hybridizer.Runtime.CUDAImports.cudaMemcpyKind;

namespace Hyb.Tests.Running;

/// <summary>Hybridizer's API.</summary>
public static class EntryPoints
{
    [Test]
    public static void CodeAroundLoopsRunsOnceInDotNet(Device device)
    {
        Kernels kernels = new();
        int[] a = new int[5000];
        int[,] table = new int[2, 3];
        Check.Equal(0, (int)new HybRunner(device).Wrap(kernels).Rounds(a, table, new List<int> { 1, 0, 2 }));
        Check.Equal(Enumerable.Range(0, 5000).Select(i => (5 * i) + 1), a);
        Check.Equal([1, 2, 3, 11, 12, 13], table.Cast<int>());
        Check.Equal("1 DivideByZeroException 2 end", string.Join(' ', kernels.Log));
    }

    [Test]
    public static void IndicesPutAnEntryPointOnEveryThread(Device device)
    {
        dynamic wrapped = new HybRunner(device).SetDistrib(3, 2, 4, 2, 1, 0).Wrap(new Kernels());
        int[] counts = new int[3], owners = new int[100];
        int[,] table = new int[9, 30];
        wrapped.Spread(counts, owners, table);
        Check.Equal([16, 16, 16], counts);
        Check.Equal(Enumerable.Repeat(3, 100), owners);
        Check.Equal(Enumerable.Range(0, 9 * 30), table.Cast<int>());
    }

    [Test]
    public static void SharedMemoryIsHandedOutInParts(Device device)
    {
        dynamic wrapped = HybRunner.Cuda("unused").Wrap(new Kernels());
        float[] result = [0];
        wrapped.SetDistrib(new dim3(2), new dim3(64), 64 * (sizeof(float) + 16)).Total(result);
        Check.Equal(2 * 3f * (63 * 64 / 2), result[0]);
    }

    [Test]
    public static void AMethodGivesItsSharedMemoryBack(Device device)
    {
        dynamic wrapped = new HybRunner(device).SetDistrib(1, 32).Wrap(new Kernels());
        int[] result = new int[32];
        Check.Throws<OutOfMemoryException>(() => wrapped.ReverseThrice(result), "shared memory");
        wrapped.SetShared(32 * sizeof(int)).ReverseThrice(result);
        Check.Equal(Enumerable.Range(0, 32).Reverse(), result);
    }

    [Test]
    public static void ResidentArraysRefreshThemselves(Device device)
    {
        using FloatResidentArray a = new(3);
        using ResidentArrayGeneric<half2> b = new(3);
        dynamic wrapped = new HybRunner(device).Wrap(new Kernels());
        a[1] = 2;
        b[2] = new(0.5f, 1);
        wrapped.Grow(a, b);
        wrapped.Grow(a, b);
        Check.Equal(ResidentArrayStatus.HostNeedsRefresh, a.Status);
        a[0] += 10;
        wrapped.Grow(a, b);
        a.RefreshHost();
        Check.Equal((19f, 11f, 9f, 4f, 8f), (a[0], a[1], a[2], (float)b[2].x, (float)b[2].y));
    }

    [Test]
    public static unsafe void AnAddressStandsForAnArrayOrAPointer(Device device)
    {
        dynamic wrapped = HybRunner.Cuda().SetDistrib(1, 32).Wrap(new Kernels());
        int* host = stackalloc int[] { 1, 2, 3, 4 };
        cuda.ERROR_CHECK(cuda.Malloc(out nint a, 16));
        cuda.ERROR_CHECK(cuda.Malloc(out nint b, 16));
        cuda.ERROR_CHECK(cuda.StreamCreate(out cudaStream_t stream));
        cuda.ERROR_CHECK(cuda.Memcpy(a, (nint)host, 16, cudaMemcpyHostToDevice));
        cuda.ERROR_CHECK(cuda.Memset(b, 1, 16));
        wrapped.SetStream(stream).Accumulate(a + 4, b);
        cuda.ERROR_CHECK(cuda.Memcpy(b + 4, a, 12, cudaMemcpyDeviceToDevice));
        cuda.ERROR_CHECK(cuda.MemcpyAsync((nint)host, b, 16, cudaMemcpyDeviceToHost, stream));
        Check.Equal([0x01010101, 1, 0x01010103, 0x01010104], new Span<int>(host, 4).ToArray());

        nint onHost = (nint)host;
        Check.Throws<ArgumentException>(() => wrapped.Accumulate(onHost, b), "'array'");
        Check.Throws<UnsupportedKernelException>(() => wrapped.Accumulate(a, onHost), "'pointer'");
        Check.Equal(cudaErrorInvalidValue, cuda.Memset(a + 8, 0, 9));
        Check.Throws<InvalidOperationException>(() => cuda.ERROR_CHECK(cuda.GetLastError()), "not within one allocation");
        Check.Equal((cudaSuccess, cudaSuccess, cudaSuccess, cudaErrorInvalidValue), (cuda.GetLastError(), cuda.Free(a), cuda.Free(b), cuda.Free(a)));
    }

    [Test]
    public static void CallsBindAsInCSharp(Device device)
    {
        dynamic wrapped = new HybRunner(device).SetDistrib(1, 1).Wrap(new Kernels());
        double[] stored = [0];
        wrapped.Store(stored, 3);
        Check.Equal(3.25, stored[0]);
        wrapped.put(extra: null, value: 1.5f, to: stored);
        Check.Equal(1.5, stored[0]);
        Check.Throws<ArgumentException>(() => wrapped.Store(stored, "3"), "Store(Double[], String) suits none");
        Check.Throws<MissingMethodException>(() => wrapped.ToText(), "[EntryPoint]");
        Check.Throws<UnsupportedKernelException>(() => wrapped.Answer(), "returns a value");
    }

    [Test]
    public static void ALoopInsideAnotherIsItsThreadsOwn(Device device)
    {
        dynamic wrapped = new HybRunner(device).SetDistrib(2, 2, 4, 4, 1, 0).Wrap(new Kernels());
        int[] counts = new int[60];
        wrapped.PlanesInALoop(counts);
        wrapped.LoopsInAPlane(counts);
        Check.Equal(Enumerable.Repeat(2, 60), counts);
    }

    [Test]
    public static void ALoopThatCannotBeALaunchIsRefused(Device device) =>
        Check.Throws<UnsupportedKernelException>(() => new HybRunner(device).Wrap(new Kernels()).Each(new int[1]), "ForEach");

    private sealed class Kernels
    {
        public List<string> Log { get; } = [];

        [EntryPoint]
        public void Rounds(int[] a, int[,] table, List<int> divisors)
        {
            try
            {
                foreach (int divisor in divisors)
                {
                    try
                    {
                        if (Add(a, divisor).IsCompleted) Log.Add($"{divisor}");
                    }
                    catch (AggregateException error) when (divisor == 0)
                    {
                        Log.Add(error.InnerException!.GetType().Name);
                    }
                }
                Parallel.For(0L, a.Length, i => a[i] += (int)(2 * i) + (Kernel.IsOnDevice ? 1 : 0));
                Parallel2D.For(0, 3, 0, 2, (y, x) => table[y, x] = (10 * y) + x + (Kernel.IsOnDevice ? 1 : 0));
            }
            finally
            {
                Log.Add("end");
            }
        }

        [EntryPoint]
        public static void Spread(int[] counts, int[] owners, int[,] table)
        {
            Interlocked.Increment(ref counts[blockIdx.x]);
            Parallel.For(0, owners.Length, i => owners[i] += gridDim.x);
            Parallel2D.For(0, 30, 0, 9, (y, x) => table[y, x] += (30 * y) + x);
        }

        [EntryPoint]
        public static void PlanesInALoop(int[] counts) => Parallel.For(0, 3, i => Parallel2D.For(0, 4, 0, 5, (y, x) => counts[(20 * i) + (4 * y) + x]++));

        [EntryPoint]
        public static void LoopsInAPlane(int[] counts)
        {
            if (gridDim.x > 0) Parallel2D.For(0, 4, 0, 5, (y, x) => Parallel.For(0, 3, i => counts[(20 * i) + (4 * y) + x]++));
        }

        [EntryPoint]
        public static void Total(float[] result)
        {
            SharedMemoryAllocator<float> allocator = default;
            float[] ones = allocator.allocate(blockDim.x);
            float4[] fours = new SharedMemoryAllocator<float4>().allocate(blockDim.x);
            using StackArray<float> own = new(2);
            ones[threadIdx.x] = own.data[1] = threadIdx.x;
            fours[threadIdx.x] = new float4(0, 0, 0, own[1]) * 2;
            CUDAIntrinsics.__syncthreads();
            AtomicExpr.apply(ref result[0], ones[63 - threadIdx.x] + fours[threadIdx.x ^ 32].w, (a, b) => a + b);
        }

        [EntryPoint]
        public static void ReverseThrice(int[] result)
        {
            static int Reverse(int value)
            {
                int[] all = new SharedMemoryAllocator<int>().allocate(blockDim.x);
                CUDAIntrinsics.__syncthreads();
                all[threadIdx.x] = value;
                CUDAIntrinsics.__syncthreads();
                return all[blockDim.x - 1 - threadIdx.x];
            }

            result[threadIdx.x] = Reverse(Reverse(Reverse(threadIdx.x)));
        }

        [EntryPoint]
        public static void Grow(FloatResidentArray a, ResidentArrayGeneric<half2> b) => Parallel.For(0, 3, i =>
        {
            a[i] += a.Count;
            b[i] += b[i];
        });

        [EntryPoint]
        public static unsafe void Accumulate(int[] array, int* pointer) => Parallel.For(0, array.Length, i => array[i] += pointer[i]);

        [EntryPoint]
        public static void Each(int[] a)
        {
            Parallel.For(0, 1, i => a[i] = 1);
            Parallel.ForEach(a, value => a[0] = value);
        }

        [EntryPoint]
        public static int Answer() => 42;

        public static string ToText() => "";

        private static ParallelLoopResult Add<T>(int[] a, T divisor) where T : System.Numerics.INumber<T> =>
            Parallel.For(0, a.Length, i => a[i] += 2 * i / int.CreateTruncating(divisor));

        [EntryPoint("put")]
        internal static void Store(double[] to, double value, double? extra = 0.25) => to[0] = value + (extra ?? 0);
    }
}
