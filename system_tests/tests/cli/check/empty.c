// A library with nothing in it, which stands in for one of NVIDIA's or for its user.
