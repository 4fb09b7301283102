namespace Hyb;

/// <summary>What a daemon tells of a device.</summary>
/// <param name="Id">Such as <c>vulkan:1</c>.</param>
/// <param name="Kind"><c>cpu</c>, <c>vulkan</c> or <c>cuda</c>.</param>
/// <param name="Name">The maker's.</param>
/// <param name="MemoryBytes">All that it has.</param>
/// <param name="ComputeUnits">Cores or multiprocessors; 0 if unknown.</param>
/// <param name="MaxBlockThreads">The most threads in a block.</param>
/// <param name="MaxBlock">The longest sides of a block.</param>
/// <param name="MaxSharedBytes">The most shared memory for a block.</param>
public sealed record DeviceInfo(string Id, string Kind, string Name, long MemoryBytes, int ComputeUnits, int MaxBlockThreads, Dim3 MaxBlock, int MaxSharedBytes);
