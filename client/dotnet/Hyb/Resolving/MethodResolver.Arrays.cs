using System.Reflection;
using Hyb.StandIns;

namespace Hyb.Resolving;

/// <summary>The calls that take an array as an <see cref="Array"/> or an object. On a device it has only its own type.</summary>
internal sealed partial class MethodResolver
{
    private bool TryOnArrays(MethodBase callee)
    {
        Type[] parameters = Members.ParametersOf(callee);
        Type? TypeOf(int parameter) => TypeOnStack(parameters.Length - 1 - parameter, block.Count);
        bool asksType = callee == Boxes.GetTypeMethod && Members.IsOfRuntime(method);
        bool testsNull = callee.DeclaringType == typeof(ArgumentNullException) && callee.Name == nameof(ArgumentNullException.ThrowIfNull);
        if (!(asksType || testsNull || callee.DeclaringType == typeof(Array)) || parameters.Length == 0 || TypeOf(0) is not { IsArray: true } array) return false;
        if (testsNull)
        {
            Call(Generic(Arrays.ThrowIfNull<int[]>, array));
        }
        else if (asksType || callee.Name == $"get_{nameof(Array.Rank)}")
        {
            // .NET's own code asks for the type to rule out an array of a derived class, which is never tested here.
            Emit(Op.Ldlen);
            Emit(Op.Pop);
            if (asksType) Emit(Op.Constant, array);
            else EmitNumber(array.GetArrayRank());
        }
        else
        {
            Type[] known = [.. parameters.Select((type, index) => type == typeof(Array) ? TypeOf(index) ?? type : type)];
            MethodInfo? own = typeof(Arrays).GetMethods().Where(candidate => candidate.Name == callee.Name && candidate.IsGenericMethod && !callee.IsGenericMethod)
                .Select(candidate => candidate.MakeGenericMethod(array.GetElementType()!)).FirstOrDefault(candidate => Members.ParametersOf(candidate).SequenceEqual(known));
            if (own is null) return false;
            Call(own);
        }
        return true;
    }

    private void ResolveArrayMethod(MethodBase callee)
    {
        switch (callee.Name)
        {
            case "get_Length" or "get_LongLength": Emit(Op.Ldlen); break;
            case nameof(Array.GetLength) or nameof(Array.GetLongLength): Emit(Op.Lddim); break;
            case nameof(Array.GetUpperBound) or nameof(Array.GetLowerBound):
                bool upper = callee.Name == nameof(Array.GetUpperBound);
                Emit(Op.Lddim);
                EmitNumber(upper ? 1 : 0);
                Emit(upper ? Op.Sub : Op.Mul);
                break;
            default: throw Refusal(Names.Of(callee));
        }
        Emit(Op.Conv, Members.ResultOf(callee));
    }
}
