namespace Hybridizer.Runtime.CUDAImports;

/// <summary>A parallel loop over two ranges.</summary>
public static class Parallel2D
{
    /// <summary>Calls <c>body(y, x)</c> for each pair. Note that the first range belongs to the second parameter.</summary>
    public static void For(int fromX, int toX, int fromY, int toY, Action<int, int> body)
    {
        if (!Hyb.Kernel.IsOnDevice)
        {
            OnHost(fromX, toX, fromY, toY, body);
            return;
        }
        for (long y = (long)fromY + Hyb.GlobalIdx.Y + (Hyb.GlobalIdx.Z * Hyb.GlobalDim.Y); y < toY; y += Hyb.GlobalDim.Y * Hyb.GlobalDim.Z)
        {
            for (long x = (long)fromX + Hyb.GlobalIdx.X; x < toX; x += Hyb.GlobalDim.X) body((int)y, (int)x);
        }
    }

    private static void OnHost(int fromX, int toX, int fromY, int toY, Action<int, int> body) => Parallel.For(fromY, toY, y =>
    {
        for (int x = fromX; x < toX; x++) body(y, x);
    });
}
