using Hyb;
using Hyb.StandIns;

namespace Hybridizer.Runtime.CUDAImports;

/// <summary>A parallel loop over two ranges.</summary>
public static class Parallel2D
{
    /// <summary>Calls <c>body(y, x)</c> for each pair. Note that the first range belongs to the second parameter.</summary>
    public static void For(int fromX, int toX, int fromY, int toY, Action<int, int> body)
    {
        if (!Kernel.IsOnDevice)
        {
            OnHost(fromX, toX, fromY, toY, body);
            return;
        }
        // A loop inside another is its thread's own.
        (int firstY, int stepY, int firstX, int stepX) = Intrinsics.EnterLoop(1) != 0 ? (0, 1, 0, 1)
            : (GlobalIdx.Y + (GlobalIdx.Z * GlobalDim.Y), GlobalDim.Y * GlobalDim.Z, GlobalIdx.X, GlobalDim.X);
        for (long y = (long)fromY + firstY; y < toY; y += stepY)
        {
            for (long x = (long)fromX + firstX; x < toX; x += stepX) body((int)y, (int)x);
        }
        Intrinsics.EnterLoop(-1);
    }

    private static void OnHost(int fromX, int toX, int fromY, int toY, Action<int, int> body) => Parallel.For(fromY, toY, y =>
    {
        for (int x = fromX; x < toX; x++) body(y, x);
    });
}
