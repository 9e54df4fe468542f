/* Graphs that are built by hand. */
#include "affine.h"
#include "gate.h"

static CUcontext context;
static CUfunction affine;
static CUdeviceptr word;

static CUgraph new_graph(void) {
  CUgraph graph;
  if (!context) context = start(), affine = load_affine(), word = zeroed(4);
  OK(cuGraphCreate(&graph, 0));
  return graph;
}

/* The arguments last until the next call. */
static CUDA_KERNEL_NODE_PARAMS *step(CUdeviceptr v, unsigned scale, unsigned offset) {
  static CUdeviceptr address;
  static unsigned numbers[2];
  static void *arguments[] = {&address, numbers, numbers + 1};
  static CUDA_KERNEL_NODE_PARAMS launch;
  address = v, numbers[0] = scale, numbers[1] = offset;
  launch = (CUDA_KERNEL_NODE_PARAMS){affine, 1, 1, 1, 1, 1, 1, 0, arguments};
  return &launch;
}

static CUgraphNode add_step(CUgraph graph, CUgraphNode after, unsigned scale, unsigned offset) {
  CUgraphNode node;
  OK(cuGraphAddKernelNode(&node, graph, &after, after != NULL, step(word, scale, offset)));
  return node;
}

static CUgraphExec instance(CUgraph graph) {
  CUgraphExec executable;
  OK(cuGraphInstantiate(&executable, graph, 0));
  return executable;
}

/* What the word is after one launch, if it was 1. */
static unsigned result(CUgraphExec executable) {
  OK(cuMemsetD32(word, 1, 1));
  OK(cuGraphLaunch(executable, NULL));
  return word_at(word);
}

static void edges(void) {
  CUgraph graph = new_graph(), other = new_graph(), clone;
  CUgraphNode last = add_step(graph, NULL, 1, 5), first = add_step(graph, NULL, 3, 0), found[3], to;
  CUgraphNode foreign = add_step(other, NULL, 1, 1), twice[] = {first, first};
  CUgraphExec executable;
  size_t count = 3;
  OK(cuGraphAddDependencies(graph, &first, &last, NULL, 1));
  WANT(result(instance(graph)), 8);
  FAILS(cuGraphAddDependencies(graph, &first, &last, NULL, 1), INVALID_VALUE);
  FAILS(cuGraphAddDependencies(graph, &foreign, &last, NULL, 1), INVALID_VALUE);
  FAILS(cuGraphAddEmptyNode(&to, graph, twice, 2), INVALID_VALUE);
  OK(cuGraphGetRootNodes(graph, found, &count));
  TRUE(count == 1 && found[0] == first && !found[1] && !found[2]);
  OK(cuGraphGetEdges(graph, found, &to, NULL, &count));
  TRUE(count == 1 && found[0] == first && to == last);
  OK(cuGraphNodeGetDependentNodes(first, found, NULL, &count));
  TRUE(count == 1 && found[0] == last);
  OK(cuGraphNodeGetDependencies(first, NULL, NULL, &count));
  WANT(count, 0);

  OK(cuGraphClone(&clone, graph));
  OK(cuGraphAddDependencies(graph, &last, &first, NULL, 1));
  CUDA_GRAPH_INSTANTIATE_PARAMS request = {0};
  FAILS(cuGraphInstantiateWithParams(&executable, graph, &request), INVALID_VALUE);
  WANT(request.result_out, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE);
  OK(cuGraphRemoveDependencies(graph, &first, &last, NULL, 1));
  WANT(result(instance(graph)), 18);
  WANT(result(instance(clone)), 8);
  OK(cuGraphNodeFindInClone(found, first, clone));
  OK(cuGraphDestroyNode(found[0]));
  WANT(result(instance(clone)), 6);

  CUgraphEdgeData early = {CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, 1}, data;
  OK(cuGraphAddDependencies(other, &foreign, (found[0] = add_step(other, NULL, 2, 0), found), &early, 1));
  count = 1;
  FAILS(cuGraphGetEdges(other, found, &to, NULL, &count), LOSSY_QUERY);
  OK(cuGraphGetEdges(other, found, &to, &data, &count));
  OK(memcmp(&data, &early, sizeof data));

  executable = instance(graph);
  OK(cuGraphDestroy(graph));
  WANT(result(executable), 18);
  FAILS(cuGraphDestroy(graph), INVALID_VALUE);
  FAILS(cuGraphDestroyNode(first), INVALID_VALUE);
  OK(cuGraphExecDestroy(executable));
  FAILS(cuGraphLaunch(executable, NULL), INVALID_VALUE);
}

static unsigned pageable;
static void set_pageable(void *value) { pageable = (size_t)value; }

