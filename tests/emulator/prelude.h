// What cupyx.jit's output expects of CUDA and of CuPy's headers, with bounds checks added.
// It includes no C++ library, which would take several times as long as a kernel to compile.
#include <setjmp.h>
#include <stddef.h>

#define __device__ static
#define __global__ __attribute__((visibility("hidden")))
#define CUDART_INF __builtin_inf()
#define CUDART_INF_F __builtin_inff()
#define NAN __builtin_nanf("")

static struct { unsigned x; } threadIdx, blockIdx, blockDim;
static struct { long long index, size; } fault;
static jmp_buf on_fault;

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
inline float powf(float x, float y) { return __builtin_powf(x, y); }

template <class T, class U> auto _floor_divide(T x, U y) {
  return y == 0 ? 0 : x / y - ((x < 0) != (y < 0) && x % y != 0);
}
inline double _floor_divide(double x, double y) { return __builtin_floor(x / y); }
inline float _floor_divide(float x, float y) { return __builtin_floorf(x / y); }

namespace STD {
template <class... T> struct tuple {};
template <class Head, class... Tail> struct tuple<Head, Tail...> { Head head; tuple<Tail...> tail; };
template <class A, class B> using pair = tuple<A, B>;

inline tuple<> make_tuple() { return {}; }
template <class Head, class... Tail> tuple<Head, Tail...> make_tuple(Head head, Tail... tail) {
  return {head, make_tuple(tail...)};
}
template <class A, class B> pair<A, B> make_pair(A a, B b) { return make_tuple(a, b); }

template <int k, class Tuple> auto get(const Tuple& t) {
  if constexpr (k == 0) return t.head;
  else return get<k - 1>(t.tail);
}
}  // namespace STD

// Out of line, because g++ does not fuse a product and a sum that have a branch between them.
__attribute__((noinline)) static ptrdiff_t checked(ptrdiff_t i, ptrdiff_t size) {
  if (size_t(i) < size_t(size)) return i;
  fault = {i, size};
  longjmp(on_fault, 1);
}

template <class T, int ndim, bool contiguous, bool small> struct CArray {
  char* data;
  ptrdiff_t shape[ndim], strides[ndim];

  template <int axis = 0> auto get_shape() const {
    if constexpr (axis == ndim) return STD::tuple<>{};
    else return prepend(shape[axis], get_shape<axis + 1>());
  }
  template <int axis = 0, class Index> T& _indexing(const Index& index, ptrdiff_t at = 0) const {
    if constexpr (axis == ndim) return *reinterpret_cast<T*>(data + at);
    else return _indexing<axis + 1>(index, at + offset(axis, STD::get<axis>(index)));
  }
  T& operator[](ptrdiff_t i) const { return *reinterpret_cast<T*>(data + offset(0, i)); }

 private:
  template <class... Tail> static auto prepend(ptrdiff_t head, STD::tuple<Tail...> tail) {
    return STD::tuple<ptrdiff_t, Tail...>{head, tail};
  }
  ptrdiff_t offset(int axis, ptrdiff_t i) const { return checked(i, shape[axis]) * strides[axis]; }
};

__attribute__((noinline)) static void one_thread(char* arguments);

// Runs the threads in a scrambled order, so that a kernel which relies on their order goes wrong.
// Returns null, or the index and the size of an access that was out of bounds.
extern "C" void* launch(unsigned blocks, unsigned threads, char* arguments) {
  if (setjmp(on_fault)) return &fault;
  blockDim.x = threads;
  for (unsigned long long b = 0; b < blocks; b++) {
    blockIdx.x = blocks - 1 - b * 4294967291ULL % blocks;  // a prime, so each block comes once
    for (unsigned t = 0; t < threads; t++) {
      threadIdx.x = (threads - 1 - 77 * t + 29 * b) & (threads - 1);  // their count is a power of 2
      one_thread(arguments);
    }
  }
  return nullptr;
}
