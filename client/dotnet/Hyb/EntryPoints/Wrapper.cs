using System.Collections.Concurrent;
using System.Dynamic;
using System.Globalization;
using System.Reflection;
using Hyb.Launching;
using Hyb.Resolving;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.EntryPoints;

/// <summary>What <see cref="HybRunner.Wrap"/> returns.</summary>
internal sealed class Wrapper(HybRunner runner, object target) : DynamicObject
{
    private const BindingFlags Own = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;
    private static readonly ConcurrentDictionary<(Type, string), MethodInfo[]> Named = new();

    public override bool TryInvokeMember(InvokeMemberBinder binder, object?[]? args, out object? result)
    {
        MethodInfo[] entries = Named.GetOrAdd((target.GetType(), binder.Name), static key => EntryPoints(key.Item1, key.Item2));
        if (entries.Length > 0)
        {
            (MethodInfo method, object?[] values) = Choose(entries, binder, args ?? []);
            Run(method, values);
            result = (int)cudaError_t.cudaSuccess;
            return true;
        }
        MethodInfo[] settings = [.. typeof(HybRunner).GetMethods().Where(method => method.Name == binder.Name && !method.IsStatic && method.ReturnType == typeof(HybRunner))];
        if (settings.Length == 0) throw new MissingMethodException($"{target.GetType()} has no method {binder.Name} that is marked [EntryPoint].");
        (MethodInfo setting, object?[] given) = Choose(settings, binder, args ?? []);
        setting.Invoke(runner, BindingFlags.DoNotWrapExceptions, null, given, null);
        result = this;
        return true;
    }

    private static MethodInfo[] EntryPoints(Type type, string name)
    {
        List<MethodInfo> methods = [];
        for (Type? each = type; each is not null; each = each.BaseType) methods.AddRange(each.GetMethods(Own));
        // An override comes before its base, and inherits the attribute.
        return [.. methods.DistinctBy(method => method.GetBaseDefinition())
            .Where(method => method.GetCustomAttribute<EntryPointAttribute>() is { } entry && (method.Name == name || entry.Name == name))];
    }

    private static (MethodInfo, object?[]) Choose(MethodInfo[] overloads, InvokeMemberBinder binder, object?[] arguments)
    {
        (MethodInfo Method, object?[] Values, int Cost)[] fitting = [.. overloads
            .Select(method => (Method: method, Values: Bind(method, binder.CallInfo, arguments, out int cost)!, Cost: cost))
            .Where(each => each.Values is not null).OrderBy(each => each.Cost)];
        if (fitting.Length == 1 || (fitting.Length > 1 && fitting[0].Cost < fitting[1].Cost)) return (fitting[0].Method, fitting[0].Values);
        if (Array.Exists(overloads, method => method.ContainsGenericParameters))
        {
            throw new UnsupportedKernelException($"The entry point {binder.Name} is generic. Call it from one that is not.");
        }
        string given = string.Join(", ", arguments.Select(argument => argument?.GetType().Name ?? "null"));
        throw new ArgumentException($"{binder.Name}({given}) suits {(fitting.Length == 0 ? "none" : "several")} of: {string.Join("; ", overloads.AsEnumerable())}");
    }

    /// <summary>A value for each parameter, or null if the call does not suit the method.</summary>
    private static object?[]? Bind(MethodInfo method, CallInfo call, object?[] arguments, out int cost)
    {
        cost = 0;
        ParameterInfo[] parameters = method.GetParameters();
        object?[] values = new object?[parameters.Length];
        int unnamed = arguments.Length - call.ArgumentNames.Count, taken = 0;
        foreach (ParameterInfo parameter in parameters)
        {
            int named = call.ArgumentNames.IndexOf(parameter.Name!);
            if (parameter.Position >= unnamed && named < 0)
            {
                if (!parameter.HasDefaultValue) return null;
                values[parameter.Position] = parameter.DefaultValue;
                cost++;
                continue;
            }
            object? value = arguments[parameter.Position < unnamed ? parameter.Position : unnamed + named];
            if (parameter.ParameterType.IsByRef)
            {
                throw new UnsupportedKernelException($"The entry point {method.Name} takes '{parameter.Name}' by reference. Pass an array.");
            }
            if (value?.GetType() != parameter.ParameterType) cost += parameter.ParameterType.IsInstanceOfType(value) ? 1 : 2;
            if (!Converts(ref value, parameter.ParameterType)) return null;
            values[parameter.Position] = value;
            taken++;
        }
        return taken == arguments.Length && !method.ContainsGenericParameters ? values : null;
    }

    // As C# would, but that any integer converts to a type that holds it: a constant cannot be told from a variable here.
    private static bool Converts(ref object? value, Type type)
    {
        if (value is null) return !type.IsValueType || Nullable.GetUnderlyingType(type) is not null;
        if (type.IsInstanceOfType(value) || (value is nint && (type.IsPointer || type.IsSZArray))) return true;
        type = Nullable.GetUnderlyingType(type) ?? type;
        TypeCode from = Type.GetTypeCode(value.GetType()), to = Type.GetTypeCode(type);
        bool widens = from is >= TypeCode.SByte and <= TypeCode.UInt64 ? to is >= TypeCode.SByte and <= TypeCode.Double : (from, to) is (TypeCode.Single, TypeCode.Double);
        if (!widens || type.IsEnum || value is Enum) return false;
        try
        {
            value = Convert.ChangeType(value, type, CultureInfo.InvariantCulture);
            return true;
        }
        catch (OverflowException)
        {
            return false;
        }
    }

    private void Run(MethodInfo method, object?[] values)
    {
        if (method.ReturnType != typeof(void)) throw new UnsupportedKernelException($"The entry point {method.Name} returns a value. Store it in an array.");
        bool hasAddresses = false;
        foreach (ParameterInfo parameter in method.GetParameters())
        {
            if (values[parameter.Position] is not nint address || !(parameter.ParameterType.IsPointer || parameter.ParameterType.IsSZArray)) continue;
            hasAddresses = true;
            if (parameter.ParameterType.IsSZArray) values[parameter.Position] = SpanAt(address, parameter);
        }
        object?[] arguments = method.IsStatic ? values : [target, .. values];
        // Code that runs in .NET could not follow a device's address.
        if (!hasAddresses && HostCopy.Of(method) is { } copy)
        {
            Loops.Run(runner.Device, copy, arguments);
            return;
        }
        (Dim3 grid, Dim3 block, int sharedBytes) = runner.Distribution;
        runner.Device.Run(Device.OnEveryThread(grid, block, new Job(method, arguments), sharedBytes));
    }

    // The array reaches to the end of the allocation.
    private DeviceSpan? SpanAt(nint address, ParameterInfo parameter)
    {
        if (address == 0) return null;
        Layout element = Layout.Of(parameter.ParameterType.GetElementType()!);
        if (!element.IsPlain || address % element.Alignment != 0 || runner.Device.Allocations.Find(address) is not { } place)
        {
            throw new ArgumentException($"An address for '{parameter.Name}' must be aligned and in this device's memory, and its elements must hold no references.");
        }
        return new(place, (int)Math.Min(place.BytesLeft / element.Size, int.MaxValue));
    }
}
