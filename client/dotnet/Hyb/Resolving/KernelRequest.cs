using System.Collections.Immutable;
using System.Reflection;

namespace Hyb.Resolving;

/// <summary>A method that delegates of some type stand for.</summary>
internal readonly record struct DelegateTarget(Type Delegate, MethodInfo Method)
{
    /// <summary>They run its override. Only a kernel makes such; a host's delegate names the override itself.</summary>
    public bool IsVirtual { get; init; }

    /// <summary>A delegate of that type. Reflection's own way would take an override for <c>base.Method</c>.</summary>
    public Delegate Bind(Type type, object? target) => !IsVirtual && Method.IsVirtual && target is not (null or ValueType)
        ? (Delegate)Activator.CreateInstance(type, target, Method.MethodHandle.GetFunctionPointer())!
        : System.Delegate.CreateDelegate(type, target, Method);
}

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
