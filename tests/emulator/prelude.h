// What NVRTC has built in, for g++. The package's own prelude follows it.
// It includes no C++ library, which would take several times as long as a kernel to compile.
#include <setjmp.h>

#define __device__
#define __global__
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

// CuPy compiles with -ftz, so a card reads a denormal float32 as 0.
template <class T> T& flushed(T& x) { return x; }
inline float& flushed(float& x) {
  if (x != 0 && __builtin_fabsf(x) < __FLT_MIN__) x *= 0;
  return x;
}

#if STRICT
#define CHECKED checked
#define FLUSHED flushed
#endif

// Strictly, threads run in a scrambled order, so that a kernel which relies on their order goes wrong.
// The copy of the arguments stays in registers, so that an idle thread costs a nanosecond.
template <class Arguments, void entry(Arguments)>
__attribute__((noinline, flatten)) void run_threads(
    unsigned blocks, unsigned threads, const Arguments* packed) {
  const Arguments arguments = *packed;
  long long longest = 0;
  blockDim.x = threads;
  for (unsigned long long b = 0; b < blocks; b++) {
    // The factor is prime and the threads are a power of 2, so each comes once.
    blockIdx.x = STRICT ? blocks - 1 - b * 4294967291ULL % blocks : b;
    for (unsigned t = 0; t < threads; t++) {
      threadIdx.x = STRICT ? (threads - 1 - 77 * t + 29 * b) & (threads - 1) : t;
      iterations = 0;
      entry(arguments);
      longest = max(longest, iterations);
    }
  }
  outcome.longest_loop = longest;
}

#define LAUNCHER(entry)                                                            \
  extern "C" __attribute__((visibility("default"))) void* launch(                  \
      unsigned blocks, unsigned threads, Arguments* packed) {                      \
    outcome = {};                                                                  \
    if (!setjmp(on_fault)) run_threads<Arguments, entry>(blocks, threads, packed); \
    return &outcome;                                                               \
  }
