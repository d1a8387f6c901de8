// All that the CUDA C from cupyx.jit's transpiler needs. It stands in for CuPy's and Thrust's
// headers, which NVRTC would take far longer to read than to compile a kernel.

// A shape is then an int64 to C++ too, which has no min of a long and a long long.
#define ptrdiff_t long long
#define CUDART_INF __longlong_as_double(0x7ff0000000000000LL)
#define CUDART_INF_F __int_as_float(0x7f800000)
#ifndef NAN
#define NAN __int_as_float(0x7fffffff)
#endif
#ifndef CHECKED  // the emulator checks each index, and flushes denormals as a card does
#define CHECKED(index, size) (index)
#define FLUSHED(element) (element)
#endif

template <class T, class U> __device__ auto _floor_divide(T x, U y) {
  return y == 0 ? 0 : x / y - ((x < 0) != (y < 0) && x % y != 0);
}
__device__ double _floor_divide(double x, double y) { return floor(x / y); }
__device__ float _floor_divide(float x, float y) { return floorf(x / y); }

// A square root is rounded correctly, as the CPU's x ** 0.5 is. CUDA's pow is not.
__device__ double _power(double x, double y) { return y == 0.5 ? sqrt(x) : pow(x, y); }
#define pow _power

// CUDA adds only unsigned 64-bit integers, which wrap to the same bits.
__device__ long long atomicAdd(long long* cell, long long value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(cell), (unsigned long long)value);
}

namespace STD {
template <class... T> struct tuple {};
template <class Head, class... Tail> struct tuple<Head, Tail...> {
  Head head;
  tuple<Tail...> tail;
};
template <class A, class B> using pair = tuple<A, B>;

__device__ tuple<> make_tuple() { return {}; }
template <class Head, class... Tail>
__device__ tuple<Head, Tail...> make_tuple(Head head, Tail... tail) {
  return {head, make_tuple(tail...)};
}
template <class A, class B> __device__ pair<A, B> make_pair(A a, B b) { return make_tuple(a, b); }

template <int k, class Tuple> __device__ auto get(const Tuple& t) {
  if constexpr (k == 0) return t.head;
  else return get<k - 1>(t.tail);
}
}  // namespace STD

// A vector or a matrix, in the words that `Program.layout` packs. Strides are in bytes.
template <class T, int ndim, bool, bool> struct CArray {
  char* data;
  long long shape[ndim], strides[ndim];

  __device__ auto get_shape() const {
    if constexpr (ndim == 1) return STD::make_tuple(shape[0]);
    else return STD::make_tuple(shape[0], shape[1]);
  }
  __device__ T& operator[](long long i) const { return FLUSHED(*(T*)(data + at(0, i))); }
  template <class Index> __device__ T& _indexing(const Index& i) const {
    return FLUSHED(*(T*)(data + at(0, STD::get<0>(i)) + at(1, STD::get<1>(i))));
  }
  __device__ long long at(int axis, long long i) const {
    return CHECKED(i, shape[axis]) * strides[axis];
  }
};
