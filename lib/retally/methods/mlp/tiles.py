"""A numba type for 64 float32 values that live in vector registers.

Left to itself, the compiler vectorises a sum only if it may reorder it, and then results depend
on the processor. Here the order of every operation is spelt out, so a network trains to the same
bits with AVX-512, AVX2 or NEON, and at the speed of a hand-written matrix product.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

TILE = 64
"""Rows that pass through a network together."""
LANES = 16
"""Partial sums kept per weight: one 512-bit register."""


class _TileType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Tile")


_tile = _TileType()


def _floats(width: int) -> Any:
    return ir.VectorType(ir.FloatType(), width)


def _integers(values: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), values)


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _floats(TILE))


def _row(context: Any, builder: Any, signature: Any, args: Any, width: int) -> Any:
    """Point at row `args[1]` of the C-ordered float32 array `args[0]`, `width` values wide."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _floats(width).as_pointer()), [args[1]])


def _part(builder: Any, vector: Any, start: int, width: int) -> Any:
    return builder.shuffle_vector(vector, vector, _integers(list(range(start, start + width))))


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    kind = ir.FunctionType(a.type, [a.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{a.type.count}f32")
    return builder.call(function, [a, b, c])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """Read one row of an array of shape (rows, TILE)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, signature, args, TILE), align=4)

    return _tile(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, tile: Any) -> Any:
    """Write one row of an array of shape (rows, TILE)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row(context, builder, signature, args, TILE), align=4)

    return types.none(array, types.intp, _tile), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A tile filled with one number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_floats(TILE)(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _integers([0] * TILE))

    return _tile(types.float32), emit


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""
    return _tile(_tile, _tile, _tile), lambda context, builder, sig, args: _fused(builder, *args)


@intrinsic
def add_products(_: Any, sums: Any, row: Any, a: Any, b: Any) -> Any:
    """Add a * b, folded to LANES values, to one row of an array of shape (rows, LANES)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _row(context, builder, signature, args, LANES)
        folded = builder.load(pointer, align=4)
        for start in range(0, TILE, LANES):
            parts = [_part(builder, tile, start, LANES) for tile in args[2:]]
            folded = _fused(builder, parts[0], parts[1], folded)
        builder.store(folded, pointer, align=4)

    return types.none(sums, types.intp, _tile, _tile), emit


@intrinsic
def take_total(_: Any, sums: Any, row: Any) -> Any:
    """The total of one row of partial sums, which is then set to zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _row(context, builder, signature, args, LANES)
        total = builder.load(pointer, align=4)
        builder.store(_floats(LANES)(None), pointer, align=4)
        while (half := total.type.count // 2) > 0:
            total = builder.fadd(_part(builder, total, 0, half), _part(builder, total, half, half))
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(sums, types.intp), emit


@intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """2 ** n for whole numbers n, written straight into the exponent bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bias = _integers([127] * TILE)
        biased = builder.add(builder.fptosi(args[0], bias.type), bias)
        return builder.bitcast(builder.shl(biased, _integers([23] * TILE)), _floats(TILE))

    return _tile(_tile), emit


def _binary(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        return _tile(_tile, _tile), lambda context, builder, sig, args: instruction(builder, *args)

    return operation


def _define(symbol: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    operation = _binary(instruction)

    @overload(symbol)
    def for_tiles(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        # numba wants these parameters and the lambda's to match, annotations included.
        return (lambda a, b: operation(a, b)) if a == _tile and b == _tile else None


maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
