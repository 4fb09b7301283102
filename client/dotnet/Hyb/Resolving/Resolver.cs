using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text;
using Hyb.StandIns;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.Resolving;

/// <summary>Finds all that a kernel reaches. A virtual call reaches the overrides of the classes that may have instances.</summary>
internal sealed class Resolver
{
    private const int MaxMethods = 20_000;

    // A generic method that calls itself on an ever larger type has no last instance.
    private const int MaxCallDepth = 400;

    private readonly Dictionary<(MemberInfo, Dispatch), MethodEntry> known = [];

    private Resolver(KernelRequest request) => Request = request;

    public KernelRequest Request { get; }

    public ProgramTables Tables { get; } = new();

    public List<MethodEntry> Methods { get; } = [];

    /// <summary>The text of each header, or null for one of CUDA's.</summary>
    public Dictionary<string, string?> Includes { get; } = [];

    /// <summary>A thread could tell in which order another's writes and atomics arrive.</summary>
    public bool ObservesOrder { get; set; }

    /// <summary>A pointer may not be aligned as its type asks.</summary>
    public bool IsMisaligned { get; set; }

    /// <exception cref="UnsupportedKernelException">It reaches something that no device can run.</exception>
    public static ResolvedKernel Resolve(KernelRequest request) => new Resolver(request).Resolve();

    /// <summary>What a direct call of the method runs.</summary>
    public MethodEntry Reach(MethodBase method, CallSite? from)
    {
        if (method.DeclaringType is null) throw Refusal($"{method.Name}, which was compiled at run time and has no IL to read,", from);
        method = StandInTable.Find(method) ?? Members.Canonical(method);
        return known.GetValueOrDefault((method, Dispatch.None))
            ?? Add(method, Members.ParametersOf(method), Members.ResultOf(method), Dispatch.None, from);
    }

    /// <summary>What a virtual call of it runs.</summary>
    public MethodEntry ReachVirtual(MethodInfo method, CallSite from)
    {
        Type owner = method.DeclaringType!;
        bool invokes = Layout.Of(owner).Form == Form.Delegate && method.Name == nameof(Action.Invoke);
        bool varies = (method.IsVirtual && !method.IsFinal && !owner.IsSealed && StandInTable.Find(method) is null) || method == Boxes.GetTypeMethod;
        if (!invokes && !varies) return Reach(method, from);
        Dispatch dispatch = invokes ? Dispatch.Invoke : Dispatch.Virtual;
        return known.GetValueOrDefault((method, dispatch)) ?? Add(method, Members.ParametersOf(method), method.ReturnType, dispatch, from);
    }

    public MethodEntry ReachConstant(FieldInfo field, CallSite from) =>
        known.GetValueOrDefault((field, Dispatch.None)) ?? Add(field, [], field.FieldType, Dispatch.None, from);

    /// <summary>Names the user's last line on the way, what it calls there, and the calls that lead to it.</summary>
    public UnsupportedKernelException Refusal(string what, CallSite? site)
    {
        (string place, string chain) = WayTo(site);
        MethodEntry? called = null;
        for (; site is not null && Tables.Lines.Items[site.Line].Number == 0; site = site.Method.ReachedBy) called = site.Method;
        return new(site is null || called is null ? $"{place}{what} cannot run in a kernel{chain}"
            : $"{place}{called.Name} cannot run in a kernel: it needs {what.TrimEnd(',')}{chain}");
    }

    /// <summary>The same for the compiler's refusal of a method, which has a line only if that method has lines.</summary>
    public UnsupportedKernelException Refusal(string message)
    {
        bool IsAt(Instruction step) => Tables.Lines.Items[step.Line] is var (file, number, _)
            && message.StartsWith(number == 0 ? "error" : $"{file}:{number}:", StringComparison.Ordinal);
        MethodEntry? method = Methods.Skip(1).FirstOrDefault(method => message.Contains($"error: {method.Name} cannot", StringComparison.Ordinal) && method.Code.Exists(IsAt));
        (string place, string chain) = WayTo(method is null ? null : new(method, method.Code.Find(IsAt)!.Line));
        return new(method is null ? message : place + message[(message.IndexOf("error: ", StringComparison.Ordinal) + "error: ".Length)..].TrimEnd() + chain);
    }

    private (string Place, string Chain) WayTo(CallSite? site)
    {
        StringBuilder chain = new();
        string place = "";
        for (; site is not null && site.Method.Index != 0; site = site.Method.ReachedBy)
        {
            (string file, int number, _) = Tables.Lines.Items[site.Line];
            if (place.Length == 0 && number != 0) place = $"{file}:{number}: ";
            chain.Append("\n   in ").Append(site.Method.Name).Append(number == 0 ? "" : $" at {file}:{number}");
        }
        return (place, chain.ToString());
    }

