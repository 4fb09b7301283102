using System.Diagnostics;
using System.Runtime.InteropServices;
using Hyb;
using Hyb.Native;
using static Hybridizer.Runtime.CUDAImports.cudaError_t;

namespace Hybridizer.Runtime.CUDAImports;

/// <summary>The common calls of CUDA's runtime, on <see cref="Device.Default"/>, which is device 0. All work runs in the order of the calls.</summary>
public static unsafe class cuda
{
    [ThreadStatic]
    private static cudaError_t lastError;

    [ThreadStatic]
    private static (cudaError_t Error, string? Text) lastCause;

    public static cudaError_t GetLastError() => Interlocked.Exchange(ref lastError, cudaSuccess);

    public static cudaError_t GetPeekAtLastError() => lastError;

    /// <summary>Its name, and its cause if it is this thread's latest.</summary>
    public static string GetErrorString(cudaError_t error) => error != cudaSuccess && error == lastCause.Error ? $"{error}: {lastCause.Text}" : $"{error}";

    /// <summary>Throws for an error; or, without <paramref name="abort"/>, prints it.</summary>
    public static void ERROR_CHECK(cudaError_t error, bool abort = true)
    {
        if (error == cudaSuccess) return;
        if (abort) throw new InvalidOperationException(GetErrorString(error));
        Console.Error.WriteLine(GetErrorString(error));
    }

    public static cudaError_t GetDeviceCount(out int count)
    {
        cudaError_t error = OnDevice(static _ => { });
        count = error == cudaSuccess ? 1 : 0;
        return error;
    }

    public static cudaError_t GetDevice(out int device) => SetDevice(device = 0);

    public static cudaError_t SetDevice(int device) =>
        device == 0 ? OnDevice(static _ => { }) : Fail(cudaErrorInvalidDevice, "the only device is 0, which HYB_DEVICE chooses");

    /// <exception cref="DeviceException">There is no device. Few programs test the result, and they would go on with zeros.</exception>
    public static cudaError_t GetDeviceProperties(out cudaDeviceProp prop, int device)
    {
        DeviceInfo info = Device.Default.Info;
        prop = new()
        {
            name = info.Name.ToCharArray(),
            totalGlobalMem = info.MemoryBytes,
            sharedMemPerBlock = info.MaxSharedBytes,
            major = 8, // The dialect that every device takes.
            multiProcessorCount = Multiprocessors(Device.Default),
            warpSize = Warp.Size,
            maxThreadsPerBlock = info.MaxBlockThreads,
            maxThreadsPerMultiProcessor = info.MaxBlockThreads,
            maxThreadsDim = [info.MaxBlock.X, info.MaxBlock.Y, info.MaxBlock.Z],
            maxGridSize = [int.MaxValue, ushort.MaxValue, ushort.MaxValue],
        };
        return SetDevice(device);
    }

    /// <summary>A hint, which has no effect.</summary>
    public static cudaError_t DeviceSetCacheConfig(cudaFuncCache config) => cudaSuccess;

    public static cudaError_t DeviceSynchronize() => OnDevice(static device => device.Synchronize());

    /// <summary>An entry point takes the address for a pointer or an array.</summary>
    public static cudaError_t Malloc(out nint address, size_t bytes)
    {
        nint made = 0;
        cudaError_t error = OnDevice(device => made = device.Allocations.Add(device.AllocateBytes(Count(bytes))));
        address = made;
        return error;
    }

    public static cudaError_t Free(nint address) => address == 0 ? cudaSuccess : OnDevice(device =>
        (device.Allocations.Find(address) is { Offset: 0 } place ? place : throw new ArgumentException("the address is not one that Malloc gave")).Memory.Dispose());

    public static cudaError_t Memset(nint address, int value, size_t bytes) => OnDevice(device =>
    {
        Location place = LocationOf(device, address, bytes);
        place.Memory.Fill(place.Offset, (byte)value, bytes);
    });

