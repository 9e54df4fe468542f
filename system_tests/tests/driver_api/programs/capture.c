/* Stream capture, and what breaks it. */
#include <pthread.h>

#include "affine.h"

static CUstream origin, side;
static CUevent event;
static CUfunction affine;
static CUdeviceptr word;

static void begin(CUstreamCaptureMode mode) {
  if (!origin) {
    start();
    origin = new_stream(0), side = new_stream(0), affine = load_affine(), word = zeroed(8);
    OK(cuEventCreate(&event, 0));
  }
  OK(cuStreamBeginCapture(origin, mode));
}

static CUstreamCaptureStatus status(CUstream stream) {
  CUstreamCaptureStatus found;
  OK(cuStreamIsCapturing(stream, &found));
  return found;
}

static void follow(CUstream stream, CUstream other) {
  OK(cuEventRecord(event, other));
  OK(cuStreamWaitEvent(stream, event, 0));
}

static void has_failed(void) {
  CUgraph graph = (CUgraph)1;
  WANT(status(origin), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  FAILS(apply(affine, word, 1, 1, origin), STREAM_CAPTURE_INVALIDATED);
  FAILS(cuStreamEndCapture(origin, &graph), STREAM_CAPTURE_INVALIDATED);
  TRUE(!graph && status(origin) == CU_STREAM_CAPTURE_STATUS_NONE);
}

static void run(CUgraph graph, int times) {
  CUgraphExec executable;
  OK(cuGraphInstantiate(&executable, graph, 0));
  while (times--) OK(cuGraphLaunch(executable, origin));
  OK(cuGraphExecDestroy(executable));
}

static void fork_and_join(void) {
  CUgraph graph, filling;
  CUstreamCaptureStatus state;
  const CUgraphNode *frontier;
  size_t count;
  begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
  OK(apply(affine, word, 2, 1, origin));
  follow(side, origin);
  OK(cuMemcpyDtoDAsync(word + 4, word, 4, side));
  OK(cuMemsetD8Async(word + 3, 0, 1, origin));
  follow(origin, side);
  OK(cuStreamGetCaptureInfo(origin, &state, NULL, &filling, &frontier, NULL, &count));
  WANT(count, 2);
  FAILS(cuGraphDestroy(filling), ILLEGAL_STATE);
  OK(apply(affine, word + 4, 10, 0, origin));
  OK(cuStreamEndCapture(origin, &graph));
  TRUE(graph == filling && status(side) == CU_STREAM_CAPTURE_STATUS_NONE);
  OK(cuGraphGetEdges(graph, NULL, NULL, NULL, &count));
  WANT(count, 4);
  WANT(word_at(word), 0);
  run(graph, 3);
  WANT(word_at(word + 4), 70);
  FAILS(cuStreamEndCapture(origin, &graph), ILLEGAL_STATE);
}

static void into_a_graph(void) {
  CUgraph graph, same;
  CUgraphNode first;
  CUdeviceptr scratch;
  size_t count = 1;
  begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
  OK(apply(affine, word, 1, 3, origin));
  OK(cuStreamEndCapture(origin, &graph));
  OK(cuGraphGetNodes(graph, &first, &count));

  OK(cuStreamBeginCaptureToGraph(CU_STREAM_PER_THREAD, graph, NULL, NULL, 0, 0));
  OK(cuStreamUpdateCaptureDependencies(CU_STREAM_PER_THREAD, &first, NULL, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  OK(cuMemAllocAsync(&scratch, 4, CU_STREAM_PER_THREAD));
  OK(cuMemcpyDtoDAsync(scratch, word, 4, CU_STREAM_PER_THREAD));
  OK(apply(affine, scratch, 2, 0, CU_STREAM_PER_THREAD));
  OK(cuMemcpyDtoDAsync(word, scratch, 4, CU_STREAM_PER_THREAD));
  OK(cuMemFreeAsync(scratch, CU_STREAM_PER_THREAD));
  OK(cuEventRecordWithFlags(event, CU_STREAM_PER_THREAD, CU_EVENT_RECORD_EXTERNAL));
  OK(cuStreamEndCapture(CU_STREAM_PER_THREAD, &same));
  WANT(same, graph);
  OK(cuGraphGetRootNodes(graph, NULL, &count));
  WANT(count, 1);
  run(graph, 2);
  OK(cuEventSynchronize(event));
  WANT(word_at(word), 18);
}

static void violations(void) {
  CUgraph graph;
  CUstreamCaptureStatus state;
  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  FAILS(cuStreamBeginCapture(origin, 0), ILLEGAL_STATE);
  FAILS(cuStreamBeginCapture(CU_STREAM_LEGACY, 0), STREAM_CAPTURE_UNSUPPORTED);
  FAILS(cuStreamIsCapturing(NULL, &state), STREAM_CAPTURE_IMPLICIT);
  WANT(status(origin), CU_STREAM_CAPTURE_STATUS_ACTIVE);
  FAILS(cuStreamSynchronize(origin), STREAM_CAPTURE_UNSUPPORTED);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  FAILS(cuCtxSynchronize(), STREAM_CAPTURE_UNSUPPORTED);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  FAILS(cuMemsetD8(word, 0, 1), STREAM_CAPTURE_IMPLICIT);
  has_failed();

  OK(cuEventRecord(event, side));
  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  FAILS(cuStreamWaitEvent(origin, event, 0), STREAM_CAPTURE_ISOLATION);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  OK(cuEventRecord(event, origin));
  FAILS(cuEventQuery(event), CAPTURED_EVENT);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  OK(cuStreamBeginCapture(side, CU_STREAM_CAPTURE_MODE_RELAXED));
  OK(cuEventRecord(event, side));
  FAILS(cuStreamWaitEvent(origin, event, 0), STREAM_CAPTURE_MERGE);
  FAILS(cuStreamEndCapture(side, &graph), STREAM_CAPTURE_INVALIDATED);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  follow(side, origin);
  FAILS(cuStreamEndCapture(side, &graph), STREAM_CAPTURE_UNMATCHED);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  follow(side, origin);
  OK(apply(affine, word, 1, 1, side));
  FAILS(cuStreamEndCapture(origin, &graph), STREAM_CAPTURE_UNJOINED);
  WANT(word_at(word), 0);
}

static CUcontext shared_context;
static CUresult allocated, ended;

static void *interfere(void *unused) {
  CUdeviceptr memory;
  CUgraph graph;
  OK(cuCtxSetCurrent(shared_context));
  allocated = cuMemAlloc(&memory, 4);
  ended = cuStreamEndCapture(origin, &graph);
  return NULL;
}

static void from_another_thread(void) {
  pthread_t thread;
  OK(cuCtxGetCurrent(&shared_context));
  OK(pthread_create(&thread, NULL, interfere, NULL) || pthread_join(thread, NULL));
}

static void modes(void) {
  CUdeviceptr memory;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
  from_another_thread();
  FAILS(allocated, STREAM_CAPTURE_UNSUPPORTED);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  from_another_thread();
  OK(allocated);
  FAILS(ended, STREAM_CAPTURE_WRONG_THREAD);
  OK(cuThreadExchangeStreamCaptureMode(&mode));
  WANT(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
  OK(cuMemAlloc(&memory, 4));
  OK(cuThreadExchangeStreamCaptureMode(&mode));
  FAILS(cuMemFree(memory), STREAM_CAPTURE_UNSUPPORTED);
  has_failed();

  begin(CU_STREAM_CAPTURE_MODE_RELAXED);
  from_another_thread();
  OK(allocated || ended);
}

MAIN(PART(fork_and_join), PART(into_a_graph), PART(violations), PART(modes))
