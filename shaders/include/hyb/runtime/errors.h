/* The runtime's status codes. */
#pragma once

/* Each one's name, value and message. */
#define __HYB_CUDA_ERRORS(X)                                                                          \
  X(cudaSuccess, 0, "no error")                                                                       \
  X(cudaErrorInvalidValue, 1, "invalid argument")                                                     \
  X(cudaErrorMemoryAllocation, 2, "out of memory")                                                    \
  X(cudaErrorInitializationError, 3, "initialization error")                                          \
  X(cudaErrorCudartUnloading, 4, "driver shutting down")                                              \
  X(cudaErrorProfilerDisabled, 5, "profiler disabled")                                                \
  X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                               \
  X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                                         \
  X(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                              \
  X(cudaErrorInvalidHostPointer, 16, "invalid host pointer")                                          \
  X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                                      \
  X(cudaErrorInvalidTexture, 18, "invalid texture reference")                                         \
  X(cudaErrorInvalidTextureBinding, 19, "invalid texture binding")                                    \
  X(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor")                              \
  X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                         \
  X(cudaErrorAddressOfConstant, 22, "invalid address of constant")                                    \
  X(cudaErrorTextureFetchFailed, 23, "texture fetch failed")                                          \
  X(cudaErrorTextureNotBound, 24, "texture not bound")                                                \
  X(cudaErrorSynchronizationError, 25, "synchronization error")                                       \
  X(cudaErrorInvalidFilterSetting, 26, "invalid filter setting")                                      \
  X(cudaErrorInvalidNormSetting, 27, "invalid normalization setting")                                 \
  X(cudaErrorMixedDeviceExecution, 28, "mixed device execution")                                      \
  X(cudaErrorNotYetImplemented, 31, "feature not yet implemented")                                    \
  X(cudaErrorMemoryValueTooLarge, 32, "memory value too large")                                       \
  X(cudaErrorStubLibrary, 34, "the driver is a stub")                                                 \
  X(cudaErrorInsufficientDriver, 35, "insufficient driver version")                                   \
  X(cudaErrorCallRequiresNewerDriver, 36, "the call requires a newer driver")                         \
  X(cudaErrorInvalidSurface, 37, "invalid surface symbol")                                            \
  X(cudaErrorDuplicateVariableName, 43, "duplicate variable name")                                    \
  X(cudaErrorDuplicateTextureName, 44, "duplicate texture name")                                      \
  X(cudaErrorDuplicateSurfaceName, 45, "duplicate surface name")                                      \
  X(cudaErrorDevicesUnavailable, 46, "the device is busy or unavailable")                             \
  X(cudaErrorIncompatibleDriverContext, 49, "incompatible driver context")                            \
  X(cudaErrorMissingConfiguration, 52, "the launch has no configuration")                             \
  X(cudaErrorPriorLaunchFailure, 53, "an earlier launch failed")                                      \
  X(cudaErrorLaunchMaxDepthExceeded, 65, "launch depth exceeded")                                     \
  X(cudaErrorLaunchFileScopedTex, 66, "launch with a file-scoped texture")                            \
  X(cudaErrorLaunchFileScopedSurf, 67, "launch with a file-scoped surface")                           \
  X(cudaErrorSyncDepthExceeded, 68, "synchronization depth exceeded")                                 \
  X(cudaErrorLaunchPendingCountExceeded, 69, "too many pending launches")                             \
  X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                                    \
  X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                                     \
  X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                            \
  X(cudaErrorStartupFailure, 127, "startup failure")                                                  \
  X(cudaErrorInvalidKernelImage, 200, "device kernel image is invalid")                               \
  X(cudaErrorDeviceUninitialized, 201, "invalid device context")                                      \
  X(cudaErrorMapBufferObjectFailed, 205, "mapping a buffer failed")                                   \
  X(cudaErrorUnmapBufferObjectFailed, 206, "unmapping a buffer failed")                               \
  X(cudaErrorArrayIsMapped, 207, "the array is mapped")                                               \
  X(cudaErrorAlreadyMapped, 208, "the resource is already mapped")                                    \
  X(cudaErrorNoKernelImageForDevice, 209, "no kernel image is available for execution on the device") \
  X(cudaErrorECCUncorrectable, 214, "uncorrectable ECC error")                                        \
  X(cudaErrorUnsupportedLimit, 215, "unsupported limit")                                              \
  X(cudaErrorDeviceAlreadyInUse, 216, "the device is already in use")                                 \
  X(cudaErrorPeerAccessUnsupported, 217, "peer access is not supported")                              \
  X(cudaErrorInvalidPtx, 218, "invalid PTX")                                                          \
  X(cudaErrorUnsupportedPtxVersion, 222, "unsupported PTX version")                                   \
  X(cudaErrorSharedObjectSymbolNotFound, 302, "shared object symbol not found")                       \
  X(cudaErrorSharedObjectInitFailed, 303, "shared object initialization failed")                      \
  X(cudaErrorOperatingSystem, 304, "operating system call failed")                                    \
  X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                                   \
  X(cudaErrorIllegalState, 401, "illegal state")                                                      \
  X(cudaErrorSymbolNotFound, 500, "named symbol not found")                                           \
  X(cudaErrorNotReady, 600, "device not ready")                                                       \
  X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                         \
  X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")                    \
  X(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated")                           \
  X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                         \
  X(cudaErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                           \
  X(cudaErrorSetOnActiveProcess, 708, "the device is already active")                                 \
  X(cudaErrorContextIsDestroyed, 709, "context is destroyed")                                         \
  X(cudaErrorAssert, 710, "device-side assert triggered")                                             \
  X(cudaErrorTooManyPeers, 711, "too many peers")                                                     \
  X(cudaErrorHostMemoryAlreadyRegistered, 712, "the memory is already registered")                    \
  X(cudaErrorHostMemoryNotRegistered, 713, "the memory is not registered")                            \
  X(cudaErrorHardwareStackError, 714, "hardware stack error")                                         \
  X(cudaErrorIllegalInstruction, 715, "an illegal instruction was encountered")                       \
  X(cudaErrorMisalignedAddress, 716, "misaligned address")                                            \
  X(cudaErrorInvalidAddressSpace, 717, "invalid address space")                                       \
  X(cudaErrorInvalidPc, 718, "invalid program counter")                                               \
  X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                        \
  X(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                 \
  X(cudaErrorNotPermitted, 800, "operation not permitted")                                            \
  X(cudaErrorNotSupported, 801, "operation not supported")                                            \
  X(cudaErrorSystemNotReady, 802, "system not ready")                                                 \
  X(cudaErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")       \
  X(cudaErrorStreamCaptureInvalidated, 901, "an earlier error has ended the capture")                 \
  X(cudaErrorStreamCaptureMerge, 902, "the operation would merge two captures")                       \
  X(cudaErrorStreamCaptureUnmatched, 903, "the capture was not begun in this stream")                 \
  X(cudaErrorStreamCaptureUnjoined, 904, "capturing stream has unjoined work")                        \
  X(cudaErrorStreamCaptureIsolation, 905, "the dependency leaves the capture")                        \
  X(cudaErrorStreamCaptureImplicit, 906, "the legacy stream would depend on a capture")               \
  X(cudaErrorCapturedEvent, 907, "the event was recorded in a capture")                               \
  X(cudaErrorStreamCaptureWrongThread, 908, "the capture was begun on another thread")                \
  X(cudaErrorTimeout, 909, "the wait timed out")                                                      \
  X(cudaErrorGraphExecUpdateFailure, 910, "the graph cannot be updated")                              \
  X(cudaErrorInvalidClusterSize, 912, "invalid cluster size")                                         \
  X(cudaErrorUnknown, 999, "unknown error")                                                           \
  X(cudaErrorApiFailureBase, 10000, "driver failure")

#define __HYB_ENUMERATOR(name, value, message) name = value,
typedef enum cudaError { __HYB_CUDA_ERRORS(__HYB_ENUMERATOR) } cudaError_t;
#undef __HYB_ENUMERATOR
