"""Generates pairs of models, checks archdiff's report on each, and times it beside a baseline."""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper

RUNS = 5
SUITES = ("graphs", "shapes", "weights", "retrained", "zoo")
WIDTH = 8
SIZES = (10_000, 100_000, 1_000_000)
NO_VERDICT = ("--ignore", "results")
BITS = {"FLOAT": 32, "FLOAT16": 16, "BFLOAT16": 16, "FLOAT8E4M3FN": 8, "INT8": 8, "INT4": 4}


class Net:
    """Builds a graph from x to y. No inner name of one side occurs on the other."""

    def __init__(self, is_head: bool, width: int = WIDTH) -> None:
        self.is_head = is_head
        self.width = width
        self.graph = onnx.GraphProto(name="net")

    def name(self, kind: str, number: int) -> str:
        return f"/{'new' if self.is_head else 'old'}/{kind}_{number}"

    def op(self, op_type: str, *inputs: str) -> str:
        name = self.name(op_type, len(self.graph.node))
        self.graph.node.add(name=name, op_type=op_type, input=inputs, output=[name + "_out"])
        return name + "_out"

    def weight(self, *dims: int, kind: int = TensorProto.FLOAT) -> TensorProto:
        name = self.name("weight", len(self.graph.initializer))
        tensor: TensorProto = self.graph.initializer.add(name=name, data_type=kind, dims=dims)
        return tensor

    def apply(self, op_type: str, value: str, *dims: int) -> str:
        tensor = self.weight(*dims)
        tensor.raw_data = bytes(4 * int(np.prod(dims)))
        return self.op(op_type, value, tensor.name)

    def save(self, last: str, path: Path) -> None:
        self.graph.node.add(op_type="Identity", input=[last], output=["y"])
        for ports, name in ((self.graph.input, "x"), (self.graph.output, "y")):
            ports.append(helper.make_tensor_value_info(name, 1, ["rows", self.width]))
        opsets = [helper.make_opsetid("", 21)]
        onnx.save(helper.make_model(self.graph, ir_version=10, opset_imports=opsets), path)


def transformer(net: Net, nodes: int) -> str:
    """Layers with equal weights, which give the matcher no help. Head has one more node."""
    state, layers = "x", nodes // 16
    for layer in range(layers):
        normed = net.apply("LayerNormalization", state, WIDTH)
        query, key, value = (net.apply("MatMul", normed, WIDTH, WIDTH) for _ in range(3))
        scores = net.op("Softmax", net.op("MatMul", query, net.op("Transpose", key)))
        mixed = net.apply("MatMul", net.op("MatMul", scores, value), WIDTH, WIDTH)
        state = net.op("Add", state, mixed)
        up = net.apply("MatMul", net.apply("LayerNormalization", state, WIDTH), WIDTH, WIDTH)
        down = net.apply("MatMul", net.op("Mul", up, net.op("Sigmoid", up)), WIDTH, WIDTH)
        if net.is_head and layer == layers // 3:
            down = net.op("Erf", down)
        state = net.op("Add", state, down)
    return state


