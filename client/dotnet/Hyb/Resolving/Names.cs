using System.Reflection;
using System.Text.RegularExpressions;

namespace Hyb.Resolving;

/// <summary>Members as a C# programmer would name them.</summary>
internal static partial class Names
{
    public static string Of(MemberInfo member) => member switch
    {
        Type { IsGenericType: true } type => $"{type.Name.Split('`')[0]}<{string.Join(", ", type.GetGenericArguments().Select(Of))}>",
        Type type => type.Name,
        _ => $"{Of(Written(member.DeclaringType!))}.{Generated().Replace(member.Name, "$1")}",
    };

    // Not a closure's class, but the one that the lambda stands in.
    private static Type Written(Type type) => type.Name.StartsWith('<') && type.DeclaringType is { } outer ? Written(outer) : type;

    // A lambda goes by the method that holds it, and a local function by its own name.
    [GeneratedRegex(@"^<+(?:.*>g__)?(\w+).*")]
    private static partial Regex Generated();
}
