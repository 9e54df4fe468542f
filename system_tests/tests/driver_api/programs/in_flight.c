/* What is given up or changed while its work is still queued. A call that waited would never return. */
#include "affine.h"
#include "gate.h"

#define MIB ((size_t)1 << 20)

static CUmemoryPool new_pool(size_t limit) {
  CUmemoryPool pool;
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .maxSize = limit,
                               .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  OK(cuMemPoolCreate(&pool, &properties));
  return pool;
}

static CUgraphExec end_capture(CUstream stream) {
  CUgraph graph;
  CUgraphExec executable;
  OK(cuStreamEndCapture(stream, &graph) || cuGraphInstantiate(&executable, graph, 0));
  OK(cuGraphDestroy(graph));
  return executable;
}

/* Queues `*result = 7` by way of the memory at `scratch`. */
static void pass_through(CUdeviceptr scratch, CUdeviceptr result, CUstream stream) {
  OK(cuMemsetD32Async(scratch, 7, 1, stream) || cuMemcpyDtoDAsync(result, scratch, 4, stream));
}

static void nothing_waits(void) {
  start();
  CUdeviceptr results = zeroed(12), plain = zeroed(4), pooled, in_graph;
  CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
  CUmemoryPool pool = new_pool(64 * MIB);
  OK(cuStreamBeginCapture(stream, 0) || cuMemAllocAsync(&in_graph, 4, stream));
  pass_through(in_graph, results, stream);
  OK(cuMemFreeAsync(in_graph, stream));
  CUgraphExec executable = end_capture(stream);
  OK(cuCtxSynchronize());

  block(stream);
  OK(cuGraphLaunch(executable, stream) || cuGraphExecDestroy(executable));
  pass_through(plain, results + 4, stream);
  OK(cuMemFreeAsync(plain, stream));
  OK(cuMemAllocFromPoolAsync(&pooled, 48 * MIB, pool, stream) || cuMemFreeAsync(pooled, stream));
  OK(cuMemAllocFromPoolAsync(&pooled, 40 * MIB, pool, stream));
  pass_through(pooled, results + 8, stream);
  OK(cuMemFreeAsync(pooled, stream) || cuMemPoolTrimTo(pool, 0) || cuMemPoolDestroy(pool));
  OK(cuStreamDestroy(stream));
  OK(sem_post(&gate) || cuCtxSynchronize());
  for (int i = 0; i < 3; i++) WANT(word_at(results + 4 * i), 7);
}

static void a_contexts_event_holds_no_stream_back(void) {
  CUcontext context = start();
  CUevent event;
  CUstream busy = new_stream(CU_STREAM_NON_BLOCKING), other = new_stream(0);
  CUdeviceptr word = zeroed(4);
  block(busy);
  OK(cuEventCreate(&event, 0) || cuCtxRecordEvent(context, event));
  OK(cuMemsetD32Async(word, 1, 1, other) || cuStreamSynchronize(other));
  FAILS(cuEventQuery(event), NOT_READY);
  OK(sem_post(&gate) || cuEventSynchronize(event));
}

static void spare_memory_serves_any_request(void) {
  size_t free_bytes, total;
  cuuint64_t keep_all = -1, reserved;
  CUdeviceptr memory;
  start();
  CUmemoryPool first = new_pool(0), second = new_pool(0);
  OK(cuMemPoolSetAttribute(first, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all));
  for (size_t bytes = MIB; bytes > MIB - 50; bytes--)
    OK(cuMemAllocFromPoolAsync(&memory, bytes, first, NULL) || cuMemFreeAsync(memory, NULL));
  OK(cuMemPoolGetAttribute(first, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
  TRUE(reserved <= 5 * MIB);

  OK(cuMemGetInfo(&free_bytes, &total));
  size_t most = free_bytes / 10 * 6;
  OK(cuMemAllocFromPoolAsync(&memory, most, first, NULL) || cuMemFreeAsync(memory, NULL));
  OK(cuMemAllocFromPoolAsync(&memory, most, second, NULL) || cuMemPoolDestroy(second));
  OK(cuMemFreeAsync(memory, NULL) || cuMemAlloc(&memory, most));
}

static void a_graph_keeps_its_launch(void) {
  const CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  unsigned scale = 1, offset = 5;
  start();
  CUfunction affine = load_affine();
  CUstream stream = new_stream(0);
  CUdeviceptr word = zeroed(4);
  void *arguments[] = {&word, &scale, &offset};
  OK(cuFuncSetAttribute(affine, limit, 60000) || cuStreamBeginCapture(stream, 0));
  OK(cuLaunchKernel(affine, 1, 1, 1, 1, 1, 1, 60000, stream, arguments, NULL));
  CUgraphExec executable = end_capture(stream);
  OK(cuFuncSetAttribute(affine, limit, 50000) || cuGraphLaunch(executable, stream));
  WANT(word_at(word), 5);
}

static void a_trap_reaches_the_launching_context(void) {
  CUmodule module;
  CUfunction trap;
  start();
  CUstream stream = new_stream(0);
  OK(cuModuleLoadData(&module, PTX_HEADER ".entry k() { trap; }"));
  OK(cuModuleGetFunction(&trap, module, "k") || cuStreamBeginCapture(stream, 0));
  OK(cuLaunchKernel(trap, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
  CUgraphExec executable = end_capture(stream);
  start();
  stream = new_stream(0);
  OK(cuGraphLaunch(executable, stream));
  FAILS(cuStreamSynchronize(stream), LAUNCH_FAILED);
}

static void a_fill_needs_access_to_every_mapping(void) {
  CUdeviceptr range;
  CUmemGenericAllocationHandle handle;
  CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  start();
  OK(cuMemAddressReserve(&range, 4 * MIB, 0, 0, 0));
  for (int i = 0; i < 2; i++)
    OK(cuMemCreate(&handle, 2 * MIB, &properties, 0) || cuMemMap(range + i * 2 * MIB, 2 * MIB, 0, handle, 0));
  OK(cuMemSetAccess(range, 2 * MIB, &access, 1) || cuMemsetD8(range, 1, 2 * MIB));
  FAILS(cuMemsetD8(range, 1, 2 * MIB + 1), INVALID_VALUE);
}

MAIN(PART(nothing_waits), PART(a_contexts_event_holds_no_stream_back),
     PART(spare_memory_serves_any_request), PART(a_graph_keeps_its_launch),
     PART(a_trap_reaches_the_launching_context), PART(a_fill_needs_access_to_every_mapping))