    private ResolvedKernel Resolve()
    {
        foreach (Type type in Request.Classes.OrderBy(type => type.FullName, StringComparer.Ordinal)) _ = Tables.Classes[type];
        KernelEntry entry = new(this);
        foreach (DelegateTarget target in Request.Targets.OrderBy(target => $"{target}", StringComparer.Ordinal))
        {
            MethodEntry method = Reach(target.Method, null);
            Tables.Targets[target with { Method = Members.Canonical(target.Method) }] = method;
        }
        for (int next = 1; next < Methods.Count;)
        {
            for (; next < Methods.Count; next++)
            {
                if (Methods[next] is { Dispatch: Dispatch.None, Intrinsic: null } method) new MethodResolver(this, method).Resolve();
            }
            foreach (MethodEntry method in Methods.ToList()) AddCallees(method);
        }
        if (!ObservesOrder)
        {
            foreach (Instruction call in Methods.SelectMany(method => method.Code))
            {
                if (call.Operand is MethodEntry { Member.Name: nameof(Intrinsics.OrderAtomics) } fence && fence.Member.DeclaringType == typeof(Intrinsics))
                    (call.Op, call.Operand) = (Op.Nop, null);
            }
        }
        return entry.Finish(new Effects(Methods));
    }

    private void AddCallees(MethodEntry method)
    {
        if (method.Dispatch == Dispatch.Invoke)
        {
            foreach ((DelegateTarget target, MethodEntry callee) in Tables.Targets)
            {
                if (target.Delegate.IsAssignableTo(method.Parameters[0])) method.Callees[callee] = callee;
            }
        }
        else if (method.Dispatch == Dispatch.Virtual)
        {
            Type owner = method.Parameters[0];
            foreach (Type type in Tables.Classes.Items.Where(type => !method.Callees.ContainsKey(type)))
            {
                Type acting = type.IsAssignableTo(owner) ? type : Deferred.GuiseOf(type);
                // Console.Out is not what every foreach disposes.
                if (!acting.IsAssignableTo(owner) || (acting == typeof(TextWriter) && owner.IsInterface)) continue;
                method.Callees[type] = Reach(Boxes.OverrideOf((MethodInfo)method.Member, acting), method.ReachedBy);
            }
        }
    }

    private MethodEntry Add(MemberInfo member, Type[] parameters, Type result, Dispatch dispatch, CallSite? from)
    {
        int depth = 0;
        for (CallSite? site = from; site is not null; site = site.Method.ReachedBy) depth++;
        if (Methods.Count == MaxMethods || depth > MaxCallDepth)
            throw new UnsupportedKernelException($"{Names.Of(Request.Method)} reaches more than {MaxMethods} methods, or calls more than {MaxCallDepth} deep");

        // A static constructor that is written out runs before any method of its class, and may set other classes' fields.
        if (!member.DeclaringType!.Attributes.HasFlag(TypeAttributes.BeforeFieldInit)) RuntimeHelpers.RunClassConstructor(member.DeclaringType.TypeHandle);

        string? constant = dispatch == Dispatch.None ? Members.AttributeOf<IntrinsicConstantAttribute>(member)?.Name : null;
        string? function = dispatch != Dispatch.None ? null
            : Members.AttributeOf<IntrinsicFunctionAttribute>(member) is { } marked ? marked.Name ?? member.Name : MathIntrinsics.NameOf(member);
        MethodEntry entry = new()
        {
            Index = Methods.Count,
            Member = member,
            Parameters = parameters,
            Result = result,
            ReachedBy = from,
            Dispatch = dispatch,
            Intrinsic = constant ?? function,
            IsValue = constant is not null,
            TakesThread = member.IsDefined(typeof(TakesThreadAttribute)),
        };
        if (entry.Intrinsic is not null) AddIncludes(member, from);
        ObservesOrder |= function is not null && function.StartsWith("__threadfence", StringComparison.Ordinal) && member.Name != nameof(Intrinsics.OrderAtomics);
        Methods.Add(entry);
        return known[(member, dispatch)] = entry;
    }

    private void AddIncludes(MemberInfo member, CallSite? from)
    {
        IEnumerable<string> sources = [.. member is MethodBase method ? SourceLines.Of(method).Select(line => line.File).Take(1) : [], Tables.Lines.Items[from?.Line ?? 0].File];
        string[] folders = [AppContext.BaseDirectory, .. sources.Select(Path.GetDirectoryName).OfType<string>()];
        foreach (IntrinsicIncludeAttribute include in member.DeclaringType!.GetCustomAttributes<IntrinsicIncludeAttribute>()
            .Concat(member.GetCustomAttributes<IntrinsicIncludeAttribute>()))
        {
            string name = include.Name.Trim('<', '>', '"');
            Includes[name] = folders.Select(folder => Path.Combine(folder, name)).Where(File.Exists).Select(File.ReadAllText).FirstOrDefault();
        }
    }
}
