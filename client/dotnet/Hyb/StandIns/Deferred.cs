using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;

namespace Hyb.StandIns;

/// <summary>A kernel's call of this method is made by the host, once the launch has ended.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class OnHostAttribute : Attribute;

/// <summary>A call that is left to the host. In the kernel it stands for its result: a string or an exception.</summary>
internal abstract class Deferred(Deferred.Argument? first, int method)
{
    public int Method => method;

    public static Argument Add<T>(T value, Argument? rest) => new Argument<T>(value, rest);

    public static Argument AddCopy<T>(ref T value, Argument? rest) => new Argument<T>(value, rest);

    /// <summary>Fails a call on null, which is the first of the list.</summary>
    [SuppressMessage("Usage", "CA2201:Do not raise reserved exception types", Justification = "This stands for the runtime.")]
    public static Argument RequireTarget<T>(Argument list) =>
        Unsafe.As<Argument<T>>(list).IsNull ? throw new NullReferenceException() : list;

    /// <summary>The class that an instance of this one passes for in a kernel.</summary>
    public static Type GuiseOf(Type type) => type.BaseType == typeof(Deferred) ? type.GenericTypeArguments[0] : type;

    /// <summary>Fails a kernel that looks into one.</summary>
    public static void Refuse(object? text)
    {
        if (text is Deferred) throw new NotSupportedException("A kernel can only print, throw, store or join a string that it has built.");
    }

    public IEnumerable<object?> Arguments()
    {
        for (Argument? argument = first; argument is not null; argument = argument.Next) yield return argument.Value;
    }

    public override bool Equals(object? other)
    {
        Refuse(this);
        return false;
    }

    public override int GetHashCode()
    {
        Refuse(this);
        return 0;
    }

    internal abstract class Argument(Argument? next)
    {
        public Argument? Next => next;

        public abstract object? Value { get; }
    }

    private sealed class Argument<T>(T value, Argument? next) : Argument(next)
    {
        public override object? Value => value;

        public bool IsNull => value is null;
    }
}

/// <summary>One whose result is a <typeparamref name="T"/>.</summary>
internal sealed class Deferred<T>(Deferred.Argument? first, int method) : Deferred(first, method);
