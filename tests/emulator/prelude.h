// What NVRTC has built in, for g++. The package's own prelude follows it.
// It includes no C++ library, which would take several times as long as a kernel to compile.
#include <setjmp.h>

#define __device__
#define __global__ __attribute__((noinline))
#define floor __builtin_floor
#define floorf __builtin_floorf
#define sqrt __builtin_sqrt
#define powf __builtin_powf
#define nan __builtin_nan
#define nanf __builtin_nanf

static struct { unsigned x; } threadIdx, blockIdx, blockDim;
static struct { long long faulty, index, size, longest_loop; } outcome;
static long long iterations;
static jmp_buf on_fault;

template <class To, class From> To same_bits(From x) { return *reinterpret_cast<To*>(&x); }
#define __longlong_as_double same_bits<double>
#define __int_as_float same_bits<float>

template <class T> T min(T x, T y) { return y < x ? y : x; }
template <class T> T max(T x, T y) { return x < y ? y : x; }
template <class T, class U> T atomicAdd(T* a, U v) { T old = *a; *a += v; return old; }
template <class T, class U> T atomicMax(T* a, U v) { T old = *a; *a = max(old, T(v)); return old; }
template <class T, class U, class V> T atomicCAS(T* a, U expected, V v) {
  T old = *a;
  if (old == T(expected)) *a = v;
  return old;
}
template <class T> bool isnan(T x) { return x != x; }
inline double pow(double x, double y) { return __builtin_pow(x, y); }

[[noreturn]] __attribute__((noinline)) static void fail(long long index, long long size) {
  outcome = {1, index, size};
  longjmp(on_fault, 1);
}
inline long long checked(long long index, long long size) {
  if ((unsigned long long)index >= (unsigned long long)size) fail(index, size);
  return index;
}
#define CHECKED checked

// CuPy compiles with -ftz, so a card reads a denormal float32 as 0.
template <class T> T& flushed(T& x) { return x; }
inline float& flushed(float& x) {
  if (x != 0 && __builtin_fabsf(x) < __FLT_MIN__) x *= 0;
  return x;
}
#define FLUSHED flushed

static void one_thread(char* arguments);

// Runs the threads in a scrambled order, so that a kernel which relies on their order goes wrong.
extern "C" __attribute__((visibility("default"))) void* launch(
    unsigned blocks, unsigned threads, char* arguments) {
  outcome = {};
  if (setjmp(on_fault)) return &outcome;
  blockDim.x = threads;
  for (unsigned long long b = 0; b < blocks; b++) {
    blockIdx.x = blocks - 1 - b * 4294967291ULL % blocks;  // a prime, so each block comes once
    for (unsigned t = 0; t < threads; t++) {
      threadIdx.x = (threads - 1 - 77 * t + 29 * b) & (threads - 1);  // their count is a power of 2
      iterations = 0;
      one_thread(arguments);
      outcome.longest_loop = max(outcome.longest_loop, iterations);
    }
  }
  return &outcome;
}
