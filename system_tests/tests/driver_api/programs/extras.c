/* Calls that few programs make. */
#include "affine.h"
#include "gate.h"

static void staged_launch(void) {
  CUcontext context = start(), attached;
  CUfunction affine = load_affine();
  CUdeviceptr words = zeroed(8);
  OK(cuParamSetv(affine, 0, &words, 8) || cuParamSeti(affine, 8, 1) || cuParamSetf(affine, 12, 2.0f));
  OK(cuFuncSetBlockShape(affine, 2, 1, 1));
  FAILS(cuLaunch(affine), INVALID_VALUE);
  OK(cuParamSetSize(affine, 16) || cuLaunchGrid(affine, 1, 1));
  OK(cuCtxAttach(&attached, 0) || cuCtxDetach(attached));
  WANT(word_at(words + 4), 0x40000000);
  OK(cuCtxDetach(context));
  FAILS(cuCtxSetCurrent(context), INVALID_CONTEXT);
}

static void batches(void) {
  unsigned source[] = {1, 2, 3, 4, 5, 6}, corner[4];
  start();
  CUstream stream = new_stream(0);
  CUdeviceptr words = zeroed(sizeof source);
  CUdeviceptr targets[] = {words, words + 8}, sources[] = {(size_t)(source + 4), (size_t)source};
  size_t sizes[] = {8, 20}, first = 0;
  CUmemcpyAttributes attributes = {CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL};
  FAILS(cuMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream), INVALID_VALUE);
  WANT(word_at(words), 0);
  sizes[1] = 16;
  FAILS(cuMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, NULL), INVALID_VALUE);
  OK(cuMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));

  CUDA_MEMCPY3D_BATCH_OP copy = {{CU_MEMCPY_OPERAND_TYPE_POINTER, {{words, 12}}},
                                 {CU_MEMCPY_OPERAND_TYPE_POINTER, {{(size_t)corner}}},
                                 {8, 2, 1}, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  OK(cuMemcpy3DBatchAsync(1, &copy, 0, stream) || cuStreamSynchronize(stream));
  OK(memcmp(corner, (unsigned[]){5, 6, 2, 3}, sizeof corner));
}

static int said(CUmem_range_attribute attribute, CUdeviceptr start, size_t bytes) {
  int value;
  OK(cuMemRangeGetAttribute(&value, sizeof value, attribute, start, bytes));
  return value;
}

static void advice(void) {
  enum { PAGE = 4096 };
  CUdeviceptr memory;
  CUmemLocation device = {CU_MEM_LOCATION_TYPE_DEVICE}, host = {CU_MEM_LOCATION_TYPE_HOST};
  start();
  OK(cuMemAllocManaged(&memory, 3 * PAGE, CU_MEM_ATTACH_GLOBAL));
  OK(cuMemAdvise(memory, 3 * PAGE, CU_MEM_ADVISE_SET_READ_MOSTLY, device));
  OK(cuMemAdvise(memory + PAGE + 5, 1, CU_MEM_ADVISE_UNSET_READ_MOSTLY, device));
  WANT(said(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, memory + 2 * PAGE, PAGE), 1);
  WANT(said(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, memory, PAGE + 1), 0);
  OK(cuMemPrefetchAsync(memory, PAGE, host, 0, NULL));
  WANT(said(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, memory, PAGE), CU_DEVICE_CPU);
  WANT(said(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, memory, 2 * PAGE), CU_DEVICE_INVALID);
  OK(cuMemAdvise(memory, PAGE, CU_MEM_ADVISE_SET_ACCESSED_BY, device));
  WANT(said(CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, memory, PAGE), 0);
  FAILS(cuMemAdvise(zeroed(4), 4, CU_MEM_ADVISE_SET_READ_MOSTLY, device), INVALID_VALUE);
}

static void stream_attributes(void) {
  CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_YIELD};
  start();
  CUstream first = new_stream(0), second = new_stream(0);
  OK(cuStreamSetAttribute(first, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  OK(cuStreamGetAttribute(second, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  WANT(value.syncPolicy, CU_SYNC_POLICY_AUTO);
  OK(cuStreamCopyAttributes(second, first));
  OK(cuStreamGetAttribute(second, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  WANT(value.syncPolicy, CU_SYNC_POLICY_YIELD);
  FAILS(cuStreamGetAttribute(first, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value), INVALID_VALUE);
}

static void context_events(void) {
  CUevent event;
  CUcontext first = start();
  CUstream busy = new_stream(CU_STREAM_NON_BLOCKING);
  OK(cuEventCreate(&event, 0));
  CUcontext second = start();
  CUdeviceptr word = zeroed(4);
  block(busy);
  OK(cuCtxRecordEvent(first, event) || cuCtxWaitEvent(second, event));
  CUstream later = new_stream(CU_STREAM_NON_BLOCKING);
  OK(cuMemsetD32Async(word, 1, 1, later));
  FAILS(cuEventQuery(event), NOT_READY);
  FAILS(cuStreamQuery(later), NOT_READY);
  OK(sem_post(&gate) || cuStreamSynchronize(later));
  OK(cuStreamQuery(busy));
}

MAIN(PART(staged_launch), PART(batches), PART(advice), PART(stream_attributes), PART(context_events))
