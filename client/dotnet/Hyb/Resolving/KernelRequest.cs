using System.Collections.Immutable;
using System.Reflection;

namespace Hyb.Resolving;

/// <summary>A method that delegates of some type stand for.</summary>
internal readonly record struct DelegateTarget(Type Delegate, MethodInfo Method);

/// <summary>
/// What to make a kernel of. Which objects a launch brings depends on the fields that the kernel uses, and that depends on
/// their classes. So a launch that meets a class or a target that the kernel lacks adds it here, and resolves again.
/// </summary>
/// <param name="Method">What each thread runs. It returns nothing.</param>
/// <param name="IsLoop">
/// The method is a loop's body, with one to three int or long indices, and a thread makes one call or none. The last
/// index goes along x, the one before along y.
/// </param>
internal sealed record KernelRequest(MethodInfo Method, bool IsLoop)
{
    public bool ChecksBounds { get; init; } = true;

    /// <summary>The classes of the objects that the host brings, and the types of its boxed values.</summary>
    public ImmutableHashSet<Type> Classes { get; init; } = [];

    public ImmutableHashSet<DelegateTarget> Targets { get; init; } = [];
}
