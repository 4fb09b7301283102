using Hyb;

namespace Hybridizer.Runtime.CUDAImports;

/// <summary>Hands out the shared memory that <c>SetDistrib</c> asked for.</summary>
public struct SharedMemoryAllocator<T>
{
    /// <summary>Its next part, which is not cleared. The calling method has it until it returns.</summary>
    public readonly T[] allocate(int count) => Kernel.DynamicShared<T>(count);
}

/// <summary>An array of one thread's. Like any other, it stays off the heap if its length is a constant and it does not escape.</summary>
public readonly struct StackArray<T>(int count) : IDisposable
{
    public T[] data { get; } = new T[count];

    public T this[int index]
    {
        get => data[index];
        set => data[index] = value;
    }

    public void Dispose() { }
}
