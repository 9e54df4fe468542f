/* A host function that waits at a gate keeps a stream busy for as long as a test likes, so nothing
 * depends on a clock. */
#pragma once

#include <semaphore.h>

#include "driver.h"

static sem_t gate;
static void wait_at_gate(void *unused) { sem_wait(&gate); }

static inline void block(CUstream stream) {
  OK(sem_init(&gate, 0, 0));
  OK(cuLaunchHostFunc(stream, wait_at_gate, NULL));
}
