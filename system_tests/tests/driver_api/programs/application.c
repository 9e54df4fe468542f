/* What an application may do to the process that the driver lives in. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "affine.h"

static void compute(void) {
  CUdeviceptr word = zeroed(4);
  CUfunction affine = load_affine();
  OK(apply(affine, word, 1, 5, NULL) || apply(affine, word, 7, 2, NULL));
  WANT(word_at(word), 37);
}

static void start_and_compute(void) {
  start();
  compute();
}

static void in_a_child(void (*work)(void)) {
  int status;
  pid_t child = fork();
  if (child == 0) {
    alarm(120);
    work();
    exit(0);
  }
  WANT(waitpid(child, &status, 0), child);
  WANT(status, 0);
}

static void fork_before_init(void) {
  int version;
  OK(cuDriverGetVersion(&version));
  in_a_child(start_and_compute);
  start_and_compute();
}

static void be_refused(void) {
  CUdeviceptr memory;
  FAILS(cuMemAlloc(&memory, 4), NOT_INITIALIZED);
  FAILS(cuCtxSynchronize(), NOT_INITIALIZED);
  FAILS(cuInit(0), NOT_INITIALIZED);
}

static _Atomic int done;
static void *keep_launching(void *context) {
  OK(cuCtxSetCurrent(context));
  CUdeviceptr word = zeroed(4);
  CUfunction affine = load_affine();
  for (unsigned count = 1; count < 10 || !done; count++) {
    OK(apply(affine, word, 1, 1, NULL));
    WANT(word_at(word), count);
  }
  return NULL;
}

/* Another thread holds the driver's locks much of the time, from its first compile on. */
static void fork_after_init(void) {
  pthread_t busy;
  OK(pthread_create(&busy, NULL, keep_launching, start()));
  for (int i = 0; i < 50; i++) in_a_child(be_refused);
  done = 1;
  OK(pthread_join(busy, NULL));
  compute();
}

static void start_again(void) { execl("/proc/self/exe", "again", "start_and_compute", NULL), exit(1); }

static void exec_after_fork(void) {
  start_and_compute();
  in_a_child(start_again);
}

static void ignored_sigchld(void) {
  signal(SIGCHLD, SIG_IGN);
  start_and_compute();
  TRUE(signal(SIGCHLD, SIG_IGN) == SIG_IGN);
}

static void reap(int signal) {
  while (waitpid(-1, NULL, WNOHANG) > 0) {}
}

static void reaped_children(void) {
  struct sigaction without_restart = {.sa_handler = reap};
  OK(sigaction(SIGCHLD, &without_restart, NULL));
  start_and_compute();
}

/* If the driver kept a file under one of these numbers, the program's output would go into it. */
static void closed_streams(void) {
  const CUmemAllocationProp on_device = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                         .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
  CUmemGenericAllocationHandle physical;
  int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 10), taken = 0;
  for (int stream = 0; stream < 3; stream++) close(stream);
  start_and_compute();
  OK(cuMemCreate(&physical, 2 << 20, &on_device, 0));
  for (int stream = 0; stream < 3; stream++) taken |= (fcntl(stream, F_GETFD) != -1) << stream;
  dup2(saved, STDOUT_FILENO);
  WANT(taken, 0);
}

static void unread_stderr(void) {
  int ends[2];
  sigset_t blocked;
  OK(pipe(ends) || close(ends[0]) || dup2(ends[1], STDERR_FILENO) < 0);
  start_and_compute();
  OK(sigprocmask(SIG_BLOCK, NULL, &blocked) || sigismember(&blocked, SIGPIPE));
}

static void wait_for_end_of_input(void) {
  while (getchar() != EOF) {}
}

static void *compile_at_length(void *context) {
  enum { STEPS = 100000 };
  char *ptx;
  size_t size;
  CUmodule module;
  CUfunction function;
  FILE *text = open_memstream(&ptx, &size);
  fputs(PTX_HEADER ".entry k(.param .u64 v) { .reg .u32 %r; .reg .u64 %p; ld.param.u64 %p, [v];\n", text);
  for (int i = 0; i < STEPS; i++) fprintf(text, "atom.global.exch.b32 %%r, [%%p + %d], %%r;\n", 4 * i);
  OK(fputs("ret; }\n", text) < 0 || fclose(text));
  OK(cuCtxSetCurrent(context) || cuModuleLoadData(&module, ptx));
  printf("FAIL: the compile ended first, with %d\n", cuModuleGetFunction(&function, module, "k"));
  return NULL;
}