/* A copy from pageable memory reads what an earlier node has written there. */
static void kinds(void) {
  CUgraph graph = new_graph(), inner = new_graph(), embedded;
  CUgraphNode nodes[5];
  CUevent done;
  CUdeviceptr other = zeroed(4);
  OK(cuEventCreate(&done, 0));
  CUDA_HOST_NODE_PARAMS call = {set_pageable, (void *)20};
  CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = &pageable,
                        .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = word,
                        .WidthInBytes = 4, .Height = 1, .Depth = 1}, copy_back;
  CUgraphNodeParams fill = {CU_GRAPH_NODE_TYPE_MEMSET, .memset = {other, 0, 0x102, 2, 2, 1, context}}, back;
  add_step(inner, NULL, 2, 1);
  OK(cuGraphAddHostNode(nodes, graph, NULL, 0, &call));
  OK(cuGraphAddMemcpyNode(nodes + 1, graph, nodes, 1, &copy, context));
  OK(cuGraphAddChildGraphNode(nodes + 2, graph, nodes + 1, 1, inner));
  OK(cuGraphAddNode(nodes + 3, graph, nodes + 2, NULL, 1, &fill));
  OK(cuGraphAddEventRecordNode(nodes + 4, graph, nodes + 3, 1, done));
  OK(cuGraphDestroy(inner) || cuCtxSynchronize());
  OK(cuGraphLaunch(instance(graph), new_stream(CU_STREAM_NON_BLOCKING)));
  OK(cuEventSynchronize(done));
  WANT(word_at(word), 41);
  WANT(word_at(other), 0x01020102);

  OK(cuGraphMemcpyNodeGetParams(nodes[1], &copy_back));
  TRUE(copy_back.srcHost == &pageable && copy_back.dstDevice == word && copy_back.WidthInBytes == 4);
  OK(cuGraphNodeGetParams(nodes[3], &back));
  TRUE(back.type == fill.type && back.memset.value == 0x102 && back.memset.ctx == context);
  FAILS(cuGraphHostNodeGetParams(nodes[1], &call), INVALID_VALUE);
  FAILS(cuGraphHostNodeSetParams(nodes[1], &call), INVALID_VALUE);
  copy.WidthInBytes = 5;
  FAILS(cuGraphMemcpyNodeSetParams(nodes[1], &copy), INVALID_VALUE);

  size_t count = 1;
  CUDA_KERNEL_NODE_PARAMS launch;
  OK(cuGraphChildGraphNodeGetGraph(nodes[2], &embedded));
  FAILS(cuGraphDestroy(embedded), INVALID_VALUE);
  OK(cuGraphGetNodes(embedded, nodes, &count));
  OK(cuGraphKernelNodeGetParams(nodes[0], &launch));
  TRUE(launch.func == affine && *(unsigned *)launch.kernelParams[1] == 2);
  OK(cuGraphKernelNodeSetParams(nodes[0], step(word, 3, 0)));
  WANT(result(instance(graph)), 60);
  launch = *step(word, 1, 1), launch.blockDimX = 2000;
  FAILS(cuGraphKernelNodeSetParams(nodes[0], &launch), INVALID_VALUE);
}

static void updates(void) {
  CUgraph graph = new_graph(), same = new_graph(), apart = new_graph(), longer, different = new_graph();
  CUgraphNode first = add_step(graph, NULL, 2, 0), second = add_step(graph, first, 1, 1), node;
  CUgraphExecUpdateResultInfo info;
  CUgraphExec executable = instance(graph);
  unsigned enabled;
  OK(cuGraphExecKernelNodeSetParams(executable, first, step(word, 10, 0)));
  WANT(result(executable), 11);
  WANT(result(instance(graph)), 3);
  OK(cuGraphNodeSetEnabled(executable, second, 0));
  WANT(result(executable), 10);

  add_step(same, add_step(same, NULL, 7, 0), 1, 100);
  OK(cuGraphExecUpdate(executable, same, &info));
  OK(cuGraphNodeGetEnabled(executable, second, &enabled));
  WANT(enabled, 0);
  OK(cuGraphNodeSetEnabled(executable, second, 1));
  WANT(result(executable), 107);

  OK(cuGraphClone(&longer, graph));
  add_step(longer, NULL, 1, 1);
  FAILS(cuGraphExecUpdate(executable, longer, &info), GRAPH_EXEC_UPDATE_FAILURE);
  TRUE(info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED && !info.errorNode);
  add_step(apart, NULL, 1, 1), node = add_step(apart, NULL, 1, 1);
  FAILS(cuGraphExecUpdate(executable, apart, &info), GRAPH_EXEC_UPDATE_FAILURE);
  TRUE(info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED && info.errorNode == node);
  FAILS(cuGraphExecKernelNodeSetParams(executable, node, step(word, 1, 0)), INVALID_VALUE);
  first = add_step(different, NULL, 9, 9);
  OK(cuGraphAddEmptyNode(&node, different, &first, 1));
  FAILS(cuGraphExecUpdate(executable, different, &info), GRAPH_EXEC_UPDATE_FAILURE);
  TRUE(info.result == CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED && info.errorNode == node);
  WANT(result(executable), 107);
}

