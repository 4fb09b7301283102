using System.Runtime.InteropServices;

namespace Hyb.Native;

/// <summary>A connection to one device of a daemon.</summary>
internal sealed unsafe class Context : IDisposable
{
    private readonly ContextHandle handle;
    private readonly int? stackBytes;
    private bool shares;

    public Context(string? device, DeviceOptions options)
    {
        stackBytes = options.StackBytes;
        IsChecked = options.Check ?? Environment.GetEnvironmentVariable("HYB_CHECK") is not (null or "" or "0");
        if (IsChecked && string.IsNullOrEmpty(device) && string.IsNullOrEmpty(Environment.GetEnvironmentVariable("HYB_DEVICE"))) device = "cpu";

        using Texts texts = new();
        Api.Check(Api.hyb_connect(new() { Server = texts.Add(options.Server), Token = texts.Add(options.Token), Device = texts.Add(device) }, out handle));
        Api.Check(Api.hyb_context_describe(handle, out Api.Description own));
        Info = new(Text(own.Id), Text(own.Kind), Text(own.Name), own.MemoryBytes, own.ComputeUnits, own.BlockThreads, own.Block, own.SharedBytes);
        shares = Info.Kind == "cpu" && !IsChecked;
        if (IsChecked && Info.Kind != "cpu")
        {
            Dispose();
            throw new DeviceException($"the checker runs only on the CPU, and the device is {Info.Id}", DeviceError.Unimplemented, isFatal: false);
        }
    }

    public DeviceInfo Info { get; }

    /// <summary>Its kernels run under the checker.</summary>
    public bool IsChecked { get; }

    /// <summary>The only kernel of a source, whose language the path's extension names.</summary>
    public KernelHandle Compile(string path, byte[] text, IReadOnlyDictionary<string, string> headers)
    {
        using Texts texts = new();
        Api.Header[] list = [.. headers.Select(header => new Api.Header { Path = texts.Add(header.Key), Text = texts.Add(header.Value) })];
        nint* defines = stackalloc nint[] { texts.Add(stackBytes is null ? null : $"HYB_STACK_BYTES={stackBytes}"), 0 };
        nint module;
        fixed (byte* first = text)
        fixed (Api.Header* firstHeader = list)
        {
            Api.Source source = new()
            {
                Path = texts.Add(path),
                Text = first,
                Length = text.Length,
                Defines = (nint)defines,
                Check = IsChecked ? 1 : 0,
                Headers = firstHeader,
                HeaderCount = list.Length,
            };
            Api.Check(Api.hyb_compile(handle, source, out module));
        }
        int status = Api.hyb_module_kernel(module, null, out KernelHandle kernel);
        Api.hyb_module_release(module);
        Api.Check(status);
        return kernel;
    }

    /// <summary>Zeros.</summary>
    public DeviceMemory Allocate(long bytes)
    {
        Api.Check(Api.hyb_allocate(handle, Math.Max(bytes, 1), out BufferHandle buffer));
        return new(buffer, bytes, mapped: null);
    }

    /// <summary>The same, for data that is copied around each launch. A CPU of this host shares it with this process.</summary>
    public DeviceMemory AllocateForCopies(long bytes)
    {
        if (!shares) return Allocate(bytes);
        if (Api.hyb_allocate_shared(handle, bytes, out BufferHandle buffer, out byte* mapped) == 0) return new(buffer, bytes, mapped);
        DeviceMemory plain = Allocate(bytes);
        shares = false; // The size was not the trouble, so the daemon is remote.
        return plain;
    }

    public void Synchronize() => Api.Check(Api.hyb_context_synchronize(handle));

    public void Dispose()
    {
        if (!handle.IsClosed) _ = Api.hyb_context_close(handle);
        handle.Dispose();
    }

    private static string Text(nint utf8) => Marshal.PtrToStringUTF8(utf8)!;

    /// <summary>C strings, which last as long as this does.</summary>
    private sealed class Texts : IDisposable
    {
        private readonly List<nint> all = [];

        public nint Add(string? text)
        {
            all.Add(Marshal.StringToCoTaskMemUTF8(text));
            return all[^1];
        }

        public void Dispose() => all.ForEach(Marshal.FreeCoTaskMem);
    }
}
