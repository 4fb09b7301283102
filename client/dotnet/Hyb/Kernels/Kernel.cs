namespace Hyb;

/// <summary>What a method can ask about the place where it runs.</summary>
public static class Kernel
{
    /// <summary>Whether this is a kernel. There it is a constant, so the other branch may hold any code.</summary>
    public static bool IsOnDevice => false;

    /// <summary>An array that the threads of a block share. It is not cleared.</summary>
    /// <param name="length">Unless it is a constant, the launch must ask for the bytes.</param>
    public static T[] Shared<T>(int length) where T : unmanaged => new T[length];

    /// <summary>The next part of the shared memory that the launch asked for.</summary>
    internal static T[] DynamicShared<T>(int length) => new T[length];
}
