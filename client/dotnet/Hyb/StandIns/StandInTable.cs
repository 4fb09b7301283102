using System.Collections.Concurrent;
using System.Reflection;
using Hyb.Resolving;

namespace Hyb.StandIns;

/// <summary>
/// In kernels, this class's public methods replace those of a type that have the same name and parameters. <c>this</c> is the
/// first parameter, a constructor is called Construct, and an accessor has no underscore: GetItem for get_Item.
/// </summary>
[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
internal sealed class StandsForAttribute(Type type) : Attribute
{
    public Type Type => type;
}

/// <summary>Finds the stand-ins for what .NET's own IL does not say, or says slowly.</summary>
internal static class StandInTable
{
    private static readonly ILookup<Type, Type> Classes = typeof(StandInTable).Assembly.GetTypes()
        .SelectMany(own => own.GetCustomAttributes<StandsForAttribute>().Select(mark => (mark.Type, own)))
        .ToLookup(pair => pair.Type, pair => pair.own);

    private static readonly ConcurrentDictionary<MethodBase, MethodInfo?> Found = new();

    public static MethodInfo? Find(MethodBase method) => Found.GetOrAdd(method, Search);

    private static MethodInfo? Search(MethodBase method)
    {
        Type owner = method.DeclaringType!;
        string name = method.IsConstructor ? "Construct" : method.Name.Replace("_", "", StringComparison.Ordinal);
        Type[] arguments = method.IsGenericMethod ? method.GetGenericArguments() : [];
        return Classes[owner.IsGenericType ? owner.GetGenericTypeDefinition() : owner]
            .SelectMany(own => (own.IsGenericType ? own.MakeGenericType(owner.GetGenericArguments()) : own).GetMethods(BindingFlags.Public | BindingFlags.Static))
            .Where(candidate => candidate.Name.Equals(name, StringComparison.OrdinalIgnoreCase) && candidate.GetGenericArguments().Length == arguments.Length)
            .Select(candidate => arguments.Length == 0 ? candidate : candidate.MakeGenericMethod(arguments))
            .FirstOrDefault(candidate => Members.ParametersOf(candidate).SequenceEqual(Members.ParametersOf(method)) && candidate.ReturnType == Members.ResultOf(method));
    }
}
