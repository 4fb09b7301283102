using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

// On a device nothing moves, so a pointer may be to any type.
#pragma warning disable CS8500

namespace Hyb.StandIns;

[StandsFor(typeof(Unsafe))]
internal static unsafe class Unsafes
{
    public static void* AsPointer<T>(ref T value) where T : allows ref struct
    {
        fixed (T* pointer = &value) return pointer;
    }

    public static ref T AsRef<T>(void* source) where T : allows ref struct => ref *(T*)source;

    public static ref T AsRef<T>(ref T source) where T : allows ref struct => ref source;

    public static ref TTo As<TFrom, TTo>(ref TFrom source) where TFrom : allows ref struct where TTo : allows ref struct => ref *(TTo*)AsPointer(ref source);

    public static T As<T>(object source) => *(T*)&source;

    public static ref T Add<T>(ref T source, int count) where T : allows ref struct => ref ((T*)AsPointer(ref source))[count];

    public static ref T Add<T>(ref T source, nint count) where T : allows ref struct => ref ((T*)AsPointer(ref source))[count];

    public static ref T Add<T>(ref T source, nuint count) where T : allows ref struct => ref Add(ref source, (nint)count);

    public static ref T Subtract<T>(ref T source, int count) where T : allows ref struct => ref Add(ref source, -(nint)count);

    public static ref T AddByteOffset<T>(ref T source, nint bytes) where T : allows ref struct => ref *(T*)((byte*)AsPointer(ref source) + bytes);

    public static ref T AddByteOffset<T>(ref T source, nuint bytes) where T : allows ref struct => ref AddByteOffset(ref source, (nint)bytes);

    public static nint ByteOffset<T>(ref T from, ref T to) where T : allows ref struct => (nint)((byte*)AsPointer(ref to) - (byte*)AsPointer(ref from));

    public static bool AreSame<T>(ref T a, ref T b) where T : allows ref struct => AsPointer(ref a) == AsPointer(ref b);

    public static bool IsAddressLessThan<T>(ref T a, ref T b) where T : allows ref struct => AsPointer(ref a) < AsPointer(ref b);

    public static bool IsAddressGreaterThan<T>(ref T a, ref T b) where T : allows ref struct => AsPointer(ref a) > AsPointer(ref b);

    public static ref T NullRef<T>() where T : allows ref struct => ref *(T*)null;

    public static bool IsNullRef<T>(ref T source) where T : allows ref struct => AsPointer(ref source) == null;

    public static void SkipInit<T>(ref T value) where T : allows ref struct
    {
    }

    public static TTo BitCast<TFrom, TTo>(TFrom source) where TFrom : allows ref struct where TTo : allows ref struct =>
        sizeof(TFrom) == sizeof(TTo) ? Unsafe.ReadUnaligned<TTo>(&source) : throw new NotSupportedException();
}

/// <summary>The instructions cpblk and initblk.</summary>
internal static unsafe class Blocks
{
    public static void Copy(byte* to, byte* from, uint count)
    {
        for (uint i = 0; i < count; i++) to[i] = from[i];
    }

    public static void Fill(byte* to, byte value, uint count)
    {
        for (uint i = 0; i < count; i++) to[i] = value;
    }
}

[StandsFor(typeof(Span<>)), StandsFor(typeof(ReadOnlySpan<>))]
internal static class Spans<T>
{
    // Without .NET's test for an array of a derived class.
    public static void Construct(ref Span<T> self, T[]? array) =>
        self = array is null ? default : MemoryMarshal.CreateSpan(ref MemoryMarshal.GetArrayDataReference(array), array.Length);

    public static ref T GetItem(ref Span<T> self, int index) => ref Element(ref MemoryMarshal.GetReference(self), self.Length, index);

    public static ref T GetItem(ref ReadOnlySpan<T> self, int index) => ref Element(ref MemoryMarshal.GetReference(self), self.Length, index);

    public static void Clear(ref Span<T> self) => Fill(ref self, default!);

    public static void Fill(ref Span<T> self, T value)
    {
        for (int i = 0; i < self.Length; i++) self[i] = value;
    }

    public static void CopyTo(ref Span<T> self, Span<T> to) => ((ReadOnlySpan<T>)self).CopyTo(to);

    public static void CopyTo(ref ReadOnlySpan<T> self, Span<T> destination)
    {
        if (!self.TryCopyTo(destination)) throw new ArgumentException("Destination is too short.", nameof(destination));
    }

    public static bool TryCopyTo(ref Span<T> self, Span<T> to) => ((ReadOnlySpan<T>)self).TryCopyTo(to);

    public static bool TryCopyTo(ref ReadOnlySpan<T> self, Span<T> to)
    {
        if (to.Length < self.Length) return false;
        if (Unsafe.IsAddressLessThan(ref MemoryMarshal.GetReference(to), ref MemoryMarshal.GetReference(self)))
        {
            for (int i = 0; i < self.Length; i++) to[i] = self[i];
        }
        else
        {
            for (int i = self.Length - 1; i >= 0; i--) to[i] = self[i];
        }
        return true;
    }

    public static T[] ToArray(ref Span<T> self) => ((ReadOnlySpan<T>)self).ToArray();

    public static T[] ToArray(ref ReadOnlySpan<T> self)
    {
        T[] array = new T[self.Length];
        for (int i = 0; i < array.Length; i++) array[i] = self[i];
        return array;
    }

    private static ref T Element(ref T first, int length, int index)
    {
        Intrinsics.CheckIndex((uint)index < (uint)length);
        return ref Unsafe.Add(ref first, index);
    }
}
