// Instantiates the kernels behind Thrust's commonest algorithms.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

struct IsOdd {
    __host__ __device__ bool operator()(int x) const { return x & 1; }
};

// With an ordering of its own, Thrust sorts by merging and not by radix.
struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

double tour(thrust::device_vector<int> &keys, thrust::device_vector<double> &values) {
    thrust::device_vector<int> odd(keys.size());
    thrust::copy_if(keys.begin(), keys.end(), odd.begin(), IsOdd());
    thrust::sort(odd.begin(), odd.end(), ByLastDigit());
    thrust::inclusive_scan(odd.begin(), odd.end(), keys.begin());
    return thrust::reduce(values.begin(), values.end());
}
