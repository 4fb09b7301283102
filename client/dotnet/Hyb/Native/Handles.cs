using Microsoft.Win32.SafeHandles;

namespace Hyb.Native;

internal sealed class ContextHandle() : SafeHandleZeroOrMinusOneIsInvalid(ownsHandle: true)
{
    protected override bool ReleaseHandle()
    {
        Api.hyb_context_release(handle);
        return true;
    }
}

internal sealed class KernelHandle() : SafeHandleZeroOrMinusOneIsInvalid(ownsHandle: true)
{
    protected override bool ReleaseHandle()
    {
        Api.hyb_kernel_release(handle);
        return true;
    }
}

internal sealed class BufferHandle() : SafeHandleZeroOrMinusOneIsInvalid(ownsHandle: true)
{
    protected override bool ReleaseHandle()
    {
        Api.hyb_buffer_release(handle);
        return true;
    }
}