    public static cudaError_t Memcpy(nint target, nint source, size_t bytes, cudaMemcpyKind kind) => bytes == 0 ? cudaSuccess : OnDevice(device =>
    {
        if (target == 0 || source == 0 || !Enum.IsDefined(kind)) throw new ArgumentException("a copy needs two addresses and a direction");
        Location? from = kind is cudaMemcpyKind.cudaMemcpyDeviceToHost or cudaMemcpyKind.cudaMemcpyDeviceToDevice ? LocationOf(device, source, bytes) : null;
        Location? to = kind is cudaMemcpyKind.cudaMemcpyHostToDevice or cudaMemcpyKind.cudaMemcpyDeviceToDevice ? LocationOf(device, target, bytes) : null;
        switch (from, to)
        {
            case ({ } a, { } b):
                a.Memory.CopyTo(a.Offset, b.Memory, b.Offset, bytes);
                break;
            case ({ } a, null):
                a.Memory.Read(a.Offset, ref *(byte*)target, bytes);
                break;
            case (null, { } b):
                b.Memory.Write(b.Offset, *(byte*)source, bytes);
                break;
            default:
                NativeMemory.Copy((void*)source, (void*)target, (nuint)Count(bytes));
                break;
        }
    });

    public static cudaError_t MemcpyAsync(nint target, nint source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) => Memcpy(target, source, bytes, kind);

    public static cudaError_t StreamCreate(out cudaStream_t stream)
    {
        stream = default;
        return cudaSuccess;
    }

    public static cudaError_t StreamSynchronize(cudaStream_t stream) => DeviceSynchronize();

    public static cudaError_t StreamDestroy(cudaStream_t stream) => cudaSuccess;

    public static cudaError_t EventCreate(out cudaEvent_t moment)
    {
        moment = new() { Timestamp = new() };
        return cudaSuccess;
    }

    /// <summary>Waits for the work so far, and reads the host's clock.</summary>
    public static cudaError_t EventRecord(cudaEvent_t moment, cudaStream_t stream = default)
    {
        if (moment.Timestamp is null) return Fail(cudaErrorInvalidResourceHandle, "the event was not created");
        cudaError_t error = DeviceSynchronize();
        moment.Timestamp.Value = Stopwatch.GetTimestamp();
        return error;
    }

    public static cudaError_t EventSynchronize(cudaEvent_t moment) => cudaSuccess;

    public static cudaError_t EventElapsedTime(out float milliseconds, cudaEvent_t start, cudaEvent_t stop)
    {
        milliseconds = 0;
        if (start.Timestamp is not { Value: not 0 } from || stop.Timestamp is not { Value: not 0 } to) return Fail(cudaErrorInvalidResourceHandle, "an event was not recorded");
        milliseconds = (float)Stopwatch.GetElapsedTime(from.Value, to.Value).TotalMilliseconds;
        return cudaSuccess;
    }

    public static cudaError_t EventDestroy(cudaEvent_t moment) => cudaSuccess;

    /// <summary>Programs size their grids by this, so a device that does not tell counts as a middling GPU.</summary>
    internal static int Multiprocessors(Device device) => device.Info.ComputeUnits > 0 ? device.Info.ComputeUnits : 32;

    private static long Count(size_t bytes) => bytes >= 0 ? bytes : throw new ArgumentException($"{bytes.Value} is no number of bytes");

    private static Location LocationOf(Device device, nint address, size_t bytes) => device.Allocations.Find(address) is { } place && Count(bytes) <= place.BytesLeft
        ? place
        : throw new ArgumentException($"the {bytes.Value} bytes at 0x{address:x} are not within one allocation of the device");

    private static cudaError_t OnDevice(Action<Device> action)
    {
        try
        {
            Device device = Device.Default;
            using Lock.Scope scope = device.TakeTurn();
            action(device);
            return cudaSuccess;
        }
        catch (ArgumentException error)
        {
            return Fail(cudaErrorInvalidValue, error.Message);
        }
        catch (DeviceException error)
        {
            cudaError_t code = error.Error switch
            {
                DeviceError.InvalidArgument => cudaErrorInvalidValue,
                DeviceError.ResourceExhausted => cudaErrorMemoryAllocation,
                DeviceError.NotFound or DeviceError.Unavailable => cudaErrorNoDevice,
                DeviceError.Aborted => cudaErrorLaunchFailure,
                _ => cudaErrorUnknown,
            };
            return Fail(code, error.Message);
        }
    }

    private static cudaError_t Fail(cudaError_t error, string cause)
    {
        lastCause = (error, cause);
        return lastError = error;
    }
}
