#pragma once

#include <cstdint>

// The field numbers of onnx.proto.
namespace archdiff::load {

namespace node_field {
enum : std::uint8_t {
  Input = 1,
  Output,
  Name,
  OpType,
  Attribute,
  Doc,
  Domain,
  Overload,
  Metadata,
  Devices
};
}
namespace value_info_field {
enum : std::uint8_t { Name = 1, Type, Doc, Metadata };
}
namespace graph_field {
enum : std::uint8_t {
  Node = 1,
  Name,
  Initializer = 5,
  Doc = 10,
  Input,
  Output,
  ValueInfo,
  Quantization,
  Sparse,
  Metadata
};
}
namespace function_field {
enum : std::uint8_t {
  Name = 1,
  Input = 4,
  Output,
  Parameter,
  Node,
  Doc,
  Opset,
  Domain,
  Default,
  ValueInfo,
  Overload,
  Metadata
};
}
namespace model_field {
enum : std::uint8_t {
  IrVersion = 1,
  Producer,
  ProducerVersion,
  Domain,
  Version,
  Doc,
  Graph,
  Opset,
  Metadata = 14,
  Training = 20,
  Function = 25,
  Devices
};
}

namespace tensor_field {
enum : std::uint8_t {
  Dims = 1,
  Type = 2,
  Segment = 3,
  Floats = 4,
  Int32s = 5,
  Strings = 6,
  Int64s = 7,
  Name = 8,
  Raw = 9,
  Doubles = 10,
  Uint64s = 11,
  Doc = 12,
  External = 13,
  Location = 14,
  Metadata = 16,
};
}

namespace type_field {
enum : std::uint8_t {
  Tensor = 1,
  Sequence = 4,
  Map = 5,
  Denotation = 6,
  Opaque = 7,
  Sparse = 8,
  Optional = 9
};
}

namespace attribute_field {
enum : std::uint8_t {
  Name = 1,
  Float,
  Int,
  String,
  Tensor,
  Graph,
  Floats,
  Ints,
  Strings,
  Tensors,
  Graphs,
  Doc = 13,
  TypeProto,
  TypeProtos,
  Type = 20,
  Reference,
  SparseTensor,
  SparseTensors
};
}

}  // namespace archdiff::load
