"""Makes plain whatever the native code cannot convert by itself.

Plain are None, numbers, text, bytes, lists, tuples, dicts, arrays of NumPy's in a dtype of twill's,
and DLPack capsules of bfloat16. pandas is never imported here: a frame means that it has been.
"""

from __future__ import annotations

import datetime
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from twill_lang._values import Case, Dict

DLPACK_CPU = 1
OURS = {"f8", "f4", "f2", "i8", "i4", "i1", "b1", "c16", "c8"}
WIDENED = {"u1": "i4", "i2": "i4", "u2": "i4", "u4": "i8", "u8": "i8"}


def to_plain(value: Any, frames: list[Any]) -> Any:
    """Each pandas frame that is met is added to `frames`."""
    pandas = sys.modules.get("pandas")
    if is_frame(value):
        frames.append(value)
        return from_frame(value)
    if pandas and isinstance(value, (pandas.Series, pandas.Index)):
        return from_column(value)
    if isinstance(value, (np.integer, np.bool_)) and not isinstance(value, np.timedelta64):
        return value.item()
    if isinstance(value, (np.ndarray, np.generic, complex)):
        return from_array(value)
    if hasattr(value, "__dlpack__"):
        return from_dlpack(value)
    if isinstance(value, Mapping):
        return Dict(value) if isinstance(value, Dict) else dict(value)
    if isinstance(value, datetime.date):
        return from_array(to_datetime64(value))
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, (range, bytearray)):
        return list(value) if isinstance(value, range) else bytes(value)
    return from_buffer(value)


def from_buffer(value: Any) -> Any:
    try:
        view = memoryview(value)
    except TypeError:
        advice = "; twill cannot call Python" if callable(value) else ""
        raise TypeError(f"twill has no value for a {type(value).__name__}{advice}") from None
    return np.asarray(view)


def from_dlpack(tensor: Any) -> Any:
    if tensor.__dlpack_device__()[0] != DLPACK_CPU:
        raise TypeError("twill takes only tensors that are in the CPU's memory")
    if getattr(tensor, "requires_grad", False):
        raise TypeError("this tensor requires a gradient: use twill_lang.torch_function, or detach")
    if hasattr(tensor, "resolve_neg"):  # DLPack would drop PyTorch's pending change of sign
        tensor = tensor.resolve_conj().resolve_neg()
    is_bfloat16 = "bfloat16" in str(getattr(tensor, "dtype", "bfloat16"))
    try:
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError):
        if is_bfloat16:
            return tensor.__dlpack__()
        raise TypeError(f"twill cannot take this tensor of {tensor.dtype}") from None


def from_array(value: Any) -> Any:
    if np.ma.is_masked(value):
        raise TypeError("twill has no masked arrays: use filled(numpy.nan)")
    array = np.asarray(value)
    code = f"{array.dtype.kind}{array.dtype.itemsize}"
    if array.dtype.kind in "mM":
        return nanoseconds(array)
    if array.dtype.kind in "OSTU":
        return array.tolist()
    if code == "u8" and array.size and array.max() >= 2**63:
        raise OverflowError(f"{array.max()} does not fit twill's i64")
    if code not in OURS and code not in WIDENED:
        raise TypeError(f"twill has no dtype for {array.dtype}")
    return array.astype(WIDENED.get(code, code), copy=False)


def to_datetime64(date: datetime.date) -> Any:
    if hasattr(date, "to_datetime64"):
        return date.to_datetime64()
    if isinstance(date, datetime.datetime) and date.tzinfo:
        date = date.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return np.datetime64(date)


def nanoseconds(times: Any) -> Any:
    """As std/time has them: in an i64, with its least value for NaT."""
    exact = times.astype(f"{times.dtype.kind}8[ns]")
    if not np.array_equal(exact.astype(times.dtype), times, equal_nan=True):
        raise OverflowError("twill's times are nanoseconds, from the year 1678 to 2261")
    return exact.view("i8")


def is_frame(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def from_frame(frame: Any) -> dict[str, Any]:
    columns = {str(name): from_column(column) for name, column in frame.items()}
    if len(columns) != frame.shape[1]:
        raise TypeError("twill takes no frame in which two columns have one name")
    return columns


def from_column(column: Any) -> Any:
    """A missing cell becomes NaN, NaT or empty text, as in a table that twill reads."""
    dtype, missing = column.dtype, np.asarray(column.isna())
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(column.to_numpy())
    if dtype.kind in "mM":
        return nanoseconds(column.to_numpy(f"{dtype.kind}8[{getattr(dtype, 'unit', 'ns')}]"))
    if dtype.kind in "biufc" and not missing.any():
        return from_array(column.to_numpy(getattr(dtype, "numpy_dtype", None)))
    if dtype.kind in "iu" and any(abs(int(cell)) > 2**53 for cell in column[~missing]):
        raise OverflowError(f"column {column.name} has gaps, and integers too large for floats")
    if dtype.kind in "biufc":
        return column.to_numpy("f8", na_value=np.nan)
    cells = column.to_numpy(object)
    if all(isinstance(cell, str) for cell in cells[~missing]):
        return np.where(missing, "", cells).tolist()
    if all(isinstance(cell, datetime.date) for cell in cells[~missing]):
        return from_column(sys.modules["pandas"].to_datetime(cells))
    typed = sys.modules["pandas"].Series(cells, name=column.name).convert_dtypes()
    if typed.dtype.kind == "O":
        raise TypeError(f"column {column.name} is not all numbers, all text or all dates")
    return from_column(typed)


def is_column(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(cell, str) for cell in value)
    return isinstance(value, np.ndarray) and value.ndim == 1


def is_table(value: Any) -> bool:
    """Whether it is a record of columns that have one length."""
    return (
        type(value) is dict
        and all(map(is_column, value.values()))
        and len({len(column) for column in value.values()}) == 1
    )


def restore_frames(result: Any, frames: list[Any]) -> Any:
    """The result of a call that was given these frames, with each table in it as a frame."""
    if is_table(result):
        dtypes = {str(name): dtype for frame in frames for name, dtype in frame.dtypes.items()}
        columns = {name: restore_times(cells, dtypes.get(name)) for name, cells in result.items()}
        return sys.modules["pandas"].DataFrame(columns, copy=False)
    if isinstance(result, dict):
        return type(result)((key, restore_frames(item, frames)) for key, item in result.items())
    if isinstance(result, Case):
        return Case(*restore_frames(list(result), frames))
    if isinstance(result, list):
        return [restore_frames(item, frames) for item in result]
    return result


def restore_times(cells: Any, dtype: Any) -> Any:
    """A column that went in as times, and is still an i64, comes back as times."""
    if dtype is None or dtype.kind not in "mM" or getattr(cells, "dtype", None) != np.int64:
        return cells
    times = sys.modules["pandas"].Series(cells.view(f"{dtype.kind}8[ns]"))
    zone = getattr(dtype, "tz", None)
    return times.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else times
