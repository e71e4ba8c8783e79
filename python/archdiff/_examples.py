"""Writes examples: the real inputs of a model, and what its source computed from them."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import os
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from archdiff._errors import Error


class Leaf(NamedTuple):
    """A tensor, named by the way to it as exporters do: `past_0_1` for `past[0][1]`."""

    name: str
    array: Any
    is_number: bool = False  # of Python's, which only some exporters make an input of


def as_array(value: Any) -> Any:
    """A copy in NumPy, also of a PyTorch tensor."""
    import numpy

    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if "bfloat16" in str(value.dtype) else value).numpy()
    array = numpy.array(value)
    is_text = array.dtype == object and all(isinstance(item, str) for item in array.flat)
    return array.astype(str) if is_text else array


def save(path: Path, arrays: Mapping[str, Any]) -> None:
    """As `numpy.savez`, but for any names, and with equal bytes for equal arrays."""
    import numpy

    with zipfile.ZipFile(path, "w") as archive:
        for name, value in arrays.items():
            array = as_array(value)
            if array.dtype == object:
                raise Error(f"{name}: is no tensor. Give numbers or text, in one shape.")
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                numpy.save(file, array)


def record(
    path: str | os.PathLike[str],
    module: Callable[..., Any],
    args: Any = (),
    name: str = "eager",
    *,
    kwargs: Mapping[str, Any] | None = None,
) -> Path:
    """Runs `module`, and writes its inputs and outputs beside its export at `path`.

    `args` and `kwargs` are as for `torch.onnx.export`, though with any values that the export is
    meant to serve. Gives the path of the example, `STEM.NAME.npz`.
    """
    import onnx

    path = Path(path)
    if not name or "/" in name:
        raise Error(f"{name!r} is no name for an example. Give one that a file can have.")
    if not path.is_file():
        raise Error(f"{path}: is not there. Export the model first.")
    graph = onnx.load(path, load_external_data=False).graph
    defaults = {tensor.name for tensor in graph.initializer}

    args, kwargs = _split(module, args, kwargs)
    inputs = [leaf for item in _named(module, args, kwargs) for leaf in _leaves(*item)]
    arrays = _assign(path, "input", [p for p in graph.input if p.name not in defaults], inputs)
    with _inference(module):
        outputs = list(_leaves("", module(*args, **kwargs)))
    arrays = _assign(path, "output", list(graph.output), outputs) | arrays

    example = path.with_name(f"{path.stem}.{name}.npz")
    save(example, arrays)
    return example


def _signature(module: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(getattr(module, "forward", module))
    except (TypeError, ValueError):
        return None


def _split(
    module: Callable[..., Any], args: Any, kwargs: Mapping[str, Any] | None
) -> tuple[tuple[Any, ...], Mapping[str, Any]]:
    """A dictionary at the end holds the keyword arguments, if the module has such."""
    args = tuple(args) if type(args) in (tuple, list) else (args,)
    if kwargs is None and args and isinstance(args[-1], Mapping):
        with contextlib.suppress(TypeError):
            if signature := _signature(module):
                signature.bind(*args[:-1], **args[-1])
            return args[:-1], args[-1]
    return args, kwargs or {}


def _named(
    module: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[tuple[str, Any]]:
    """In the order of the parameters."""
    signature = _signature(module)
    if signature is None:
        return [("args", args), *kwargs.items()]
    named: list[tuple[str, Any]] = []
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        is_rest = signature.parameters[name].kind == inspect.Parameter.VAR_KEYWORD
        named += value.items() if is_rest else [(name, value)]
    return named


def _leaves(name: str, value: Any) -> Iterator[Leaf]:
    if isinstance(value, bool | int | float) or hasattr(value, "shape"):
        yield Leaf(name, as_array(value), not hasattr(value, "shape"))
        return
    for key, part in _parts(value):
        yield from _leaves(f"{name}_{key}".removeprefix("_"), part)


def _parts(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, tuple | list):
        return list(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    if dataclasses.is_dataclass(value):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    # Such as a cache of transformers, which its exporter has made known to PyTorch.
    trees = sys.modules.get("torch.utils._pytree")
    parts = trees.tree_leaves(value) if trees else [value]
    if len(parts) != 1 or parts[0] is not value:
        return list(enumerate(parts))
    return list(enumerate(value.to_legacy_cache())) if hasattr(value, "to_legacy_cache") else []


@contextlib.contextmanager
def _inference(module: Any) -> Iterator[None]:
    """Without dropout. Gradients stay as they were for the export, since kernels go by them."""
    parts = module.modules() if hasattr(module, "modules") else ()
    training = [part for part in parts if part.training]
    try:
        for part in training:
            part.training = False
        yield
    finally:
        for part in training:
            part.training = True


def _assign(path: Path, kind: str, ports: list[Any], leaves: list[Leaf]) -> dict[str, Any]:
    """By name where that tells, and the rest in order. An exporter leaves out what is not used."""
    arrays: dict[str, Any] = {}
    for port in ports:
        # What the dynamo exporter called it before it got the user's name.
        notes = {entry.key: entry.value for entry in getattr(port, "metadata_props", ())}
        source = notes.get("pkg.torch.onnx.original_node_name") if kind == "input" else None
        for name in (source, port.name):
            at = next((at for at, leaf in enumerate(leaves) if leaf.name == name), None)
            if at is not None and port.name not in arrays:
                arrays[port.name] = leaves.pop(at).array
    ports = [port for port in ports if port.name not in arrays]
    for rest in (leaves, [leaf for leaf in leaves if not leaf.is_number]):
        # An output that no longer has the declared type or shape is just what is to be found.
        is_whole = kind == "output" and len(rest) == len(ports)
        first = list(range(len(ports))) if is_whole else _in_order(ports, rest)
        last = _in_order(ports[::-1], rest[::-1])
        if first is not None and (
            is_whole or first == [len(rest) - 1 - at for at in (last or [])[::-1]]
        ):
            return arrays | {p.name: rest[at].array for p, at in zip(ports, first, strict=True)}
    tensors = [
        f"{leaf.name or kind}: {leaf.array.dtype}{list(leaf.array.shape)}" for leaf in leaves
    ]
    raise Error(
        f"{path}: cannot tell which tensor is which {kind}, for {[port.name for port in ports]} "
        f"among {tensors}. Give the arguments of the export, and name its {kind}s after them."
    )


def _in_order(ports: list[Any], leaves: list[Leaf]) -> list[int] | None:
    """For each port, the first leaf after the last port's that suits it."""
    places = iter(range(len(leaves)))
    found = [next((at for at in places if _suits(port, leaves[at].array)), -1) for port in ports]
    return None if -1 in found else found


def _suits(port: Any, array: Any) -> bool:
    import onnx

    tensor = port.type.tensor_type
    kind = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).kind if tensor.elem_type else "V"
    is_alike = kind in "VO" or kind.replace("u", "i") == array.dtype.kind.replace("u", "i")
    return is_alike and (not tensor.HasField("shape") or len(tensor.shape.dim) == array.ndim)
