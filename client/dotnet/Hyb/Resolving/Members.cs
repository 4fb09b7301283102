using System.Reflection;
using System.Runtime.CompilerServices;

namespace Hyb.Resolving;

/// <summary>Questions about methods that reflection does not answer at once.</summary>
internal static class Members
{
    public const BindingFlags Declared =
        BindingFlags.Instance | BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    /// <summary>The one object for a member, whichever type it was found through.</summary>
    public static T Canonical<T>(T member) where T : MemberInfo
    {
        if (member.ReflectedType == member.DeclaringType) return member;
        MemberInfo own = member.DeclaringType!.GetMemberWithSameMetadataDefinitionAs(member);
        return (T)(member is MethodInfo { IsConstructedGenericMethod: true } generic
            ? ((MethodInfo)own).MakeGenericMethod(generic.GetGenericArguments()) : own);
    }

    public static bool IsOfRuntime(MemberInfo member) => member.Module == typeof(object).Module;

    /// <summary>The JIT compiler knows it, and its IL may mean nothing.</summary>
    public static bool IsJitIntrinsic(MemberInfo member) =>
        IsOfRuntime(member) && member.CustomAttributes.Any(attribute => attribute.AttributeType.Name == "IntrinsicAttribute");

    /// <summary>With <c>this</c>.</summary>
    public static Type[] ParametersOf(MethodBase method)
    {
        Type owner = method.DeclaringType!;
        Type[] self = method.IsStatic ? [] : [owner.IsValueType ? owner.MakeByRefType() : owner];
        return [.. self, .. method.GetParameters().Select(parameter => parameter.ParameterType)];
    }

    public static Type ResultOf(MethodBase method) => (method as MethodInfo)?.ReturnType ?? typeof(void);

    /// <summary>On a method, or on the property that it belongs to.</summary>
    public static T? AttributeOf<T>(MemberInfo member) where T : Attribute =>
        member.GetCustomAttribute<T>(inherit: false) ?? (member is MethodInfo { IsSpecialName: true }
            ? member.DeclaringType!.GetProperties(Declared)
                .FirstOrDefault(property => property.GetMethod?.HasSameMetadataDefinitionAs(member) == true)?.GetCustomAttribute<T>()
            : null);

    /// <summary>What a virtual call of <paramref name="slot"/> runs on a <paramref name="type"/>.</summary>
    public static MethodInfo OverrideOf(MethodInfo slot, Type type)
    {
        MethodInfo found = slot.DeclaringType!.IsInterface ? Implementation(slot, type) : Override(slot, type);
        return Canonical(found.IsGenericMethodDefinition ? found.MakeGenericMethod(slot.GetGenericArguments()) : found);
    }

    private static MethodInfo Implementation(MethodInfo slot, Type type)
    {
        // Through variance, the type may have another instance of the interface.
        Type wanted = slot.DeclaringType!;
        Type[] interfaces = type.GetInterfaces();
        InterfaceMapping map = type.GetInterfaceMap(interfaces.Contains(wanted) ? wanted
            : interfaces.First(own => own.HasSameMetadataDefinitionAs(wanted) && own.IsAssignableTo(wanted)));
        return map.TargetMethods[Array.FindIndex(map.InterfaceMethods, slot.HasSameMetadataDefinitionAs)];
    }

    private static MethodInfo Override(MethodInfo slot, Type type)
    {
        if (type == slot.DeclaringType) return slot;
        MethodInfo inherited = Override(slot, type.BaseType!);
        // One with a covariant result has a slot of its own.
        bool Overrides(MethodInfo method) => method.GetBaseDefinition().HasSameMetadataDefinitionAs(inherited.GetBaseDefinition())
            || (method.IsDefined(typeof(PreserveBaseOverridesAttribute), inherit: false)
                && ParametersOf(method).Skip(1).SequenceEqual(ParametersOf(inherited).Skip(1)));
        return type.GetMethods(Declared).FirstOrDefault(method => method.IsVirtual && method.Name == slot.Name && Overrides(method)) ?? inherited;
    }
}
