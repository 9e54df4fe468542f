/* Allocations, copies, fills and pointer attributes. */
#include <stdint.h>

#include "driver.h"

static void allocations(void) {
  CUdeviceptr memory, base;
  size_t size, free_before, free_after, total, pitch;
  start();
  FAILS(cuMemAlloc(&memory, 0), INVALID_VALUE);
  FAILS(cuMemAlloc(NULL, 4), INVALID_VALUE);
  FAILS(cuMemAlloc(&memory, SIZE_MAX), OUT_OF_MEMORY);
  FAILS(cuMemAllocPitch(&memory, &pitch, 1ull << 40, 1ull << 40, 4), OUT_OF_MEMORY);
  FAILS(cuMemAllocPitch(&memory, &pitch, 4, 4, 3), INVALID_VALUE);

  OK(cuMemGetInfo(&free_before, &total));
  OK(cuMemAlloc(&memory, 1 << 20));
  OK(cuMemGetInfo(&free_after, &total));
  TRUE(free_after + (1 << 20) <= free_before && free_before <= total);
  WANT(memory % 256, 0);
  OK(cuMemGetAddressRange(&base, &size, memory + 1000));
  TRUE(base == memory && size == 1 << 20);
  FAILS(cuMemFree(memory + 4), INVALID_VALUE);
  FAILS(cuMemFreeHost((void *)memory), INVALID_VALUE);
  OK(cuMemFree(memory));
  FAILS(cuMemFree(memory), INVALID_VALUE);
  FAILS(cuMemGetAddressRange(&base, &size, memory), NOT_FOUND);
}

static void lines(void) {
  unsigned char host[16] = {1, 2, 3, 4}, back[16];
  start();
  CUdeviceptr a = zeroed(16), b = zeroed(16);
  OK(cuMemcpyHtoD(a, host, 4));
  OK(cuMemsetD8(a + 4, 5, 2));
  OK(cuMemsetD16(a + 6, 0x0706, 2));
  OK(cuMemsetD32(a + 12, 0x0b0a0908, 1));
  OK(cuMemcpyDtoD(b, a, 16));
  OK(cuMemcpy((CUdeviceptr)back, b, 16));
  OK(memcmp(back, "\1\2\3\4\5\5\6\7\6\7\0\0\10\11\12\13", 16));

  OK(cuMemcpyHtoD(a, NULL, 0));
  FAILS(cuMemcpyHtoD(a, NULL, 4), INVALID_VALUE);
  FAILS(cuMemcpyHtoD(a + 1, host, 16), INVALID_VALUE);
  FAILS(cuMemcpyDtoH(back, (CUdeviceptr)host, 4), INVALID_VALUE);
  FAILS(cuMemcpyDtoD(a, b, SIZE_MAX), INVALID_VALUE);
  FAILS(cuMemsetD32(a, 0, 5), INVALID_VALUE);
  FAILS(cuMemsetD32(a + 2, 0, 1), INVALID_VALUE);
  FAILS(cuMemsetD32(a, 0, (SIZE_MAX >> 2) + 2), INVALID_VALUE);
  WANT(word_at(a), 0x04030201);
}

static void rectangles(void) {
  enum { WIDTH = 10, HEIGHT = 6 };
  uint16_t host[HEIGHT][WIDTH], patch[2][3] = {{1, 2, 3}, {4, 5, 6}};
  CUdeviceptr image;
  size_t pitch;
  start();
  OK(cuMemAllocPitch(&image, &pitch, sizeof *host, HEIGHT, 4));
  OK(cuMemsetD2D8(image, pitch, 7, sizeof *host, HEIGHT));
  OK(cuMemsetD2D16(image, pitch, 9, 2, 3));
  CUDA_MEMCPY2D up = {.srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = patch,
                      .srcPitch = sizeof *patch, .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                      .dstDevice = image, .dstPitch = pitch, .dstXInBytes = 8, .dstY = 4,
                      .WidthInBytes = sizeof *patch, .Height = 2};
  CUDA_MEMCPY2D down = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = image,
                        .srcPitch = pitch, .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = host,
                        .dstPitch = sizeof *host, .WidthInBytes = sizeof *host, .Height = HEIGHT};
  OK(cuMemcpy2DAsync(&up, NULL));
  OK(cuMemcpy2D(&down));
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) {
      int in_patch = y >= 4 && x >= 4 && x < 7;
      WANT(host[y][x], in_patch ? patch[y - 4][x - 4] : y < 3 && x < 2 ? 9 : 0x0707);
    }
  }
  up.dstY = 5;
  FAILS(cuMemcpy2D(&up), INVALID_VALUE);
  down.dstPitch = 2;
  FAILS(cuMemcpy2D(&down), INVALID_VALUE);
}

