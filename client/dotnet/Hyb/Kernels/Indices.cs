using Hybridizer.Runtime.CUDAImports;

namespace Hyb;

// Run by .NET itself, a method is the only thread of the only block.

/// <summary>A thread's place in its block.</summary>
public static class ThreadIdx
{
    /// <summary>Along x.</summary>
    [IntrinsicConstant("threadIdx.x")] public static int X => 0;

    /// <summary>Along y.</summary>
    [IntrinsicConstant("threadIdx.y")] public static int Y => 0;

    /// <summary>Along z.</summary>
    [IntrinsicConstant("threadIdx.z")] public static int Z => 0;
}

/// <summary>A block's place in its grid.</summary>
public static class BlockIdx
{
    /// <summary>Along x.</summary>
    [IntrinsicConstant("blockIdx.x")] public static int X => 0;

    /// <summary>Along y.</summary>
    [IntrinsicConstant("blockIdx.y")] public static int Y => 0;

    /// <summary>Along z.</summary>
    [IntrinsicConstant("blockIdx.z")] public static int Z => 0;
}

/// <summary>The sides of a block, in threads.</summary>
public static class BlockDim
{
    /// <summary>Along x.</summary>
    [IntrinsicConstant("blockDim.x")] public static int X => 1;

    /// <summary>Along y.</summary>
    [IntrinsicConstant("blockDim.y")] public static int Y => 1;

    /// <summary>Along z.</summary>
    [IntrinsicConstant("blockDim.z")] public static int Z => 1;
}

/// <summary>The sides of the grid, in blocks.</summary>
public static class GridDim
{
    /// <summary>Along x.</summary>
    [IntrinsicConstant("gridDim.x")] public static int X => 1;

    /// <summary>Along y.</summary>
    [IntrinsicConstant("gridDim.y")] public static int Y => 1;

    /// <summary>Along z.</summary>
    [IntrinsicConstant("gridDim.z")] public static int Z => 1;
}

/// <summary>A thread's place among all threads of the grid.</summary>
public static class GlobalIdx
{
    /// <summary>Along x.</summary>
    public static int X => (BlockIdx.X * BlockDim.X) + ThreadIdx.X;

    /// <summary>Along y.</summary>
    public static int Y => (BlockIdx.Y * BlockDim.Y) + ThreadIdx.Y;

    /// <summary>Along z.</summary>
    public static int Z => (BlockIdx.Z * BlockDim.Z) + ThreadIdx.Z;
}

/// <summary>The sides of the grid, in threads.</summary>
public static class GlobalDim
{
    /// <summary>Along x.</summary>
    public static int X => GridDim.X * BlockDim.X;

    /// <summary>Along y.</summary>
    public static int Y => GridDim.Y * BlockDim.Y;

    /// <summary>Along z.</summary>
    public static int Z => GridDim.Z * BlockDim.Z;
}
