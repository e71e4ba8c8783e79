"""tables.py HOME [TARGET...]: writes each target's table. src/targets/table.cc has the format."""

import json
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from builds import HERE, Build, newest_package, prepare

TABLES = HERE.parents[1] / "src/targets/tables"
DOMAINS = ("", "ai.onnx.ml", "com.microsoft")
OLDEST_OPSET = 7  # that the runtime vouches for
ANY = 2**64 - 1
CPP_NAMES = {
    "signed char": "int8",
    "unsigned char": "uint8",
    "short": "int16",
    "unsigned short": "uint16",
    "int": "int32",
    "unsigned int": "uint32",
    "long": "int64",
    "unsigned long": "uint64",
    "MLFloat16": "float16",
    "Int4x2Base<true>": "int4",
    "Int4x2Base<false>": "uint4",
    "Int2x4Base<true>": "int2",
    "Int2x4Base<false>": "uint2",
    "Float4E2M1x2": "float4e2m1",
}

Record = dict[str, Any]
ByOp = dict[tuple[str, str], list[Record]]


def bit_of(name: str) -> int:
    """Of a type as ONNX or C++ spells it. 0 unless it is a tensor or a sequence of them."""
    name = name.replace("onnxruntime::", "").replace(" >", ">")
    found = re.fullmatch(r"(seq\()?tensor\((\w+)\)+|(Sequence)?TensorType<(.*)>", name)
    if not found:
        return 0
    element = found[2] or ("string" if "string" in found[4] else CPP_NAMES.get(found[4], found[4]))
    number: int = onnx.TensorProto.DataType.Value(element.upper())
    return 1 << (number + (32 if found[1] or found[3] else 0))


def by_op(records: list[Record], provider: str = "") -> ByOp:
    groups: ByOp = defaultdict(list)
    for record in records:
        if record["domain"] in DOMAINS and record.get("provider", "").lower().startswith(provider):
            groups[record["domain"], record["op"]].append(record)
    return groups


def masks_of(kernel: Record) -> dict[str, int]:
    return {label: sum({*map(bit_of, names)}) for label, names in kernel["types"].items()}


def joined(kernels: list[dict[str, int]]) -> list[dict[str, int]]:
    """Two that differ in one label are as good as one that has both sets there."""
    kernels = sorted(kernels, key=lambda masks: sorted(masks.items()))
    for first, one in enumerate(kernels):
        for other in kernels[first + 1 :]:
            labels = [label for label in one | other if one.get(label) != other.get(label)]
            if len(labels) <= 1:
                union = {label: one.get(label, ANY) | other.get(label, ANY) for label in labels}
                rest = [each for each in kernels if each is not one and each is not other]
                return joined([one | union, *rest])
    return kernels


def ports_text(labels: list[str], masks: dict[str, int]) -> str:
    words = ["" if masks.get(label, ANY) == ANY else f"{masks[label]:x}" for label in labels]
    while len(words) > 1 and words[-1] == words[-2]:
        words.pop()
    return ",".join(words)


def kernel_texts(schema: Record, kernels: list[Record]) -> list[str]:
    """A range of versions with no end holds only its first."""
    by_host: dict[tuple[int, ...], list[dict[str, int]]] = defaultdict(list)
    for kernel in kernels:
        first, last = kernel["versions"]
        if first == schema["since"] or first < schema["since"] <= last < 1000:
            by_host[tuple(kernel.get("host", (0, 0)))].append(masks_of(kernel))
    return sorted(
        {
            "/".join(ports_text(labels, masks) for labels in schema["labels"])
            + ("/{:x}/{:x}".format(*host) if any(host) else "")
            for host, alike in by_host.items()
            for masks in joined(alike)
        }
    )


def body_words(schema: Record) -> list[str]:
    """From which opset on ONNX spells the op out in others."""
    if not onnx.defs.has(schema["op"], schema["since"], schema["domain"]):
        return []
    own: Any = onnx.defs.get_schema(schema["op"], schema["since"], schema["domain"])
    opsets = [*own.function_opset_versions, *own.context_dependent_function_opset_versions]
    return [f"expands={min(opsets)}"] if opsets else []


