"""Models in ONNX text syntax, and the records of their diff in a form that is easy to assert."""

import sys

import onnx

sys.setrecursionlimit(20_000)  # a report nests as deep as its model

IMPORTS = '"": 21, "com.microsoft": 1, "local": 1, "other": 1'


def parse(text, imports=IMPORTS, ir_version=10):
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]>\n{text}")


def function(text, domain="local", extra=""):
    return f'\n<domain: "{domain}", {extra} opset_import: [{IMPORTS}]>\n{text}'


def leaves(changes, path=()):
    """Each innermost record, with the subgraphs and functions that lead to it."""
    for change in changes:
        here = (*path, change["subgraph"]) if change.get("subgraph") else path
        if not change.get("changes"):
            yield here, change
        elif change["kind"] == "function_change":
            yield from leaves(change["changes"], (*here, change["function"]["name"]))
        else:
            yield from leaves(change["changes"], here)


def brief(path, change):
    """As in `then_branch/changed_attrs Concat axis: 0 -> 1`."""
    words = [change["kind"]]
    if change.get("port"):
        words.append(change["port"])
    elif change.get("function"):
        words.append(change["function"]["name"])
    elif change.get("op") and not change.get("tensor"):
        words.append(change["op"])
    if change["kind"] not in ("added_node", "removed_node", "replaced_node"):
        for detail in change.get("details", []):
            words.append(f"{detail['field']}: {detail.get('base')} -> {detail.get('head')}")
    return "/".join([*path, " ".join(words)])


class Diff:
    def __init__(self, report):
        self.sub_model = report["models"][0]["sub_models"][0]
        self.severity = report["severity"]
        self.changes = self.sub_model["changes"]
        self.leaves = [change for _, change in leaves(self.changes)]
        self.records = [brief(path, change) for path, change in leaves(self.changes)]
        self.warnings = " ".join(self.sub_model.get("warnings", []))


def write_model(path, model):
    path.parent.mkdir(exist_ok=True)
    model = parse(model) if isinstance(model, str) else model
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return path
