using Hyb;

namespace Hybridizer.Runtime.CUDAImports;

/// <inheritdoc cref="ThreadIdx"/>
public static class threadIdx
{
    public static int x => ThreadIdx.X;
    public static int y => ThreadIdx.Y;
    public static int z => ThreadIdx.Z;
}

/// <inheritdoc cref="BlockIdx"/>
public static class blockIdx
{
    public static int x => BlockIdx.X;
    public static int y => BlockIdx.Y;
    public static int z => BlockIdx.Z;
}

/// <inheritdoc cref="BlockDim"/>
public static class blockDim
{
    public static int x => BlockDim.X;
    public static int y => BlockDim.Y;
    public static int z => BlockDim.Z;
}

/// <inheritdoc cref="GridDim"/>
public static class gridDim
{
    public static int x => GridDim.X;
    public static int y => GridDim.Y;
    public static int z => GridDim.Z;
}
