using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using Hyb.StandIns;

namespace Hyb.Resolving;

/// <summary>The calls that the host makes for a kernel: before it is compiled, or after it has run.</summary>
internal static class HostMethods
{
    /// <summary>Its result is text or an exception, which a kernel only passes on.</summary>
    public static bool IsDeferred(MethodBase method) => method switch
    {
        ConstructorInfo => method.DeclaringType!.IsAssignableTo(typeof(Exception)),
        _ when method.IsDefined(typeof(OnHostAttribute)) => true,
        { Name: "get_Out" or "get_Error" } => method.DeclaringType == typeof(Console),
        { Name: "Concat" or "Format" } => method.DeclaringType == typeof(string) || GivesMessages(method.DeclaringType!),
        // An empty one would reach the host as null.
        _ when Nullable.GetUnderlyingType(method.DeclaringType!) is not null => false,
        _ => method.Name == "ToString" && !method.IsStatic && Members.ResultOf(method) == typeof(string),
    };

    public static bool Prints(MethodBase method) =>
        method.Name is "Write" or "WriteLine" && (method.DeclaringType == typeof(Console) || method.DeclaringType == typeof(TextWriter) || method.DeclaringType == typeof(Debug));

    /// <summary>One of the helpers with which .NET's own code throws.</summary>
    public static bool NeverReturns(MethodBase method) =>
        method is MethodInfo && method.IsStatic && Members.IsOfRuntime(method) && !Members.IsJitIntrinsic(method)
        && method.Name.Contains("Throw", StringComparison.Ordinal)
        && (method.IsDefined(typeof(DoesNotReturnAttribute)) || IlReader.Read(method).All(step => step.Code != OpCodes.Ret));

    /// <summary>The value of a call with no arguments that is a constant in a kernel; else null.</summary>
    public static object? ConstantOf(MethodBase method)
    {
        if (!method.IsStatic || method.GetParameters().Length != 0) return null;
        Type owner = method.DeclaringType!;
        if (owner == typeof(Kernel) && method.Name == $"get_{nameof(Kernel.IsOnDevice)}") return true;
        if (GivesMessages(owner)) return Try(method);
        if (!Members.IsOfRuntime(method)) return null;
        return method.Name switch
        {
            // Vectors then take their portable paths.
            "get_IsHardwareAccelerated" or "get_IsSupported" when !owner.IsGenericType => false,
            $"get_{nameof(Array.MaxLength)}" when owner == typeof(Array) => Array.MaxLength,
            nameof(Unsafe.SizeOf) when owner == typeof(Unsafe) => Layout.Of(method.GetGenericArguments()[0]).Size,
            "get_IsSupported" or "get_IsFloatingPoint" or "get_IsUnsigned" or "get_Count" or "get_Size" when owner.IsGenericType => Try(method),
            _ when (owner == typeof(RuntimeHelpers) && Members.ResultOf(method) == typeof(bool) && method.IsGenericMethod)
                || (owner == typeof(Environment) && method.Name == "get_NewLine") => Try(method),
            _ => null,
        };
    }

    // Each of .NET's libraries has one such class.
    private static bool GivesMessages(Type type) => type.FullName == "System.SR";

    // One that throws, as a vector of an unsupported type does, is left to throw in the kernel.
    private static object? Try(MethodBase method)
    {
        try
        {
            return method.Invoke(null, null);
        }
        catch (TargetInvocationException)
        {
            return null;
        }
    }
}
