using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using Hyb.Native;
using Hyb.Resolving;
using Hyb.StandIns;

namespace Hyb.Launching;

/// <summary>
/// Brings back what a launch did. A kernel with a race or with unchecked indices can leave any bytes, so each reference is
/// checked before it is stored in .NET's memory.
/// </summary>
internal sealed class Download(Device device, Upload sent) : IDisposable
{
    // Two ranges that lie closer than this take one read.
    private const long Gap = 64 << 10;

    // As far as it may have changed.
    private readonly HostBytes image = new();
    private readonly HostBytes heap = new();
    private readonly Dictionary<ulong, object?> made = [];
    private Dictionary<ulong, object>? brought;

    // The calls that the kernel left to the host may look at anything that it wrote. So a first pass stores all else, with null
    // for their results. If it meets any, a second pass makes them, and reads again the objects that the first has made.
    private bool makesCalls, hasMetCalls;
    private HashSet<ulong> unfinished = [];

    private ResolvedKernel Kernel => sent.Variant.Kernel;

    /// <summary>Waits for the launch, stores its results, prints its lines, and throws its fault.</summary>
    public void Run()
    {
        if (sent.Location.Memory.IsMapped) device.Context.Synchronize();
        ReadImage();
        Store();
        makesCalls = true;
        if (hasMetCalls)
        {
            unfinished = [.. made.Keys];
            Store();
        }
        Print();
        if (image.Get<uint>(LaunchBlock.Status) is not 0 and uint status)
        {
            ExceptionDispatchInfo.Throw(Kernel.Fault(status, ObjectAt(image.Get<ulong>(LaunchBlock.Thrown))));
        }
    }

    public void Dispose()
    {
        image.Dispose();
        heap.Dispose();
    }

    private static InvalidOperationException Stray(string what) =>
        new($"The kernel left {what} that is neither the host's nor of its heap. Shared memory and locals end with the launch.");

    private void ReadImage()
    {
        long start = 0, end = Kernel.LaunchBytes;
        void Read()
        {
            image.Append(end - image.Length);
            sent.Location.Memory.Read(sent.Location.Offset + start, ref image[start], end - start);
        }
        foreach (Node node in sent.Nodes)
        {
            if (!node.IsWritten || node.Own is not null || node.Bytes == 0) continue;
            if (node.Offset > end + Gap)
            {
                Read();
                start = node.Offset;
            }
            end = node.Offset + node.Bytes;
        }
        Read();
    }

    private void Store()
    {
        foreach (Node node in sent.Nodes)
        {
            if (node.IsWritten && (node.Own is null || !makesCalls)) Update(node);
        }
        foreach ((Type type, int offset, FieldInfo? field, _) in Kernel.Statics)
        {
            if (field is null || !Kernel.Writes(field) || IsUnchanged(offset, Layout.Of(type).Size)) continue;
            Array cell = Part.Cell(type, field.GetValue(null));
            ReadParts(Part.OfValue(type), ref Part.DataOf(cell), image, offset);
            field.SetValue(null, cell.GetValue(0));
        }
    }

    private void Update(Node node)
    {
        if (node.Bytes == 0) return;
        if (node.Own is Location own) own.Memory.Read(own.Offset, ref Part.DataOf(node.Value), node.Bytes);
        else if (node.Bytes <= int.MaxValue && IsUnchanged(node.Offset, (int)node.Bytes)) return;
        else if (node.Value is Array array) ReadElements(array, image, node.Offset);
        else ReadParts(node.Plan!.Written, ref Part.DataOf(node.Value), image, node.Offset);
    }

    private bool IsUnchanged(long offset, int bytes) => image.Span(offset, bytes).SequenceEqual(sent.Image.Span(offset, bytes));

    private void Print()
    {
        Stack<ulong> lines = [];
        for (uint line = image.Get<uint>(LaunchBlock.Printed); line != 0;)
        {
            long at = InHeap((sent.Heap?.Address ?? 0) + (8ul * (line - 1)), 16) ?? throw Stray("a line");
            if (lines.Count > heap.Length / 16) throw Stray("a line");
            lines.Push(heap.Get<ulong>(at + 8));
            line = heap.Get<uint>(at);
        }
        foreach (ulong line in lines) ObjectAt(line);
    }

    /// <summary>The offset of those bytes, if the kernel has allocated them.</summary>
    private long? InHeap(ulong address, long bytes)
    {
        if (sent.Heap is not Location place) return null;
        long used = 8L * Math.Min(image.Get<uint>(LaunchBlock.HeapUsed), sent.Image.Get<uint>(LaunchBlock.HeapSize));
        if (bytes < 0 || bytes > used || address - place.Address > (ulong)(used - bytes)) return null;
        if (heap.Length < used) place.Memory.Read(place.Offset, ref heap[heap.Append(used)], used);
        return (long)(address - place.Address);
    }

