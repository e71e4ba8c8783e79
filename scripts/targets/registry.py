"""Run by a build's own Python. With a model, opens it; else prints its kernels and schemas."""

import json
import sys

import onnxruntime
from onnxruntime.capi import _pybind_state as registry

if len(sys.argv) > 1:
    onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
    sys.exit()

kernels = [
    {
        "provider": kernel.provider,
        "domain": kernel.domain,
        "op": kernel.op_name,
        "versions": kernel.version_range,
        "types": kernel.type_constraints,
    }
    for kernel in registry.get_all_opkernel_def()
]
schemas = [
    {
        "domain": schema.domain,
        "op": schema.name,
        "since": schema.since_version,
        "is_deprecated": schema.deprecated,
        "labels": [[port.typeStr for port in ports] for ports in (schema.inputs, schema.outputs)],
        "most": [schema.max_input, schema.max_output],
        "attributes": {name: each.required for name, each in schema.attributes.items()},
    }
    for schema in registry.get_all_operator_schema()
]
json.dump({"kernels": kernels, "schemas": schemas}, sys.stdout)