static void exit_in_a_compile(void) {
  pthread_t compiling;
  OK(pthread_create(&compiling, NULL, compile_at_length, start()));
  wait_for_end_of_input();
}

/* $LLVM is the path of a shared LLVM, which may have been preloaded too. */
static void own_llvm(void) {
  void *early = dlsym(RTLD_DEFAULT, "LLVMContextCreate");
  start_and_compute();
  TRUE(dlsym(RTLD_DEFAULT, "LLVMContextCreate") == early);

  void *llvm = dlopen(getenv("LLVM"), RTLD_NOW | RTLD_GLOBAL);
  TRUE(llvm);
  void *(*create)(const char *) = dlsym(llvm, "LLVMModuleCreateWithName");
  char *(*print)(void *) = dlsym(llvm, "LLVMPrintModuleToString");
  void *own = create("the program's own");

  CUmodule module;
  CUfunction idle;
  OK(cuModuleLoadData(&module, PTX_HEADER ".entry idle() { ret; }"));
  OK(cuModuleGetFunction(&idle, module, "idle"));
  OK(cuLaunchKernel(idle, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) || cuCtxSynchronize());
  TRUE(strstr(print(own), "the program's own"));
}

struct Usage {
  long long heap, resident, files, mappings;
  size_t free_on_device;
};

static struct Usage usage(void) {
  struct Usage now = {0};
  OK(cuCtxSynchronize() || cuMemGetInfo(&now.free_on_device, NULL));
  FILE *statm = fopen("/proc/self/statm", "r"), *maps = fopen("/proc/self/maps", "r");
  DIR *files = opendir("/proc/self/fd");
  WANT(fscanf(statm, "%*d %lld", &now.resident), 1);
  for (int c; (c = getc(maps)) != EOF;) now.mappings += c == '\n';
  while (readdir(files)) now.files++;
  OK(fclose(statm) || fclose(maps) || closedir(files));
  now.resident *= getpagesize();
  now.heap = mallinfo2().uordblks + mallinfo2().hblkhd;
  return now;
}

/* As a module and as a library in turn, with a variable that each load allocates. */
static void rounds(unsigned count, CUdeviceptr word) {
  const char *ptx = AFFINE ".global .u32 variable[64];\n";
  for (unsigned round = 0; round < count; round++) {
    CUmodule module;
    CUlibrary library;
    CUfunction affine;
    CUdeviceptr variable;
    if (round % 2) {
      OK(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
      OK(cuLibraryGetModule(&module, library));
    } else {
      OK(cuModuleLoadData(&module, ptx));
    }
    OK(cuModuleGetFunction(&affine, module, "affine"));
    OK(cuModuleGetGlobal(&variable, NULL, module, "variable"));
    OK(apply(affine, word, 0, round, NULL));
    WANT(word_at(word), round);
    OK(round % 2 ? cuLibraryUnload(library) : cuModuleUnload(module));
  }
}

static void ten_thousand_rounds(void) {
  enum { ROUNDS = 10000 };
  start();
  CUdeviceptr word = zeroed(4);
  rounds(500, word);
  struct Usage before = usage();
  rounds(ROUNDS, word);
  struct Usage after = usage();
  printf("growth: heap %lld, resident %lld, mappings %lld\n", after.heap - before.heap,
         after.resident - before.resident, after.mappings - before.mappings);
  WANT(after.free_on_device, before.free_on_device);
  TRUE(after.files <= before.files);
  /* The smallest allocation is 32 bytes. A thread that starts late maps a stack and an arena. */
  TRUE(after.heap - before.heap < ROUNDS * 4);
  TRUE(after.resident - before.resident < 1 << 20);
  TRUE(after.mappings - before.mappings < 16);
}

MAIN(PART(start_and_compute), PART(fork_before_init), PART(fork_after_init), PART(exec_after_fork),
     PART(ignored_sigchld), PART(reaped_children), PART(closed_streams), PART(unread_stderr),
     PART(exit_in_a_compile), PART(own_llvm), PART(ten_thousand_rounds))
