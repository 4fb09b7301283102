namespace Hyb.Native;

/// <summary>A buffer. A read waits for the work before it; the other transfers are queued.</summary>
internal sealed unsafe class DeviceMemory : IDisposable
{
    // Above this, the native library's copy is the faster: it uses several threads and non-temporal stores.
    private const long DirectBytes = 1 << 20;

    private readonly BufferHandle handle;
    private readonly byte* mapped;

    public DeviceMemory(BufferHandle handle, long bytes, byte* mapped)
    {
        this.handle = handle;
        this.mapped = mapped;
        Bytes = bytes;
        int status = Api.hyb_buffer_address(handle, out ulong address);
        if (status != 0) handle.Dispose();
        Api.Check(status);
        Address = address;
    }

    public ulong Address { get; }

    public long Bytes { get; }

    public bool IsDisposed => handle.IsClosed;

    /// <summary>It is this process's memory too. Its transfers then do not wait: no work may be using it.</summary>
    public bool IsMapped => mapped != null;

    public void Write(long offset, in byte data, long bytes)
    {
        if (IsMapped && bytes < DirectBytes)
        {
            fixed (byte* from = &data) Buffer.MemoryCopy(from, mapped + offset, Bytes - offset, bytes);
            return;
        }
        using Slice slice = new(this, offset, bytes);
        Api.Check(Api.hyb_buffer_write(slice.Handle, data, bytes));
    }

    public void Read(long offset, ref byte data, long bytes)
    {
        if (IsMapped && bytes < DirectBytes)
        {
            fixed (byte* to = &data) Buffer.MemoryCopy(mapped + offset, to, bytes, bytes);
            return;
        }
        using Slice slice = new(this, offset, bytes);
        Api.Check(Api.hyb_buffer_read(slice.Handle, ref data, bytes));
    }

    public void Fill(long offset, byte value, long bytes)
    {
        using Slice slice = new(this, offset, bytes);
        Api.Check(Api.hyb_buffer_fill(slice.Handle, value, 1));
    }

    public void CopyTo(long offset, DeviceMemory target, long targetOffset, long bytes)
    {
        using Slice from = new(this, offset, bytes), to = new(target, targetOffset, bytes);
        Api.Check(Api.hyb_buffer_copy(from.Handle, to.Handle));
    }

    public void Dispose() => handle.Dispose();

    private readonly ref struct Slice
    {
        public readonly nint Handle;

        public Slice(DeviceMemory memory, long offset, long bytes) => Api.Check(Api.hyb_buffer_slice(memory.handle, offset, bytes, out Handle));

        public void Dispose() => Api.hyb_buffer_release(Handle);
    }
}

/// <summary>A place in a buffer.</summary>
internal readonly record struct Location(DeviceMemory Memory, long Offset)
{
    public ulong Address => Memory.Address + (ulong)Offset;

    public long BytesLeft => Memory.Bytes - Offset;
}
