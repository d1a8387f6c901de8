"""How compiled CPU code sees its arrays.

A ``Raw`` array is a pointer with a shape and strides. As on the GPU, it has no reference count
and negative indices do not wrap, which also makes it quicker to compile and to index than numba's
own arrays. Indexed by ``Lanes``, a row of a block loads as one SIMD ``Vector``.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr,
    models,
    register_model,
    type_callable,
    unbox,
)

from .dialect import CONSTANT
from .numba_private import AttributeTemplate, cgutils, pointer_to

CODE = inspect.currentframe().f_code  # type: ignore[union-attr]
"""This module as it was imported, for the cache's key."""

I32, I64 = ir.IntType(32), ir.IntType(64)


class Raw(types.Type):
    """``row`` is the length of its packed rows, or 0 if its strides are only known when it runs.

    A ``CONSTANT`` vector is one value, which is loaded once.
    """

    def __init__(self, dtype: Any, ndim: int, row: int = 0) -> None:
        self.dtype, self.ndim, self.row = dtype, ndim, row
        super().__init__(f"Raw({dtype}, {ndim}, {row})")


class Lanes(types.Type):
    """``count`` neighbouring columns. Its value is the first one's number."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


DATA, SHAPE, STRIDES = range(3)


@register_model(Raw)
class _RawModel(models.StructModel):
    def __init__(self, manager: Any, raw: Raw) -> None:
        sizes = types.UniTuple(types.int64, raw.ndim)
        super().__init__(
            manager, raw, [("data", types.voidptr), ("shape", sizes), ("strides", sizes)]
        )


@infer_getattr
class _RawAttributes(AttributeTemplate):
    key = Raw

    def resolve_shape(self, raw: Raw) -> Any:
        return types.UniTuple(types.int64, raw.ndim)


@lower_getattr(Raw, "shape")
def _shape(context: Any, builder: Any, raw: Raw, array: Any) -> Any:
    shape = builder.extract_value(array, SHAPE)
    return builder.insert_value(shape, I64(raw.row), 1) if raw.ndim == 2 and raw.row else shape


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, I64)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _adapt(context: Any, builder: Any, raw: Raw, obj: Any) -> Any:
    """The Raw view of a NumPy array."""
    array = cgutils.create_struct_proxy(types.Array(raw.dtype, raw.ndim, "A"))(context, builder)
    fields = builder.bitcast(pointer_to(array), cgutils.voidptr_t)
    context.get_python_api(builder).numba_array_adaptor(obj, fields)
    data = builder.bitcast(array.data, cgutils.voidptr_t)
    return cgutils.make_anonymous_struct(builder, [data, array.shape, array.strides])


@unbox(Raw)
def _unbox(raw: Raw, obj: Any, c: Any) -> Any:
    return NativeValue(_adapt(c.context, c.builder, raw, obj))


def _element(array: Any, index: Any) -> Any:
    """The type of ``array[index]``, or None if that is not a full index into a Raw array."""
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    if not isinstance(array, Raw) or len(parts) != array.ndim:
        return None
    if not all(isinstance(part, types.Integer | Lanes) for part in parts):
        return None
    return Vector(array.dtype, parts[-1].count) if isinstance(parts[-1], Lanes) else array.dtype


def _loaded(array: Any, index: Any) -> Any:
    """Indices are widened as they load, so that loops over them step pointers."""
    element = _element(array, index)
    return types.int64 if element == types.int32 else element


def _keep_plain(builder: Any) -> None:
    """Stop LLVM from unrolling this function's loops, which on short rows only adds branches."""
    builder.function.attributes.add("optsize")


def _address(context: Any, builder: Any, raw: Raw, index_type: Any, array: Any, index: Any) -> Any:
    _keep_plain(builder)  # a helper is optimised before it is inlined
    parts = [(index_type, index)]
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(index_type, cgutils.unpack_tuple(builder, index), strict=True))
    offset, size = I64(0), context.get_abi_sizeof(context.get_data_type(raw.dtype))
    for axis, (kind, value) in enumerate(parts):
        if isinstance(kind, Lanes):
            stride = I64(size)
        else:
            value = context.cast(builder, value, kind, types.int64)
            packed = I64(size if axis else size * max(raw.row, 0))
            stride = packed if raw.row else builder.extract_value(array, [STRIDES, axis])
        offset = builder.add(offset, builder.mul(value, stride))
    address = builder.gep(builder.extract_value(array, DATA), [offset])
    element = _element(raw, index_type) or raw.dtype
    return builder.bitcast(address, context.get_data_type(element).as_pointer())


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """Cast a scalar or a vector. A scalar fills every lane."""
    if not isinstance(target, Vector):
        return context.cast(builder, value, source, target)
    shape = context.get_value_type(target)
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(shape(ir.Undefined), scalar, I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(I32, target.count)(None))
    if source.dtype == target.dtype:
        return value
    wider = target.dtype.bitwidth > source.dtype.bitwidth
    return (builder.fpext if wider else builder.fptrunc)(value, shape)