def chain(net: Net, nodes: int) -> str:
    value = "x"
    for number in range(nodes):
        value = net.op("Exp" if net.is_head and number == nodes // 3 else "Abs", value)
    return value


def twins(net: Net, nodes: int) -> str:
    ops = ["Abs"] * (nodes // 2 - 1) + ["Exp" if net.is_head else "Abs"]
    return net.op("Max", *(net.op(op, net.op("Sin", "x")) for op in ops))


def unrelated(net: Net, nodes: int) -> str:
    rng, values = random.Random(int(net.is_head)), ["x"]
    for _ in range(nodes):
        op = rng.choice(["Add", "Div", "Min", "Mul"])
        values.append(net.op(op, values[-1], rng.choice(values[-40:])))
    return values[-1]


def graph_pair(shape: Callable[[Net, int], str], nodes: int) -> Callable[[Path, bool], None]:
    def write(path: Path, is_head: bool) -> None:
        net = Net(is_head)
        net.save(shape(net, nodes), path)

    return write


def store_in(data: BinaryIO, tensor: TensorProto, values: bytes) -> None:
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=Path(data.name).name)
    tensor.external_data.add(key="offset", value=str(data.tell()))
    data.write(values)


def weight_pair(gibibytes: int, external: bool) -> Callable[[Path, bool], None]:
    """Matrices of 16 MiB. The sides differ in the very last element."""

    def write(path: Path, is_head: bool) -> None:
        net, value = Net(False, 2048), "x"  # equal names, or cmp would stop at the first
        matrix = np.random.default_rng(1).random(2048 * 2048, np.float32)
        with open(f"{path}.data", "wb") as data:
            for left in reversed(range(64 * gibibytes)):
                matrix[0], matrix[-1] = left, is_head and left == 0
                tensor = net.weight(2048, 2048)
                if external:
                    store_in(data, tensor, matrix.tobytes())
                else:
                    tensor.raw_data = matrix.tobytes()
                value = net.op("MatMul", value, tensor.name)
        net.save(value, path)

    return write


def retrained_pair(kind: str) -> Callable[[Path, bool], None]:
    """32 matrices of 16 MiB, whose values are all new."""
    number, count = getattr(TensorProto, kind), (16 << 23) // BITS[kind]

    def write(path: Path, is_head: bool) -> None:
        net, value, rng = Net(is_head), "x", np.random.default_rng(int(is_head))
        if kind.startswith("INT"):
            values = rng.bytes(16 << 20)
        else:
            values = (
                rng.normal(size=count).astype(helper.tensor_dtype_to_np_dtype(number)).tobytes()
            )
        with open(f"{path}.data", "wb") as data:
            for _ in range(32):
                tensor = net.weight(count // WIDTH, WIDTH, kind=number)
                store_in(data, tensor, values)
                value = net.op("CastLike", tensor.name, value)
        net.save(value, path)
        shutil.copy(f"{path}.data", f"{path}.copy")

    return write


def zoo(count: int, nodes: int, is_renamed: bool = False) -> Callable[[Path, bool], None]:
    def write(path: Path, is_head: bool) -> None:
        path.mkdir()
        files = [path / f"{'v2-' if is_renamed and is_head else ''}{n}.onnx" for n in range(count)]
        graph_pair(transformer, nodes)(files[0], is_head)
        for file in files[1:]:
            shutil.copy(files[0], file)

    return write


def load_in_python(base: Path, head: Path) -> list[str]:
    script = "import onnx, sys; list(map(onnx.load, sys.argv[1:]))"
    return [sys.executable, "-c", script, str(base), str(head)]


def cmp(suffix: str) -> Callable[[Path, Path], list[str]]:
    return lambda base, head: ["cmp", f"{base}{suffix}", f"{head}{suffix}"]


def cmp_with_copy(base: Path, _: Path) -> list[str]:
    """On head, cmp would stop at the first byte."""
    return ["cmp", f"{base}.data", f"{base}.copy"]


@dataclass
class Case:
    name: str
    write: Callable[[Path, bool], None]
    records: int | None  # None: any but none
    baseline: Callable[[Path, Path], list[str]] | None = None
    flags: tuple[str, ...] = ()


def cases(suite: str) -> Iterator[Case]:
    if suite == "graphs":
        for size in SIZES:
            pair = graph_pair(transformer, size)
            yield Case(f"transformer-{size}", pair, 1, load_in_python, NO_VERDICT)
            yield Case(f"transformer-{size}", pair, 1)
    elif suite == "shapes":
        for shape, records in ((chain, 1), (twins, 1), (unrelated, None)):
            for size in SIZES:
                pair = graph_pair(shape, size)
                yield Case(f"{shape.__name__}-{size}", pair, records, flags=NO_VERDICT)
    elif suite == "weights":
        yield Case("embedded-1GiB", weight_pair(1, False), 1, cmp(""))
        yield Case("external-1GiB", weight_pair(1, True), 1, cmp(".data"))
    elif suite == "retrained":
        for kind in BITS:
            yield Case(f"retrained-{kind}", retrained_pair(kind), 32, cmp_with_copy)
    elif suite == "zoo":
        for flags in (NO_VERDICT, ()):
            yield Case("zoo-50", zoo(50, 2_000), 50, flags=flags)
        yield Case("renamed-3000", zoo(3_000, 64, is_renamed=True), 3_000, flags=NO_VERDICT)
    elif suite == "huge":
        yield Case("external-8GiB", weight_pair(8, True), 1, cmp(".data"))
    else:
        sys.exit(f"There is no suite {suite}. Choose among {', '.join(SUITES)} and huge.")


def run_once(command: list[str]) -> tuple[float, float]:
    """Seconds and peak MiB. GNU time measures, since a child of ours would inherit our peak."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "--quiet", "--format=%M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def measure(binary: str, folder: Path, case: Case) -> str:
    paths = [folder / f"{case.name}-{side}.onnx" for side in ("base", "head")]
    for path, is_head in zip(paths, (False, True), strict=True):
        if not path.exists():
            case.write(path, is_head)
    command = [binary, "diff", *map(str, paths), *case.flags, "--format"]
    report = json.loads(subprocess.check_output([*command, "json"]))
    found = sum(len(sub["changes"]) for model in report["models"] for sub in model["sub_models"])
    if found == 0 or case.records not in (None, found):
        sys.exit(f"{case.name} gave {found} records, not {case.records}.")

    ours, theirs = [], []
    for _ in range(RUNS):
        ours.append(run_once([*command, "markdown"]))
        if case.baseline:
            theirs.append(run_once(case.baseline(*paths))[0])
    seconds = statistics.median(run[0] for run in ours)
    beside = f"{statistics.median(theirs):.2f} s" if theirs else ""
    name = " ".join([case.name, *case.flags])
    return f"| {name} | {seconds:.2f} s | {max(run[1] for run in ours):.0f} MiB | {beside} |"


def main(binary: str, folder: str, *suites: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    print("| Pair | archdiff | Peak memory | Baseline |\n|---|--:|--:|--:|")
    for suite in suites or SUITES:
        for case in cases(suite):
            print(measure(binary, Path(folder), case), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