/* A launch goes behind the last launch of the same instance, in whatever stream. */
static void launches_take_turns(void) {
  CUgraph graph = new_graph();
  CUstream first = new_stream(CU_STREAM_NON_BLOCKING), second = new_stream(CU_STREAM_NON_BLOCKING);
  CUgraphNode node = add_step(graph, NULL, 1, 5);
  CUgraphExec executable = instance(graph);
  OK(cuCtxSynchronize());
  OK(cuGraphLaunch(executable, first));
  OK(cuGraphExecKernelNodeSetParams(executable, node, step(word, 3, 0)));
  OK(cuGraphLaunch(executable, second));
  OK(cuStreamSynchronize(second));
  WANT(word_at(word), 15);
}

static void memory(void) {
  CUgraph graph = new_graph(), freeing = new_graph(), clone;
  CUgraphNode allocation, fill, node;
  CUgraphExec executable, again;
  cuuint64_t used;
  CUDA_MEM_ALLOC_NODE_PARAMS request = {
      {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE}}, .bytesize = 64};
  OK(cuGraphAddMemAllocNode(&allocation, graph, NULL, 0, &request));
  CUDA_MEMSET_NODE_PARAMS sevens = {request.dptr, 0, 7, 4, 16, 1};
  OK(cuGraphAddMemsetNode(&fill, graph, &allocation, 1, &sevens, context));
  FAILS(cuGraphClone(&clone, graph), NOT_SUPPORTED);
  FAILS(cuGraphAddMemFreeNode(&node, graph, NULL, 0, word), INVALID_VALUE);
  OK(cuGraphAddMemFreeNode(&node, freeing, NULL, 0, request.dptr));
  FAILS(cuGraphAddMemFreeNode(&node, graph, &fill, 1, request.dptr), INVALID_VALUE);

  executable = instance(graph);
  FAILS(cuGraphInstantiate(&again, graph, 0), NOT_SUPPORTED);
  FAILS(cuMemFree(request.dptr), INVALID_VALUE);
  OK(cuGraphLaunch(executable, NULL));
  WANT(word_at(request.dptr + 60), 7);
  FAILS(cuGraphLaunch(executable, NULL), INVALID_VALUE);
  again = instance(freeing);
  OK(cuGraphLaunch(again, NULL));
  OK(cuGraphLaunch(executable, NULL));
  OK(cuGraphExecDestroy(executable) || cuGraphExecDestroy(again) || cuGraphDestroy(freeing));

  OK(cuGraphInstantiate(&executable, graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
  OK(cuGraphLaunch(executable, NULL));
  OK(cuGraphExecDestroy(executable) || cuGraphDestroy(graph));
  WANT(word_at(request.dptr), 7);
  OK(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &used));
  TRUE(used >= 64);
  OK(cuMemFreeAsync(request.dptr, NULL));
  OK(cuDeviceGraphMemTrim(0));
  OK(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &used));
  WANT(used, 0);
}

static void count_up(void *count) { ++*(int *)count; }

static void user_objects(void) {
  CUgraph graph = new_graph();
  CUstream stream = new_stream(0);
  CUuserObject object;
  int ended = 0;
  OK(cuUserObjectCreate(&object, &ended, count_up, 2, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  OK(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  FAILS(cuUserObjectRelease(object, 2), INVALID_VALUE);
  OK(cuUserObjectRelease(object, 1));
  CUgraphExec executable = instance(graph);
  OK(cuGraphReleaseUserObject(graph, object, 1));
  FAILS(cuGraphReleaseUserObject(graph, object, 1), INVALID_VALUE);
  block(stream);
  OK(cuGraphLaunch(executable, stream));
  OK(cuGraphExecDestroy(executable));
  WANT(ended, 0);
  OK(sem_post(&gate));
  OK(cuStreamSynchronize(stream));
  WANT(ended, 1);
  FAILS(cuUserObjectRetain(object, 1), INVALID_VALUE);
}

static void stale_contents(void) {
  CUgraph graph = new_graph();
  CUmodule module;
  add_step(graph, NULL, 1, 1);
  CUgraphExec executable = instance(graph);
  OK(cuGraphDebugDotPrint(graph, "/dev/stderr", 0));
  OK(cuFuncGetModule(&module, affine));
  OK(cuModuleUnload(module));
  FAILS(cuGraphLaunch(executable, NULL), INVALID_VALUE);
}

MAIN(PART(edges), PART(kinds), PART(updates), PART(launches_take_turns), PART(memory),
     PART(user_objects), PART(stale_contents))
