// Graphs, pools and a second device, as the CUDA runtime drives them.
#include <initializer_list>

#include "check.h"

__global__ void affine(int *v, int scale, int offset) { *v = *v * scale + offset; }
__global__ void negate(int *v, int, int) { *v = -*v; }

static int at(const int *address) {
  int value;
  OK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault));
  return value;
}

static void node_parameters() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t nodes[6];
  size_t count = 6;
  int *result, *scratch;
  OK(cudaStreamCreate(&stream) || cudaMalloc(&result, 4));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, 4, stream) || cudaMemsetAsync(scratch, 0, 4, stream));
  affine<<<1, 1, 0, stream>>>(scratch, 1, 5);
  OK(cudaMemcpyAsync(result, scratch, 4, cudaMemcpyDeviceToDevice, stream));
  OK(cudaFreeAsync(scratch, stream) || cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphGetNodes(graph, nodes, &count));
  WANT(count, 5);

  cudaKernelNodeParams launch;
  cudaMemcpy3DParms copy;
  cudaMemsetParams fill;
  cudaMemAllocNodeParams allocation;
  OK(cudaGraphMemAllocNodeGetParams(nodes[0], &allocation) || cudaGraphMemsetNodeGetParams(nodes[1], &fill));
  OK(cudaGraphKernelNodeGetParams(nodes[2], &launch) || cudaGraphMemcpyNodeGetParams(nodes[3], &copy));
  TRUE(allocation.dptr == scratch && fill.dst == scratch && copy.dstPtr.ptr == result);
  TRUE(launch.func == (void *)affine && *(int *)launch.kernelParams[2] == 5);
  OK(cudaGraphMemcpyNodeSetParams(nodes[3], &copy));
  fill.value = 1;
  OK(cudaGraphMemsetNodeSetParams(nodes[1], &fill));
  OK(cudaGraphInstantiate(&executable, graph, NULL, NULL, 0) || cudaGraphLaunch(executable, stream));
  WANT(at(result), 0x01010106);
  launch.func = (void *)negate;
  OK(cudaGraphExecKernelNodeSetParams(executable, nodes[2], &launch) || cudaGraphLaunch(executable, stream));
  WANT(at(result), -0x01010101);

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  WANT(cudaMalloc(&scratch, 4), cudaErrorStreamCaptureUnsupported);
  WANT(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}

static void completion_event() {
  int *word;
  cudaLaunchAttribute attribute = {cudaLaunchAttributeLaunchCompletionEvent};
  cudaEvent_t &event = attribute.val.launchCompletionEvent.event;
  OK(cudaMallocHost(&word, 4) || cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  cudaLaunchConfig_t configuration = {1, 1, 0, NULL, &attribute, 1};
  *word = 2;
  OK(cudaLaunchKernelEx(&configuration, affine, word, 3, 1) || cudaEventSynchronize(event));
  WANT(*word, 7);
}

static void two_devices() {
  int *words[2];
  cudaMemPool_t pool;
  for (int device : {0, 1}) {
    OK(cudaSetDevice(device) || cudaMallocAsync(words + device, 4, 0) || cudaMemset(words[device], 0, 4));
    affine<<<1, 1>>>(words[device], 1, 10 + device);
  }
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, words[1]));
  TRUE(attributes.type == cudaMemoryTypeDevice && attributes.device == 1);
  OK(cudaMemcpyPeer(words[1], 1, words[0], 0, 4));
  WANT(at(words[1]), 10);
  cudaMemAccessDesc grant = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
  OK(cudaDeviceGetDefaultMemPool(&pool, 0) || cudaMemPoolSetAccess(pool, &grant, 1));
  affine<<<1, 1>>>(words[0], 3, 0);
  WANT(at(words[0]), 30);
  OK(cudaDeviceEnablePeerAccess(0, 0));
  WANT(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
  OK(cudaSetDevice(0) || cudaDeviceReset() || cudaSetDevice(1));
  OK(cudaDeviceEnablePeerAccess(0, 0));
}

MAIN(PART(node_parameters), PART(completion_event), PART(two_devices))