static void volumes(void) {
  unsigned char whole[4][5][6], part[2][3][2];
  start();
  for (size_t i = 0; i < sizeof whole; i++) ((unsigned char *)whole)[i] = i;
  CUdeviceptr volume = zeroed(sizeof whole);
  OK(cuMemcpyHtoD(volume, whole, sizeof whole));
  CUDA_MEMCPY3D down = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = volume, .srcPitch = 6,
                        .srcHeight = 5, .srcXInBytes = 3, .srcY = 1, .srcZ = 2,
                        .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = part, .dstPitch = 2,
                        .dstHeight = 3, .WidthInBytes = 2, .Height = 3, .Depth = 2};
  OK(cuMemcpy3D(&down));
  for (int i = 0; i < 12; i++) {
    int z = i / 6, y = i / 2 % 3, x = i % 2;
    WANT(part[z][y][x], whole[z + 2][y + 1][x + 3]);
  }
  down.srcZ = 3;
  FAILS(cuMemcpy3D(&down), INVALID_VALUE);
}

static void host_memory(void) {
  unsigned *pinned, *own = aligned_alloc(4096, 8192), flags;
  CUdeviceptr mapped;
  start();
  OK(cuMemHostAlloc((void **)&pinned, 8, CU_MEMHOSTALLOC_PORTABLE));
  OK(cuMemHostGetFlags(&flags, pinned));
  TRUE(flags & CU_MEMHOSTALLOC_PORTABLE);
  OK(cuMemHostGetDevicePointer(&mapped, pinned + 1, 0));
  OK(cuMemsetD32(mapped, 77, 1));
  WANT(pinned[1], 77);
  FAILS(cuMemFree((CUdeviceptr)pinned), INVALID_VALUE);
  OK(cuMemFreeHost(pinned));

  FAILS(cuMemHostGetDevicePointer(&mapped, own, 0), INVALID_VALUE);
  FAILS(cuMemHostUnregister(own), HOST_MEMORY_NOT_REGISTERED);
  OK(cuMemHostRegister(own + 1024, 4096, 0));
  FAILS(cuMemHostRegister(own, 8192, 0), HOST_MEMORY_ALREADY_REGISTERED);
  own[1025] = 5;
  OK(cuMemHostGetDevicePointer(&mapped, own + 1025, 0));
  WANT(word_at(mapped), 5);
  OK(cuMemHostUnregister(own + 1024));
}

static void pointers(void) {
  CUcontext context = start(), owner;
  CUdeviceptr device = zeroed(64), managed, base;
  unsigned type, is_managed;
  size_t size;
  CUpointer_attribute which[] = {
      CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
      CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&owner, &type, &is_managed, &base, &size};
  OK(cuMemAllocManaged(&managed, 32, CU_MEM_ATTACH_GLOBAL));

  OK(cuPointerGetAttributes(5, which, values, device + 63));
  TRUE(owner == context && type == CU_MEMORYTYPE_DEVICE && !is_managed);
  TRUE(base == device && size == 64);
  OK(cuPointerGetAttributes(5, which, values, managed));
  TRUE(is_managed && size == 32);
  OK(cuPointerGetAttributes(5, which, values, (CUdeviceptr)&size));
  TRUE(owner == NULL && type == 0 && !is_managed);
  FAILS(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device + 64), INVALID_VALUE);
}

MAIN(PART(allocations), PART(lines), PART(rectangles), PART(volumes), PART(host_memory),
     PART(pointers))
