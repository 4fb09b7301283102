using System.Collections.Concurrent;
using Hyb.Resolving;

namespace Hyb.Launching;

/// <summary>How a kernel holds the instances of a class, or the boxes of a value.</summary>
/// <param name="Number">Null if the kernel was not resolved for it.</param>
/// <param name="Bytes">Of an instance.</param>
/// <param name="Used">What goes to the device.</param>
/// <param name="Written">What may come back changed.</param>
internal sealed record ClassPlan(int? Number, int Bytes, Part[] Used, Part[] Written);

/// <summary>A method, resolved for certain classes and delegates. It suits any device.</summary>
internal sealed class Variant(KernelRequest request)
{
    private readonly ConcurrentDictionary<Type, ClassPlan> plans = new();

    public KernelRequest Request => request;

    public ResolvedKernel Kernel { get; } = Resolver.Resolve(request);

    public ClassPlan PlanOf(object instance) => plans.TryGetValue(instance.GetType(), out ClassPlan? plan) ? plan : plans[instance.GetType()] = Plan(instance);

    private ClassPlan Plan(object instance)
    {
        Type type = instance.GetType();
        Layout layout = Layout.Of(type);
        if (type == typeof(string)) return new(Kernel.NumberOf(type), layout.InstanceSize, [], []);
        if (type.IsValueType)
        {
            Part[] parts = [.. Part.OfValue(type).Select(part => part with { Device = Layout.Payload + part.Device })];
            return new(Kernel.NumberOf(type), layout.InstanceSize, parts, Kernel.WritesBoxes ? parts : []);
        }
        Member[] used = [.. layout.Members.Where(member => Kernel.Uses(member.Field))];
        Part[] PartsOf(IEnumerable<Member> members) => [.. members.SelectMany(member => Part.OfMember(member, instance))];
        return new(Kernel.NumberOf(type), layout.InstanceSize, PartsOf(used), PartsOf(used.Where(member => Kernel.Writes(member.Field))));
    }
}
