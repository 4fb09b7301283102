using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Hyb.Launching;

/// <summary>Bytes of this process that grow at their end, past the size of any array if need be.</summary>
internal sealed unsafe class HostBytes : IDisposable
{
    private byte* data;
    private long capacity;

    public long Length { get; private set; }

    /// <summary>Valid until the next <see cref="Append"/>.</summary>
    public ref byte this[long offset] => ref data[offset];

    /// <summary>Adds zeros, and returns where they start.</summary>
    public long Append(long bytes, int alignment = 1)
    {
        long start = (Length + alignment - 1) / alignment * alignment, end = start + bytes;
        if (end > capacity)
        {
            long wanted = Math.Max(end, Math.Max(2 * capacity, 4096));
            data = (byte*)NativeMemory.Realloc(data, (nuint)wanted);
            capacity = wanted;
        }
        NativeMemory.Clear(data + Length, (nuint)(end - Length));
        Length = end;
        return start;
    }

    public T Get<T>(long offset) where T : unmanaged => Unsafe.ReadUnaligned<T>(data + offset);

    public void Set<T>(long offset, T value) where T : unmanaged => Unsafe.WriteUnaligned(data + offset, value);

    public ReadOnlySpan<byte> Span(long offset, int bytes) => new(data + offset, bytes);

    public void CopyFrom(long offset, in byte source, long bytes)
    {
        fixed (byte* from = &source) NativeMemory.Copy(from, data + offset, (nuint)bytes);
    }

    public void CopyTo(long offset, ref byte target, long bytes)
    {
        fixed (byte* to = &target) NativeMemory.Copy(data + offset, to, (nuint)bytes);
    }

    public void Dispose()
    {
        NativeMemory.Free(data);
        data = null;
        capacity = Length = 0;
    }
}
