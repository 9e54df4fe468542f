/* As much of HIP 6.0 as it takes to be refused. */
int hipRuntimeGetVersion(int *version) {
  *version = 60032830;
  return 0;
}
