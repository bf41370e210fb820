"""A vector of float32 lanes for Numba kernels, which lets a tile of sums stay in registers.

LLVM lowers these operations to whatever the processor has. Kernels that use them are cached with their own
file: after changing this one, delete `__pycache__`.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument

# Python lays out the arrays for this width, so it must follow from the cache's key, and not from the host.
_, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
WIDTH = 16 if "+avx512f" in _FEATURES else 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("float32 lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))


def _call(builder: Any, name: str, result: Any, args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{WIDTH}f32"), args)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """WIDTH values of a contiguous array, from a flat offset. An int32 travels as its bits."""
    return _LANES(array, types.intp), lambda c, b, s, args: b.load(_address(c, b, s, args), align=4)


@intrinsic
def append(_: Any, array: Any, offset: Any, lanes: Any, bits: Any) -> Any:
    """Store the marked lanes side by side, from a flat offset."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), ir.FloatType().as_pointer())
        mask = builder.bitcast(builder.trunc(args[3], ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH))
        _call(builder, "llvm.masked.compressstore", ir.VoidType(), [args[2], address, mask])

    return types.void(array, types.intp, lanes, types.int64), emit


@intrinsic
def splat(_: Any, array: Any, offset: Any) -> Any:
    """The value at a flat offset of an array, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), ir.FloatType().as_pointer())
        return _spread(builder, builder.load(address))

    return _LANES(array, types.intp), emit


@intrinsic
def zeros(_: Any) -> Any:
    return _LANES(), lambda *_: _VECTOR(None)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, total: Any) -> Any:
    return _LANES(a, b, total), lambda c, builder, s, args: _call(builder, "llvm.fmuladd", _VECTOR, args)


@intrinsic
def below(_: Any, lanes: Any, limits: Any) -> Any:
    """One bit for each lane that is below its limit."""
    return types.int64(lanes, limits), lambda c, b, s, args: _bits(b, b.fcmp_ordered("<", *args))


@intrinsic
def differ(_: Any, left: Any, right: Any) -> Any:
    """One bit for each lane in which two vectors of int32 differ."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = (builder.bitcast(lanes, ir.VectorType(ir.IntType(32), WIDTH)) for lanes in args)
        return _bits(builder, builder.icmp_signed("!=", *whole))

    return types.int64(left, right), emit


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda c, builder, s, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda c, builder, s, args: builder.cttz(args[0], ir.IntType(1)(1))
