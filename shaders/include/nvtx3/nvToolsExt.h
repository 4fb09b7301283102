/* NVTX's marks, ranges and names. As with no profiler attached, they do nothing. */
#pragma once

#include "cuda_runtime_api.h"

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE sizeof(nvtxEventAttributes_t)

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED };
enum { NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64, NVTX_PAYLOAD_TYPE_DOUBLE };

typedef __UINT64_TYPE__ nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st* nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st* nvtxStringHandle_t;
typedef struct nvtxEventAttributes_v2 {
  unsigned short version, size;
  unsigned category;
  int colorType;
  unsigned color;
  int payloadType, reserved0;
  union {
    unsigned long long ullValue;
    long long llValue;
    double dValue;
  } payload;
  int messageType;
  union {
    const char* ascii;
    nvtxStringHandle_t registered;
  } message;
} nvtxEventAttributes_t;

#define __HYB_NOTHING(Result, name, ...) \
  static inline Result name(__VA_ARGS__) { return (Result)0; }
#define __HYB_TEXT const char* __text
#define __HYB_EVENT const nvtxEventAttributes_t* __event
#define __HYB_DOMAIN nvtxDomainHandle_t __domain

#pragma GCC system_header
__HYB_NOTHING(void, nvtxInitialize, const void* __reserved)
__HYB_NOTHING(void, nvtxMarkA, __HYB_TEXT)
__HYB_NOTHING(void, nvtxMarkEx, __HYB_EVENT)
__HYB_NOTHING(int, nvtxRangePushA, __HYB_TEXT)
__HYB_NOTHING(int, nvtxRangePushEx, __HYB_EVENT)
__HYB_NOTHING(int, nvtxRangePop, void)
__HYB_NOTHING(nvtxRangeId_t, nvtxRangeStartA, __HYB_TEXT)
__HYB_NOTHING(nvtxRangeId_t, nvtxRangeStartEx, __HYB_EVENT)
__HYB_NOTHING(void, nvtxRangeEnd, nvtxRangeId_t __range)
__HYB_NOTHING(nvtxDomainHandle_t, nvtxDomainCreateA, __HYB_TEXT)
__HYB_NOTHING(void, nvtxDomainDestroy, __HYB_DOMAIN)
__HYB_NOTHING(nvtxStringHandle_t, nvtxDomainRegisterStringA, __HYB_DOMAIN, __HYB_TEXT)
__HYB_NOTHING(void, nvtxDomainMarkEx, __HYB_DOMAIN, __HYB_EVENT)
__HYB_NOTHING(int, nvtxDomainRangePushEx, __HYB_DOMAIN, __HYB_EVENT)
__HYB_NOTHING(int, nvtxDomainRangePop, __HYB_DOMAIN)
__HYB_NOTHING(nvtxRangeId_t, nvtxDomainRangeStartEx, __HYB_DOMAIN, __HYB_EVENT)
__HYB_NOTHING(void, nvtxDomainRangeEnd, __HYB_DOMAIN, nvtxRangeId_t __range)
__HYB_NOTHING(void, nvtxNameCategoryA, unsigned __category, __HYB_TEXT)
__HYB_NOTHING(void, nvtxNameOsThreadA, unsigned __thread_id, __HYB_TEXT)
__HYB_NOTHING(void, nvtxNameCudaDeviceA, int __device, __HYB_TEXT)
__HYB_NOTHING(void, nvtxNameCudaStreamA, cudaStream_t __stream, __HYB_TEXT)
__HYB_NOTHING(void, nvtxNameCudaEventA, cudaEvent_t __event, __HYB_TEXT)

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