def op_lines(schemas: ByOp, kernels: dict[str, ByOp], are_own: bool) -> Iterator[str]:
    for key in kernels["cpu"].keys() | kernels.get("gpu", {}).keys():
        if key not in schemas and not are_own:
            schemas[key] = [{"domain": key[0], "op": key[1], "since": 1, "labels": [[], []]}]
    for key, versions in sorted(schemas.items()):
        old = [s["since"] for s in versions if s["since"] <= OLDEST_OPSET and not key[0]]
        for schema in sorted(versions, key=lambda s: s["since"]):
            if schema["since"] < max(old, default=0):
                continue
            words = ["op", "::".join(filter(None, key)), str(schema["since"])]
            words += ["gone"] if schema.get("is_deprecated") else []
            words += body_words(schema)
            if key[0] == "com.microsoft" and "attributes" in schema:
                # A later release may take more than the one whose schemas stand in for its own.
                named = sorted(schema["attributes"].items())
                names = [name + "!" * needed for name, needed in named if needed or are_own]
                words.append("ports={},{}".format(*(schema["most"] if are_own else (999, 999))))
                words.append("attributes=" + ",".join(names if are_own else [*names, "*"]))
            texts = {kind: kernel_texts(schema, listed[key]) for kind, listed in kernels.items()}
            if texts.get("capture") == texts.get("gpu"):
                texts.pop("capture", None)
            yield " ".join(words + [f"{kind}={text}" for kind in texts for text in texts[kind]])


def write_model(folder: Path, op: str = "Neg", ir: int = 8, **opsets: int) -> Path:
    imports = json.dumps({"": 17} | opsets)[1:-1]
    header = f"<ir_version: {ir}, opset_import: [{imports}]>"
    model = onnx.parser.parse_model(f"{header} g (float[2] x) => (float[2] y) {{ y = {op}(x) }}")
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def limit_in(build: Build, model: Path, words: str) -> str:
    """A build says its limit when it refuses a model that is past it."""
    refusal = build.open(model).stderr
    if found := re.search(words + r" (\d+)", refusal):
        return found[1]
    raise SystemExit(f"The build does not tell its limit: {refusal}")


def read_kernels(build: Build, model: Path, capture: bool) -> list[Record]:
    done = build.open(model, capture)
    if done.returncode != 0:
        raise SystemExit(f"The build opens no model: {done.stderr}")
    return list(json.loads(done.stdout))


def check_against(public: ByOp, read: ByOp) -> None:
    def plain(kernels: ByOp) -> set[str]:
        return {
            f"{key} {kernel['versions']} {sorted(masks_of(kernel).items())}"
            for key, alike in kernels.items()
            for kernel in alike
        }

    if not read or (public and plain(public) != plain(read)):
        raise SystemExit("The kernels were misread. Bring KernelDef in list_kernels.cc up to date.")


def table_lines(build: Build, folder: Path) -> Iterator[str]:
    yield "ir " + limit_in(build, write_model(folder, ir=99), "max supported IR version:")
    for domain in DOMAINS:
        model = write_model(folder, "Neg", 8, **{domain: 99})
        yield f"opset {domain or 'ai.onnx'} {limit_in(build, model, 'is till opset')}"
    registry = build.registry()
    kernels = {"cpu": by_op(registry["kernels"], "cpu")}
    if build.library:
        usual, capturing = (read_kernels(build, write_model(folder), on) for on in (False, True))
        kernels = {"cpu": by_op(usual, "cpu"), "gpu": by_op(usual, build.provider)}
        kernels["capture"] = by_op(capturing, build.provider)
        check_against(by_op(registry["kernels"], build.provider), kernels["gpu"])
        if build.open(write_model(folder, "Hardmax"), capture=True).returncode == 0:
            yield "captures-cpu"
    yield from op_lines(by_op(registry["schemas"]), kernels, build.provider != "webgpu")


def main() -> None:
    home, named = Path(sys.argv[1]), sys.argv[2:]
    for target in named or sorted(table.stem for table in TABLES.glob("*.txt")):
        if not re.fullmatch(r"(cpu|cuda|webgpu)@\d+\.\d+", target):
            raise SystemExit(
                f"{target} is no target. Write it as in cpu@1.22, cuda@1.22, webgpu@1.31."
            )
        provider, release = target.split("@")
        table = TABLES / f"{target}.txt"
        package = newest_package(provider, release) if named else table.read_text().split()[1]
        with tempfile.TemporaryDirectory() as scratch:
            lines = list(table_lines(prepare(provider, release, package, home), Path(scratch)))
        table.write_text("\n".join([f"build {package}", *lines, ""]))
        print(f"{target}: {len(lines)} lines, from {package}")


if __name__ == "__main__":
    main()
