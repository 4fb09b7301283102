namespace Hybridizer.Runtime.CUDAImports;

/// <summary>A wrapper from <see cref="HybRunner.Wrap"/> runs this method on a device.</summary>
/// <param name="name">A second name to call it by.</param>
[AttributeUsage(AttributeTargets.Method)]
public sealed class EntryPointAttribute(string? name = null) : Attribute
{
    /// <summary>A second name to call it by.</summary>
    public string? Name { get; set; } = name;
}

// hyb finds by itself what the attributes below declare, so they have no effect.

/// <summary>A method that kernels call. Any method may be called without it.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property | AttributeTargets.Constructor)]
public sealed class KernelAttribute(string? name = null) : Attribute
{
    /// <summary>Has no effect.</summary>
    public string? Name { get; set; } = name;
}

/// <summary>A member that no kernel uses.</summary>
[AttributeUsage(AttributeTargets.All)]
public sealed class HybridizerIgnoreAttribute(string? flavors = null) : Attribute
{
    /// <summary>Has no effect.</summary>
    public string? Flavors => flavors;
}

/// <summary>A function with no branches or side effects.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property)]
public sealed class HybridArithmeticFunctionAttribute : Attribute;

/// <summary>A function that is not vectorised.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property)]
public sealed class HybridNakedFunctionAttribute : Attribute;

/// <summary>An interface that constrains a type parameter.</summary>
[AttributeUsage(AttributeTargets.Interface)]
public sealed class HybridTemplateConceptAttribute : Attribute;

/// <summary>An instance of a generic type that kernels use.</summary>
[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
public sealed class HybridRegisterTemplateAttribute : Attribute
{
    /// <summary>Has no effect.</summary>
    public Type? Specialize { get; set; }
}

/// <summary>Where a <see cref="HybridConstantAttribute"/> asks its field to be.</summary>
public enum ConstantLocation
{
    /// <summary>CUDA's constant memory.</summary>
    ConstantMemory,

    /// <summary>In the code.</summary>
    Inlined,
}

/// <summary>A static field that kernels only read. Like any other, it goes to the device with each launch.</summary>
[AttributeUsage(AttributeTargets.Field)]
public sealed class HybridConstantAttribute : Attribute
{
    /// <summary>Has no effect.</summary>
    public ConstantLocation Location { get; set; }
}

/// <summary>The largest block of a kernel. hyb compiles a kernel for the very block that it is launched with.</summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class LaunchBoundsAttribute(int maxThreadsPerBlock = 0, int minBlocksPerMultiprocessor = 0) : Attribute
{
    /// <summary>Has no effect.</summary>
    public int MaxThreadsPerBlock { get; set; } = maxThreadsPerBlock;

    /// <summary>Has no effect.</summary>
    public int MinBlocksPerMultiprocessor { get; set; } = minBlocksPerMultiprocessor;
}
