using System.Reflection;
using System.Runtime.CompilerServices;
using Hyb.Native;
using Hyb.Resolving;

namespace Hyb.Launching;

/// <summary>
/// All that a launch can reach, as a device holds it. The launch's block, its arguments and every small object lie in one
/// <em>image</em>, which takes one copy.
/// </summary>
internal sealed class Upload : IDisposable
{
    private const long OwnBytes = 32 << 10;
    private const int ArrayAlignment = 16, MostExpected = 1 << 20;

    private readonly Device device;
    private readonly Scratch scratch;
    private readonly Dictionary<object, Node> known = new(ReferenceEqualityComparer.Instance);

    // The places that hold an offset in the image, until that has an address.
    private readonly List<long> relocations = [];

    public Upload(Device device, Scratch scratch, Variant variant, ReadOnlySpan<object?> arguments)
    {
        (this.device, this.scratch, Variant) = (device, scratch, variant);
        try
        {
            Image.Append(Kernel.LaunchBytes);
            ArgumentsAt = Image.Append(Kernel.ArgumentBytes, ArrayAlignment);
            for (int index = 0; index < arguments.Length; index++)
            {
                Argument argument = Kernel.Arguments[index];
                WriteRoot(ArgumentName(index), argument.Type, arguments[index], ArgumentsAt + argument.Offset, argument.WritesElements);
            }
            foreach ((Type type, int offset, FieldInfo? field, object? constant) in Kernel.Statics)
            {
                if (field is null) WriteRoot("a constant", type, constant, offset, writesElements: false);
                else WriteRoot($"{field.DeclaringType!.Name}.{field.Name}", type, field.GetValue(null), offset, Kernel.WritesElements(field));
            }
            // The list grows meanwhile. Recursion would overflow on a long chain of objects.
            for (int index = 0; index < Nodes.Count; index++) WriteContents(Nodes[index]);
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    public Variant Variant { get; }

    /// <summary>If the kernel lacks a class or a delegate that is here, a request that has those too.</summary>
    public KernelRequest? Lacks { get; private set; }

    public HostBytes Image { get; } = new();

    public List<Node> Nodes { get; } = [];

    /// <summary>The offset in the image of the argument block.</summary>
    public long ArgumentsAt { get; }

    /// <summary>Of the image, once it is sent.</summary>
    public Location Location { get; private set; }

    public Location? Heap { get; private set; }

    private ResolvedKernel Kernel => Variant.Kernel;

    /// <summary>Copies everything to the device, and completes the argument block but for a loop's ranges.</summary>
    public void Send(long heapBytes, int sharedBytes)
    {
        if (Kernel.UsesHeap)
        {
            Heap = scratch.Take(heapBytes);
            Image.Set(LaunchBlock.Heap, Heap.Value.Address);
            Image.Set(LaunchBlock.HeapSize, (uint)(heapBytes / 8));
        }
        Location = scratch.Take(Image.Length);
        foreach (long at in relocations) Image.Set(at, Image.Get<ulong>(at) + Location.Address);
        Image.Set(ArgumentsAt + ResolvedKernel.LaunchOffset, Location.Address);
        Image.Set(ArgumentsAt + ResolvedKernel.SharedBytesOffset, sharedBytes);
        if (Kernel.ClosureOffset is int closure && Image.Get<ulong>(ArgumentsAt + Kernel.Arguments[0].Offset) != 0)
        {
            Image.CopyFrom(ArgumentsAt + closure, Image[Nodes[0].Offset], Nodes[0].Bytes);
        }

        Location.Memory.Write(Location.Offset, Image[0], Image.Length);
        foreach (Node node in Nodes)
        {
            if (node is { Own: { } own, Bytes: > 0 }) own.Memory.Write(own.Offset, Part.DataOf(node.Value), node.Bytes);
        }
    }

    public ulong AddressOf(Node node) => node.Own?.Address ?? Location.Address + (ulong)node.Offset;

    public void Dispose()
    {
        Image.Dispose();
        scratch.Reset();
    }

    private static UnsupportedKernelException Refusal(Slot slot, string what) =>
        new($"'{slot}' cannot go to a device: it {what}");

    private string ArgumentName(int index)
    {
        MethodInfo method = Variant.Request.Method;
        if (method.IsStatic) return method.GetParameters()[index].Name ?? "";
        return index > 0 ? method.GetParameters()[index - 1].Name ?? "" : method.DeclaringType!.Name.StartsWith('<') ? "" : "this";
    }

    private unsafe void WriteRoot(string name, Type type, object? value, long at, bool writesElements)
    {
        Part[] parts = Part.OfValue(type);
        Slot slot = new(null, 0, name, parts[0]);
        switch (Layout.Of(type).Form)
        {
            case Form.Pointer:
                WritePointer(slot, value is Pointer pointer ? (nint)Pointer.Unbox(pointer) : (nint?)value ?? 0, at);
                break;
            case Form.Array or Form.Object or Form.Delegate:
                WriteReference(slot, value, at, writesElements);
                break;
            default:
                WriteParts(slot, parts, ref Part.DataOf(Part.Cell(type, value)), at);
                break;
        }
    }

    private void WriteContents(Node node)
    {
        if (node.Own is not null) return;
        Slot slot = node.From with { Holder = node };
        if (node.Value is string text)
        {
            Image.Set(node.Offset + Layout.Payload, text.Length);
            Image.CopyFrom(node.Offset + Layout.Payload + sizeof(int), Unsafe.As<char, byte>(ref Unsafe.AsRef(in text.GetPinnableReference())), 2L * text.Length);
        }
        else if (node.Value is not Array array)
        {
            WriteParts(slot, node.Plan!.Used, ref Part.DataOf(node.Value), node.Offset);
        }
        else if (array.GetType().GetElementType()! is var element && Layout.Of(element).IsPlain)
        {
            Image.CopyFrom(node.Offset, Part.DataOf(array), node.Bytes);
        }
        else
        {
            Part[] parts = Part.OfValue(element);
            if (array.LongLength > known.Capacity && !element.IsValueType) known.EnsureCapacity(known.Count + Math.Min(array.Length, MostExpected));
            long hostStride = Part.HostSize(element), stride = Layout.Of(element).Size;
            for (long index = 0; index < array.LongLength; index++)
            {
                WriteParts(slot with { Index = index }, parts, ref Unsafe.Add(ref Part.DataOf(array), (nint)(index * hostStride)), node.Offset + (index * stride));
            }
        }
    }

    private void WriteParts(Slot within, Part[] parts, ref byte value, long start)
    {
        foreach (Part part in parts)
        {
            ref byte host = ref Unsafe.Add(ref value, part.Host);
            long at = start + part.Device;
            if (part.Layout.IsPlain)
            {
                Image.CopyFrom(at, host, part.Layout.Size);
            }
            else if (part.Layout.Form is Form.Pointer)
            {
                WritePointer(within with { Part = part }, Unsafe.ReadUnaligned<nint>(ref host), at);
            }
            else
            {
                bool written = part.Layout.Form is Form.Array
                    && ((part.IsElement && Kernel.WritesInnerArrays) || (part.Field is not null && Kernel.WritesElements(part.Field)));
                object? target = part.IsResident ? ((IResident)within.Holder!.Value).Bind(device, written) : Unsafe.As<byte, object?>(ref host);
                WriteReference(within with { Part = part }, target, at, written);
            }
        }
    }

    private void WritePointer(Slot slot, nint pointer, long at)
    {
        if (pointer != 0 && device.Allocations.Find(pointer) is null) throw Refusal(slot, "points to the host's memory; use an array");
        Image.Set(at, pointer);
    }

    private void WriteReference(Slot slot, object? value, long at, bool writesElements)
    {
        switch (slot.Part.Layout.Form, value)
        {
            case (_, null):
                break;
            case (Form.Array, DeviceSpan span):
                Image.Set(at, span.Location.Address);
                Image.Set(at + 8, span.Length);
                break;
            case (Form.Array, Array array):
                WriteArray(slot, array, at, writesElements);
                break;
            case (Form.Delegate, Delegate call):
                WriteDelegate(slot, call, at);
                break;
            default:
                WriteObject(slot, value, at);
                break;
        }
    }

    private void WriteArray(Slot slot, Array array, long at, bool written)
    {
        Type type = array.GetType();
        Layout element = Layout.Of(type.GetElementType()!);
        if (type != slot.Part.Type && Layout.Of(slot.Part.Type.GetElementType()!) is var declared && (declared.Form, declared.Size) != (element.Form, element.Size))
        {
            throw Refusal(slot, $"holds a {type} as a {slot.Part.Type}; declare it as what it is");
        }
        for (int axis = 0; axis < array.Rank; axis++)
        {
            if (array.GetLowerBound(axis) != 0) throw Refusal(slot, "is an array whose lower bound is not 0");
            Image.Set(at + 8 + (4 * axis), array.GetLength(axis));
        }
        if (!known.TryGetValue(array, out Node? node))
        {
            long bytes = array.LongLength * element.Size;
            // An empty array, too, has an address of its own.
            node = Add(element.IsPlain && (bytes >= OwnBytes || device.Context.IsChecked)
                ? new(array, slot, bytes) { Own = scratch.Take(bytes) }
                : new(array, slot, bytes) { Offset = Image.Append(Math.Max(bytes, 1), ArrayAlignment) });
        }
        node.IsWritten |= written;
        WriteAddress(node, at);
    }

    private void WriteDelegate(Slot slot, Delegate call, long at)
    {
        if (!call.HasSingleTarget) throw Refusal(slot, "is a delegate with several methods");
        if (call.Method.DeclaringType is null) throw Refusal(slot, "is a delegate of a dynamic method, whose IL cannot be read");
        DelegateTarget target = new(call.GetType(), call.Method);
        if (Kernel.NumberOf(target) is int number) Image.Set(at + 8, number);
        else Lacks = (Lacks ?? Variant.Request) with { Targets = (Lacks ?? Variant.Request).Targets.Add(target) };
        if (call.Target is not null) WriteObject(slot, call.Target, at);
    }

    private void WriteObject(Slot slot, object value, long at)
    {
        if (value is Array or Delegate)
        {
            throw Refusal(slot, slot.Part.Layout.Form is Form.Delegate
                ? $"is a delegate that is bound to a {value.GetType()}; use a lambda"
                : $"holds a {value.GetType()} as a {slot.Part.Type}; declare it as what it is");
        }
        if (!known.TryGetValue(value, out Node? node))
        {
            ClassPlan plan = Variant.PlanOf(value);
            long bytes = plan.Bytes + (value is string text ? 2L * text.Length : 0);
            node = Add(new(value, slot, bytes) { Offset = Image.Append(bytes, Layout.Payload), Plan = plan, IsWritten = plan.Written.Length > 0 });
            if (plan.Number is int number) Image.Set(node.Offset, number);
            else Lacks = (Lacks ?? Variant.Request) with { Classes = (Lacks ?? Variant.Request).Classes.Add(value.GetType()) };
        }
        WriteAddress(node, at);
    }

    private Node Add(Node node)
    {
        Nodes.Add(known[node.Value] = node);
        return node;
    }

    private void WriteAddress(Node node, long at)
    {
        Image.Set(at, node.Own?.Address ?? (ulong)node.Offset);
        if (node.Own is null) relocations.Add(at);
    }
}
