// The software GPU's peer: the plain product of two square matrices. Prints the loop's seconds.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void multiply(int n, const float *a, const float *b, float *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

// Hidden from the optimiser, which would otherwise drop a product that nothing reads.
static void (*volatile opaque_multiply)(int, const float *, const float *, float *) = multiply;

int main(int argc, char **argv) {
    int n = argc == 2 ? atoi(argv[1]) : 0;
    float *a = malloc(3 * sizeof(float) * n * n);
    if (n <= 0 || !a) return 1;
    for (int i = 0; i < 3 * n * n; i++) a[i] = i % 17 * 0.125f - 1;
    double start = now();
    opaque_multiply(n, a, a + n * n, a + 2 * n * n);
    printf("%.9f\n", now() - start);
}
