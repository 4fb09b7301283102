using System.Numerics;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb;

/// <summary>
/// Operations of a warp: 32 neighbouring threads, its lanes, on every device. Each lane that <c>mask</c> names must make the
/// same call. Values are integers of 32 or 64 bits, floats or doubles.
/// </summary>
public static class Warp
{
    /// <summary>The lanes of a warp.</summary>
    public const int Size = 32;

    /// <summary>The mask of all lanes.</summary>
    public const uint Full = uint.MaxValue;

    /// <summary>This thread's place in its warp.</summary>
    public static int Lane => (ThreadIdx.X + (BlockDim.X * (ThreadIdx.Y + (BlockDim.Y * ThreadIdx.Z)))) & (Size - 1);

    /// <summary>The lanes that happen to be here together.</summary>
    [IntrinsicFunction("__activemask")]
    public static uint ActiveMask() => 1;

    /// <summary>Waits for the other lanes. Afterwards, each sees what the others wrote before.</summary>
    [IntrinsicFunction("__syncwarp")]
    public static void Sync(uint mask = Full) { }

    /// <summary>A bit for each lane for which the condition holds.</summary>
    public static uint Ballot(bool condition, uint mask = Full) => BallotSync(mask, condition ? 1 : 0);

    /// <summary>Whether the condition holds for every lane.</summary>
    public static bool All(bool condition, uint mask = Full) => Ballot(!condition, mask) == 0;

    /// <summary>Whether the condition holds for some lane.</summary>
    public static bool Any(bool condition, uint mask = Full) => Ballot(condition, mask) != 0;

    /// <summary>The value of that lane.</summary>
    public static T Shuffle<T>(T value, int lane, uint mask = Full) where T : unmanaged, INumber<T> => From(mask, value, lane);

    /// <summary>The value of the lane that far below, or this one's own if there is none.</summary>
    public static T ShuffleUp<T>(T value, int distance, uint mask = Full) where T : unmanaged, INumber<T> => FromBelow(mask, value, distance);

    /// <summary>The value of the lane that far above, or this one's own if there is none.</summary>
    public static T ShuffleDown<T>(T value, int distance, uint mask = Full) where T : unmanaged, INumber<T> => FromAbove(mask, value, distance);

    /// <summary>The value of the lane whose number differs from this one's in those bits.</summary>
    public static T ShuffleXor<T>(T value, int bits, uint mask = Full) where T : unmanaged, INumber<T> => FromAcross(mask, value, bits);

    /// <summary>The sum over a whole warp, for each of its lanes.</summary>
    public static T Sum<T>(T value) where T : unmanaged, INumber<T>
    {
        if (!Kernel.IsOnDevice) return value;
        for (int bits = Size / 2; bits > 0; bits /= 2) value += ShuffleXor(value, bits);
        return value;
    }

    [IntrinsicFunction("__ballot_sync")]
    private static uint BallotSync(uint mask, int condition) => mask & (uint)condition;

    [IntrinsicFunction("__shfl_sync")]
    private static T From<T>(uint mask, T value, int lane) => value;

    [IntrinsicFunction("__shfl_up_sync")]
    private static T FromBelow<T>(uint mask, T value, int distance) => value;

    [IntrinsicFunction("__shfl_down_sync")]
    private static T FromAbove<T>(uint mask, T value, int distance) => value;

    [IntrinsicFunction("__shfl_xor_sync")]
    private static T FromAcross<T>(uint mask, T value, int bits) => value;
}
