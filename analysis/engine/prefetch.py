"""Ask the processor for a row of links before it is needed.

A search reads rows out of order, and on a large graph it would spend half its time waiting for memory.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..compiling import kernel

# How many nodes in advance to ask.
AHEAD = 4
_WEIGHTS_IN_A_LINE = 8
# Further along a row, the processor notices the pattern by itself.
_MOST_LINKS = 128


@intrinsic
def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        for_reading, keep_close, is_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[is_data.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, for_reading, keep_close, is_data])

    return types.void(array, index), emit


@kernel
def prefetch_row(
    indptr: NDArray[np.uint64], targets: NDArray[np.uint32], weights: NDArray[np.float64], node: Any
) -> None:
    link = np.int64(indptr[node])
    end = min(np.int64(indptr[node + 1]), link + _MOST_LINKS)
    while link < end:
        _prefetch(targets, link)  # pyright: ignore[reportCallIssue]
        _prefetch(weights, link)  # pyright: ignore[reportCallIssue]
        link += _WEIGHTS_IN_A_LINE
