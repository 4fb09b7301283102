using System.Runtime.InteropServices;

namespace Hyb.Native;

/// <summary>The part of &lt;hyb/hyb_c.h&gt; that this library uses. All work goes to a context's default queue.</summary>
internal static unsafe partial class Api
{
    private const string Library = "libhyb.so";

    /// <summary>Throws what the call that gave this status has to say.</summary>
    public static void Check(int status)
    {
        if (status != 0) throw new DeviceException(Marshal.PtrToStringUTF8(hyb_error_message())!, (DeviceError)status, hyb_error_failed() != 0);
    }

    [LibraryImport(Library)] public static partial int hyb_connect(in ConnectOptions options, out ContextHandle context);
    [LibraryImport(Library)] public static partial int hyb_context_describe(ContextHandle context, out Description device);
    [LibraryImport(Library)] public static partial int hyb_context_synchronize(ContextHandle context);
    [LibraryImport(Library)] public static partial int hyb_context_close(ContextHandle context);
    [LibraryImport(Library)] public static partial void hyb_context_release(nint context);

    [LibraryImport(Library)] public static partial int hyb_compile(ContextHandle context, in Source source, out nint module);
    [LibraryImport(Library)] public static partial int hyb_module_kernel(nint module, byte* name, out KernelHandle kernel);
    [LibraryImport(Library)] public static partial void hyb_module_release(nint module);
    [LibraryImport(Library)] public static partial void hyb_kernel_release(nint kernel);
    [LibraryImport(Library)] public static partial int hyb_launch_with_block(KernelHandle kernel, in LaunchOptions options, ReadOnlySpan<byte> arguments, nint bytes);

    [LibraryImport(Library)] public static partial int hyb_allocate(ContextHandle context, long bytes, out BufferHandle buffer);
    [LibraryImport(Library)] public static partial int hyb_allocate_shared(ContextHandle context, long bytes, out BufferHandle buffer, out byte* data);
    [LibraryImport(Library)] public static partial int hyb_buffer_slice(BufferHandle buffer, long offset, long bytes, out nint slice);
    [LibraryImport(Library)] public static partial int hyb_buffer_address(BufferHandle buffer, out ulong address);
    [LibraryImport(Library)] public static partial int hyb_buffer_write(nint buffer, in byte data, long bytes, nint queue = 0);
    [LibraryImport(Library)] public static partial int hyb_buffer_read(nint buffer, ref byte data, long bytes, nint queue = 0);
    [LibraryImport(Library)] public static partial int hyb_buffer_fill(nint buffer, in byte pattern, long bytes, nint queue = 0);
    [LibraryImport(Library)] public static partial int hyb_buffer_copy(nint source, nint target, nint queue = 0);
    [LibraryImport(Library)] public static partial void hyb_buffer_release(nint buffer);

    [LibraryImport(Library)] private static partial nint hyb_error_message();
    [LibraryImport(Library)] private static partial int hyb_error_failed();

#pragma warning disable CS0649 // The native side fills some of these fields, and takes zeros as the defaults of others.
    public struct ConnectOptions
    {
        public nint Server, Token, Device, TlsCa, TlsCertificate, TlsKey, Print, User;
    }

    public struct Description
    {
        public nint Id, Kind, Name;
        public long MemoryBytes, BufferBytes;
        public int ComputeUnits, BlockThreads;
        public Dim3 Block;
        public int SharedBytes;
    }

    public struct Header
    {
        public nint Path, Text;
    }

    public struct Source
    {
        public nint Path;
        public byte* Text;
        public nint Length, Defines, IncludeDirectories, Standard;
        public int FastMath, Check;
        public Header* Headers;
        public nint HeaderCount;
    }

    public struct LaunchOptions
    {
        public Dim3 Grid, Threads, Block, Cluster;
        public nint SharedBytes, Constants, ConstantCount, Queue;
        public uint TimeLimitMilliseconds;
        public nint GridBuffer;
    }
#pragma warning restore CS0649
}
