// The compiler extensions that the format library uses. None changes what the code means.
#pragma once

/// Marks a function that runs only for a failure or a listener, to keep it out of its caller.
#ifdef __GNUC__
#define HURRAY_COLD __attribute__((cold, noinline))
#else
#define HURRAY_COLD
#endif

/// Marks a function that GPU kernels call too.
#ifdef __CUDACC__
#define HURRAY_HOST_DEVICE __host__ __device__
#else
#define HURRAY_HOST_DEVICE
#endif