@type_callable(operator.getitem)
def _type_getitem(context: Any) -> Callable[..., Any]:
    return _loaded


@lower_builtin(operator.getitem, Raw, types.Any)
def _getitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = builder.load(_address(context, builder, *signature.args, *args), align=1)
    if signature.args[0].row == CONSTANT:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    element = _element(*signature.args)
    value = context.data_model_manager[element].from_data(builder, value)
    return _convert(context, builder, value, element, signature.return_type)


@type_callable(operator.setitem)
def _type_setitem(context: Any) -> Callable[..., Any]:
    return lambda array, index, value: None if _element(array, index) is None else types.none


@lower_builtin(operator.setitem, Raw, types.Any, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    raw, index, source = signature.args
    element = _element(raw, index)
    value = _convert(context, builder, args[2], source, element)
    address = _address(context, builder, raw, index, *args[:2])
    builder.store(context.data_model_manager[element].as_data(builder, value), address, align=1)
    return context.get_dummy_value()


def _widest_vector(left: Any, right: Any) -> Vector | None:
    vectors = [operand for operand in (left, right) if isinstance(operand, Vector)]
    return max(vectors, key=lambda vector: vector.dtype.bitwidth, default=None)


def _define_arithmetic(instruction: str, *operators: Any) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            _convert(context, builder, value, kind, signature.return_type)
            for value, kind in zip(args, signature.args, strict=True)
        ]
        return getattr(builder, instruction)(*operands)

    for op in operators:
        type_callable(op)(lambda context: _widest_vector)
        for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(op, *operands)(lower)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv, operator.itruediv)


@intrinsic(prefer_literal=True)
def lanes_from(typing: Any, first: Any, count: Any) -> Any:
    """Columns ``first`` to ``first + count``, where count is a constant."""
    return Lanes(count.literal_value)(types.int64, count), lambda _c, _b, _s, args: args[0]


@intrinsic(prefer_literal=True)
def keep_loops_plain(typing: Any, plain: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if plain.literal_value:
            _keep_plain(builder)
        return context.get_dummy_value()

    return types.none(plain), lower


@intrinsic
def read_frame(typing: Any, frame: Any, kinds: Any) -> Any:
    """The arguments at an address, a word each: an array's ``id``, an integer or a double."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words, values = builder.inttoptr(args[0], I64.as_pointer()), []
        for k, kind in enumerate(kinds.instance_type):
            word = builder.load(builder.gep(words, [I64(k)]))
            if isinstance(kind, Raw):  # this only reads the array's fields, so it needs no GIL
                obj = builder.inttoptr(word, cgutils.voidptr_t)
                values.append(_adapt(context, builder, kind, obj))
            elif isinstance(kind, types.Float):
                double = builder.bitcast(word, ir.DoubleType())
                values.append(context.cast(builder, double, types.float64, kind))
            else:
                values.append(context.cast(builder, word, types.int64, kind))
        return context.make_tuple(builder, kinds.instance_type, values)

    return kinds.instance_type(types.int64, kinds), lower


@intrinsic
def address_of(typing: Any, array: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(_address(context, builder, *signature.args, *args), I64)

    return types.int64(array, types.int64), lower


@intrinsic
def call(typing: Any, code: Any, frame: Any, start: Any, end: Any) -> Any:
    """Call a compiled function of three integers by its address."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = signature.args[1:]
        kind = context.call_conv.get_function_type(types.none, operands)
        function = builder.inttoptr(args[0], kind.as_pointer())
        outputs = [cgutils.alloca_once(builder, output.pointee) for output in kind.args[:2]]
        builder.call(function, [*outputs, *args[1:]])
        return context.get_dummy_value()

    return types.none(*[types.int64] * 4), lower


@intrinsic
def fetch_add(typing: Any, counters: Any, index: Any, step: Any) -> Any:
    """Atomically add to a counter, publishing this thread's writes, and return what it held."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, counters, types.int64, *args[:2])
        return builder.atomic_rmw("add", address, args[2], "release")

    return types.int64(counters, types.int64, types.int64), lower


@intrinsic
def load_acquire(typing: Any, counters: Any, index: Any) -> Any:
    """Read a counter, and see the writes of the threads that added to it."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, *signature.args, *args), "acquire", 8)

    return types.int64(counters, types.int64), lower


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if array.row == CONSTANT:
            return context.get_dummy_value()
        address = _address(context, builder, *signature.args, *args)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *map(I32, (0, 3, 1))])
        return context.get_dummy_value()

    return types.none(array, types.int64), lower


@intrinsic
def matching_bytes(typing: Any, array: Any, first: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        line = Vector(types.uint8, 64)
        address = _address(context, builder, array, types.int64, *args[:2])
        pointer = builder.bitcast(address, context.get_value_type(line).as_pointer())
        wanted = _convert(context, builder, args[2], types.int64, line)
        equal = builder.icmp_unsigned("==", builder.load(pointer, align=1), wanted)
        return builder.bitcast(equal, I64)

    return types.int64(array, types.int64, types.int64), lower


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), lower


@intrinsic
def choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), lower
