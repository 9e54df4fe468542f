/* Two devices. */
#include "affine.h"

static CUcontext contexts[2];
static CUfunction affine[2];
static CUdeviceptr words[2];

/* Leaves device 0 current. */
static void start_both(void) {
  int count;
  OK(cuInit(0) || cuDeviceGetCount(&count));
  WANT(count, 2);
  for (int i = 1; i >= 0; i--) {
    OK(cuDevicePrimaryCtxRetain(contexts + i, i) || cuCtxSetCurrent(contexts[i]));
    affine[i] = load_affine(), words[i] = zeroed(4);
    OK(apply(affine[i], words[i], 1, 10 + i, NULL));
  }
}

static void copies(void) {
  CUuuid uuids[2];
  CUevent event;
  int ordinal;
  start_both();
  OK(cuDeviceGetUuid(uuids, 0) || cuDeviceGetUuid(uuids + 1, 1));
  TRUE(memcmp(uuids, uuids + 1, sizeof *uuids));
  OK(cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, words[1]));
  WANT(ordinal, 1);
  FAILS(apply(affine[1], words[0], 1, 1, NULL), INVALID_HANDLE);
  OK(cuMemcpyPeer(words[0], contexts[0], words[1], contexts[1], 4));
  WANT(word_at(words[0]), 11);

  OK(cuEventCreate(&event, 0) || apply(affine[0], words[0], 2, 0, NULL) || cuEventRecord(event, NULL));
  OK(cuCtxSetCurrent(contexts[1]));
  CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
  OK(cuStreamWaitEvent(stream, event, 0));
  OK(cuMemcpyPeerAsync(words[1], contexts[1], words[0], contexts[0], 4, stream));
  OK(cuStreamSynchronize(stream));
  WANT(word_at(words[1]), 22);
}

static void access_by_kernels(void) {
  int can;
  start_both();
  OK(cuDeviceCanAccessPeer(&can, 0, 1));
  WANT(can, 1);
  FAILS(cuCtxEnablePeerAccess(contexts[0], 0), PEER_ACCESS_UNSUPPORTED);
  FAILS(cuCtxDisablePeerAccess(contexts[1]), PEER_ACCESS_NOT_ENABLED);
  OK(cuCtxEnablePeerAccess(contexts[1], 0));
  FAILS(cuCtxEnablePeerAccess(contexts[1], 0), PEER_ACCESS_ALREADY_ENABLED);
  WANT(word_at(words[1]), 11);
  OK(apply(affine[0], words[1], 3, 0, NULL));
  WANT(word_at(words[1]), 33);
  OK(cuCtxDisablePeerAccess(contexts[1]));
  OK(apply(affine[0], words[1], 3, 0, NULL));
  FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
}

static void one_graph(void) {
  CUgraph graph;
  CUgraphExec executable;
  CUevent events[2];
  CUstream streams[2];
  start_both();
  for (int i = 1; i >= 0; i--) {
    OK(cuCtxSetCurrent(contexts[i]) || cuCtxSynchronize() || cuEventCreate(events + i, 0));
    streams[i] = new_stream(0);
  }
  OK(cuStreamBeginCapture(streams[0], 0));
  OK(cuMemcpyPeerAsync(words[1], contexts[1], words[0], contexts[0], 4, streams[0]));
  OK(cuEventRecord(events[0], streams[0]) || cuStreamWaitEvent(streams[1], events[0], 0));
  OK(apply(affine[1], words[1], 5, 0, streams[1]));
  OK(cuEventRecord(events[1], streams[1]) || cuStreamWaitEvent(streams[0], events[1], 0));
  OK(cuMemcpyPeerAsync(words[0], contexts[0], words[1], contexts[1], 4, streams[0]));
  OK(cuStreamEndCapture(streams[0], &graph) || cuGraphInstantiate(&executable, graph, 0));
  OK(cuGraphLaunch(executable, streams[0]) || cuGraphLaunch(executable, streams[0]));
  WANT(word_at(words[0]), 250);
}

MAIN(PART(copies), PART(access_by_kernels), PART(one_graph))
