namespace Hybridizer.Runtime.CUDAImports;

/// <summary>In a kernel, a call of this method is one of a CUDA function. Its body runs only in .NET.</summary>
/// <param name="name">The function, such as <c>rsqrtf</c>. By default, the method's own name.</param>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property)]
public sealed class IntrinsicFunctionAttribute(string? name = null) : Attribute
{
    /// <summary>The CUDA function.</summary>
    public string? Name { get; set; } = name;
}

/// <summary>In a kernel, this static member is a CUDA variable or constant.</summary>
/// <param name="name">Such as <c>warpSize</c> or <c>threadIdx.x</c>.</param>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Property | AttributeTargets.Field)]
public sealed class IntrinsicConstantAttribute(string name) : Attribute
{
    /// <summary>The CUDA variable or constant.</summary>
    public string Name { get; set; } = name;
}

/// <summary>Intrinsic functions take and give this struct as a CUDA type of the same size.</summary>
/// <param name="name">Such as <c>float4</c>.</param>
[AttributeUsage(AttributeTargets.Struct | AttributeTargets.Class | AttributeTargets.Enum)]
public sealed class IntrinsicTypeAttribute(string name) : Attribute
{
    /// <summary>The CUDA type.</summary>
    public string Name { get; set; } = name;
}

/// <summary>A header that declares the intrinsics of this type or method.</summary>
/// <param name="name">One of CUDA's, or a file beside the C# source or the program.</param>
[AttributeUsage(AttributeTargets.Struct | AttributeTargets.Class | AttributeTargets.Method, AllowMultiple = true)]
public sealed class IntrinsicIncludeAttribute(string name) : Attribute
{
    /// <summary>The header.</summary>
    public string Name { get; set; } = name;
}
