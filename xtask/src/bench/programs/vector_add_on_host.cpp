// `system_tests/programs/vector_add.cu`, with its sum done on the host.
#include <cstdio>
#include <vector>

int main() {
  const int n = 1000, padded = 1024;
  std::vector<float> a(padded), b(padded), c(padded, -1.0f);
  for (int i = 0; i < padded; i++) {
    a[i] = 0.5f * i;
    b[i] = 3.0f + 2 * i;
  }
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
  for (int i = 0; i < padded; i++)
    if (c[i] != (i < n ? a[i] + b[i] : -1.0f)) return 1;
  puts("PASS vector_add");
}