    private void ReadElements(Array array, HostBytes from, long start)
    {
        Type element = array.GetType().GetElementType()!;
        long hostStride = Part.HostSize(element), stride = Layout.Of(element).Size;
        if (Layout.Of(element).IsPlain)
        {
            from.CopyTo(start, ref Part.DataOf(array), array.LongLength * stride);
            return;
        }
        Part[] parts = Part.OfValue(element);
        for (long index = 0; index < array.LongLength; index++)
        {
            ReadParts(parts, ref Unsafe.Add(ref Part.DataOf(array), (nint)(index * hostStride)), from, start + (index * stride));
        }
    }

    private void ReadParts(Part[] parts, ref byte value, HostBytes from, long start)
    {
        foreach (Part part in parts)
        {
            ref byte host = ref Unsafe.Add(ref value, part.Host);
            long at = start + part.Device;
            if (from == image && IsUnchanged(at, part.Layout.Size)) continue;
            if (part.Layout.IsPlain)
            {
                from.CopyTo(at, ref host, part.Layout.Size);
            }
            else if (part.Layout.Form is Form.Pointer)
            {
                nint pointer = from.Get<nint>(at);
                if (pointer != 0 && device.Allocations.Find(pointer) is null) throw new InvalidOperationException("The kernel left a pointer to memory that ends with the launch.");
                Unsafe.WriteUnaligned(ref host, pointer);
            }
            else
            {
                object? target = ReadReference(part, from, at);
                if (target is not null && !part.Type.IsInstanceOfType(target)) throw new ArrayTypeMismatchException($"The kernel stored a {target.GetType()} as a {part.Type}.");
                Unsafe.As<byte, object?>(ref host) = target;
            }
        }
    }

    private object? ReadReference(Part part, HostBytes from, long at)
    {
        // A chain of objects may be longer than a stack is deep, and Finish needs each after all that it refers to.
        if (!RuntimeHelpers.TryEnsureSufficientExecutionStack()) return OnAnotherStack(part, from, at);
        ulong address = from.Get<ulong>(at);
        if (part.Layout.Form is Form.Object) return ObjectAt(address);
        if (part.Layout.Form is Form.Array) return ArrayAt(address, part.Type, from, at + 8);
        return from.Get<int>(at + 8) is not 0 and int number ? Kernel.TargetOf(number).Bind(part.Type, ObjectAt(address)) : null;
    }

    private object? OnAnotherStack(Part part, HostBytes from, long at) =>
        Task.Factory.StartNew(() => ReadReference(part, from, at), default, TaskCreationOptions.LongRunning, TaskScheduler.Default)
            .ContinueWith(static done => done.GetAwaiter().GetResult(), TaskScheduler.Default).GetAwaiter().GetResult();

    private bool IsKnown(ulong address, out object? value)
    {
        brought ??= sent.Nodes.ToDictionary(sent.AddressOf, node => node.Value);
        value = null;
        return address == 0 || brought.TryGetValue(address, out value) || made.TryGetValue(address, out value);
    }

    private object? Finished(ulong address, object? value)
    {
        if (!unfinished.Remove(address)) return value;
        long at = (long)(address - sent.Heap!.Value.Address);
        if (value is Array array) ReadElements(array, heap, at);
        else ReadParts(sent.Variant.PlanOf(value!).Used, ref Part.DataOf(value!), heap, at);
        return value;
    }

    private object? ArrayAt(ulong address, Type type, HostBytes from, long lengthsAt)
    {
        int[] lengths = MemoryMarshal.Cast<byte, int>(from.Span(lengthsAt, 4 * type.GetArrayRank())).ToArray();
        long bytes = Layout.Of(type.GetElementType()!).Size;
        foreach (int length in lengths) bytes = length >= 0 && (length == 0 || bytes <= long.MaxValue / length) ? bytes * length : throw Stray("an array");
        if (IsKnown(address, out object? known) && (bytes > 0 || !made.ContainsKey(address))) return Finished(address, known);
        // An empty array takes no room in the heap, so its address may be another object's.
        if (bytes == 0) return Array.CreateInstanceFromArrayType(type, lengths);
        long at = InHeap(address, bytes) ?? throw Stray("an array");
        Array array = Array.CreateInstanceFromArrayType(type, lengths);
        made[address] = array;
        ReadElements(array, heap, at);
        return array;
    }

    private object? ObjectAt(ulong address)
    {
        if (IsKnown(address, out object? known)) return Finished(address, known);
        long at = InHeap(address, Layout.Payload) ?? throw Stray("an object");
        Type type = Kernel.ClassOf(heap.Get<int>(at));
        _ = InHeap(address, Layout.Of(type).InstanceSize) ?? throw Stray("an object");
        if (type == typeof(string))
        {
            int bytes = 2 * heap.Get<int>(at + Layout.Payload);
            long chars = InHeap(address + Layout.Payload + sizeof(int), bytes) ?? throw Stray("a string");
            return made[address] = new string(MemoryMarshal.Cast<byte, char>(heap.Span(chars, bytes)));
        }
        if (!makesCalls && type.IsAssignableTo(typeof(Deferred)))
        {
            hasMetCalls = true;
            return null;
        }
        object instance = RuntimeHelpers.GetUninitializedObject(type);
        made[address] = instance;
        ReadParts(sent.Variant.PlanOf(instance).Used, ref Part.DataOf(instance), heap, at);
        return made[address] = Kernel.Finish(instance);
    }
}
