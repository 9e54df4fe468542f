// clang's CUDA mode includes this header of cuRAND in every file, and nothing here uses it.
