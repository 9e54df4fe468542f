/* Allocation in the order of a stream, and virtual memory management. */
#include "affine.h"
#include "gate.h"

static cuuint64_t figure(CUmemoryPool pool, CUmemPool_attribute attribute) {
  cuuint64_t value;
  OK(cuMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

/* A free does not wait, and another stream does not get memory that is still in use. */
static void reuse(void) {
  CUdeviceptr first, same, other;
  CUmemoryPool pool, owner;
  CUcontext context = start();
  CUstream busy = new_stream(CU_STREAM_NON_BLOCKING), idle = new_stream(CU_STREAM_NON_BLOCKING);
  OK(cuDeviceGetDefaultMemPool(&pool, 0));
  block(busy);
  OK(cuMemAllocAsync(&first, 256, busy));
  OK(cuMemsetD32Async(first, 1, 64, busy));
  OK(cuMemFreeAsync(first, busy));
  FAILS(cuMemFreeAsync(first, busy), INVALID_VALUE);
  OK(cuMemAllocAsync(&other, 256, idle));
  TRUE(other != first);
  OK(cuMemsetD32Async(other, 2, 64, idle));
  OK(cuStreamSynchronize(idle));
  OK(cuMemAllocAsync(&same, 256, busy));
  WANT(same, first);
  OK(cuMemFreeAsync(same, busy));
  OK(cuStreamSynchronize(idle));
  OK(sem_post(&gate));
  OK(cuStreamSynchronize(busy));
  WANT(figure(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 256);

  OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, other));
  WANT(owner, pool);
  OK(cuCtxDestroy(context));
  start();
  WANT(word_at(other), 2);
  OK(cuMemFree(other));
  WANT(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0);
}

static void own_pool(void) {
  CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE}, .maxSize = 3000};
  CUmemoryPool pool, current, standard;
  CUdeviceptr first, second;
  cuuint64_t everything = -1, zero = 0;
  start();
  OK(cuMemPoolCreate(&pool, &properties));
  OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &everything));
  OK(cuDeviceSetMemPool(0, pool));
  OK(cuMemAllocAsync(&first, 2000, NULL));
  FAILS(cuMemAllocFromPoolAsync(&second, 1500, pool, NULL), OUT_OF_MEMORY);
  OK(cuMemFreeAsync(first, NULL));
  OK(cuCtxSynchronize());
  WANT(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0);
  WANT(figure(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 2000);
  OK(cuMemAllocFromPoolAsync(&second, 1500, pool, NULL));
  WANT(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH), 2000);
  FAILS(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &everything), INVALID_VALUE);
  OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &zero));
  OK(cuMemAllocAsync(&first, 100, NULL) || cuMemFreeAsync(first, NULL));
  OK(cuMemPoolTrimTo(pool, 0));
  WANT(figure(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 1500);
  WANT(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH), 1600);

  OK(cuMemPoolDestroy(pool));
  FAILS(cuMemPoolTrimTo(pool, 0), INVALID_VALUE);
  OK(cuMemsetD32(second, 5, 1) || cuMemFreeAsync(second, NULL));
  OK(cuDeviceGetMemPool(&current, 0) || cuDeviceGetDefaultMemPool(&standard, 0));
  WANT(current, standard);
  FAILS(cuMemPoolDestroy(standard), INVALID_VALUE);
  properties.handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  FAILS(cuMemPoolCreate(&pool, &properties), NOT_SUPPORTED);
}

static const CUmemAllocationProp plain = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE}};
static CUmemAccessDesc grant = {{CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

/* Three granules, of which the first and the last show the same memory. */
static void mappings(void) {
  CUmemGenericAllocationHandle first, second, retained;
  CUdeviceptr base;
  size_t granule, before, after;
  unsigned long long access, pair = 0x200000001;
  start();
  CUfunction affine = load_affine();
  OK(cuMemGetInfo(&before, NULL));
  OK(cuMemGetAllocationGranularity(&granule, &plain, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  FAILS(cuMemCreate(&first, granule + 1, &plain, 0), INVALID_VALUE);
  OK(cuMemAddressReserve(&base, 3 * granule, 64 * granule, 0, 0));
  WANT(base % (64 * granule), 0);
  OK(cuMemCreate(&first, granule, &plain, 0) || cuMemCreate(&second, granule, &plain, 0));
  FAILS(cuMemMap(base + 3 * granule, granule, 0, first, 0), INVALID_VALUE);
  FAILS(cuMemMap(base, 2 * granule, 0, first, 0), INVALID_VALUE);
  for (int i = 0; i < 3; i++) OK(cuMemMap(base + i * granule, granule, 0, i == 1 ? second : first, 0));
  FAILS(cuMemMap(base, granule, 0, second, 0), INVALID_VALUE);
  OK(cuMemRelease(first) || cuMemRelease(second));
  FAILS(cuMemRelease(first), INVALID_VALUE);
  FAILS(cuMemsetD8(base, 0, 1), INVALID_VALUE);
  OK(cuMemSetAccess(base, 3 * granule, &grant, 1));
  OK(cuMemGetAccess(&access, &grant.location, base + granule));
  WANT(access, grant.flags);

  OK(cuMemcpyHtoD(base + granule - 4, &pair, 8));
  OK(apply(affine, base + 3 * granule - 4, 10, 0, NULL));
  OK(cuMemcpyDtoH(&pair, base + granule - 4, 8));
  WANT(pair, 0x20000000a);
  FAILS(cuMemsetD8(base + 1, 0, 3 * granule), INVALID_VALUE);
  OK(cuMemRetainAllocationHandle(&retained, (char *)base + granule + 5));
  WANT(retained, second);
  OK(cuMemRelease(retained));

  FAILS(cuMemFree(base), INVALID_VALUE);
  FAILS(cuMemAddressFree(base, 3 * granule), INVALID_VALUE);
  OK(cuMemUnmap(base, 3 * granule));
  FAILS(cuMemUnmap(base, granule), INVALID_VALUE);
  OK(cuMemAddressFree(base, 3 * granule));
  OK(cuMemGetInfo(&after, NULL));
  WANT(after, before);
}

static void read_only_mapping(void) {
  CUmemGenericAllocationHandle memory;
  CUdeviceptr base;
  size_t granule;
  start();
  OK(cuMemGetAllocationGranularity(&granule, &plain, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  OK(cuMemAddressReserve(&base, granule, 0, 0, 0) || cuMemCreate(&memory, granule, &plain, 0));
  grant.flags = CU_MEM_ACCESS_FLAGS_PROT_READ;
  OK(cuMemMap(base, granule, 0, memory, 0) || cuMemSetAccess(base, granule, &grant, 1));
  OK(apply(load_affine(), base, 1, 1, NULL));
  FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
}

MAIN(PART(reuse), PART(own_pool), PART(mappings), PART(read_only_mapping))
