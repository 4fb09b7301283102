using Hyb.Native;

namespace Hyb.Launching;

/// <summary>Memory of a device that a kernel sees as an array.</summary>
internal sealed record DeviceSpan(Location Location, int Length);

/// <summary>An object whose elements stay on a device. Kernels reach them through its field marked <see cref="ResidentAttribute"/>.</summary>
internal interface IResident
{
    /// <summary>Readies the elements for a launch, whose turn it is.</summary>
    DeviceSpan Bind(Device device, bool written);
}

[AttributeUsage(AttributeTargets.Field)]
internal sealed class ResidentAttribute : Attribute;
