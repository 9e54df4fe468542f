/* Streams and events. */
#include "gate.h"

static void note_status(CUstream stream, CUresult status, void *place) { *(int *)place = status; }

static void ordering(void) {
  CUstream first, second;
  CUevent begun, handover;
  unsigned *result;
  int status = -1;
  float milliseconds;
  start();
  CUdeviceptr word = zeroed(4);
  OK(cuMemAllocHost((void **)&result, 4));
  OK(cuCtxSynchronize());
  OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
  OK(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
  OK(cuEventCreate(&begun, 0));
  OK(cuEventCreate(&handover, 0));
  FAILS(cuEventElapsedTime(&milliseconds, begun, handover), INVALID_HANDLE);

  OK(cuEventRecord(begun, first));
  block(first);
  OK(cuMemsetD32Async(word, 42, 1, first));
  OK(cuEventRecord(handover, first));
  OK(cuStreamWaitEvent(second, handover, 0));
  OK(cuMemcpyDtoHAsync(result, word, 4, second));
  OK(cuStreamAddCallback(second, note_status, &status, 0));
  FAILS(cuStreamQuery(second), NOT_READY);
  FAILS(cuEventQuery(handover), NOT_READY);
  FAILS(cuEventElapsedTime(&milliseconds, begun, handover), NOT_READY);
  WANT(word_at(word), 0);

  OK(sem_post(&gate));
  OK(cuStreamSynchronize(second));
  WANT(*result, 42);
  WANT(status, CUDA_SUCCESS);
  OK(cuEventElapsedTime(&milliseconds, begun, handover));
  TRUE(milliseconds >= 0);
}

/* The legacy stream waits for a blocking stream, and the per-thread one does not. */
static void default_streams(void) {
  CUresult (*fill_per_thread)(CUdeviceptr, unsigned, size_t);
  CUstream blocking;
  CUdeviceptr word;
  start();
  OK(cuMemAllocManaged(&word, 4, CU_MEM_ATTACH_GLOBAL));
  OK(cuGetProcAddress("cuMemsetD32", (void **)&fill_per_thread, CUDA_VERSION,
                      CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
  OK(cuStreamCreate(&blocking, 0));
  block(blocking);
  OK(fill_per_thread(word, 1, 1));
  WANT(*(unsigned *)word, 1);

  OK(cuMemsetD32Async(word, 2, 1, NULL));
  FAILS(cuStreamQuery(CU_STREAM_LEGACY), NOT_READY);
  OK(sem_post(&gate));
  OK(cuStreamSynchronize(NULL));
  WANT(*(unsigned *)word, 2);
}

static void handles(void) {
  CUcontext context = start(), owner;
  CUstream stream;
  CUevent event;
  int least, greatest, priority;
  FAILS(cuStreamCreate(&stream, 2), INVALID_VALUE);
  FAILS(cuEventCreate(&event, 8), INVALID_VALUE);
  OK(cuCtxGetStreamPriorityRange(&least, &greatest));
  OK(cuStreamCreateWithPriority(&stream, 0, -100));
  OK(cuStreamGetPriority(stream, &priority));
  WANT(priority, greatest);

  start();
  OK(cuStreamGetCtx(stream, &owner));
  WANT(owner, context);
  OK(cuEventCreate(&event, 0));
  FAILS(cuEventRecord(event, stream), INVALID_HANDLE);
  FAILS(cuStreamSynchronize((CUstream)event), INVALID_HANDLE);
  FAILS(cuStreamDestroy(NULL), INVALID_HANDLE);
  OK(cuStreamDestroy(stream));
  FAILS(cuStreamDestroy(stream), INVALID_HANDLE);
  OK(cuEventDestroy(event));
  FAILS(cuEventSynchronize(event), INVALID_HANDLE);
}

MAIN(PART(ordering), PART(default_streams), PART(handles))
