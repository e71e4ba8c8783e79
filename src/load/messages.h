#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "load/source.h"

// The larger messages of onnx.proto, each split into its fields and no further. Whatever no
// stage asks for is dropped here, and whatever we do not know is kept as bytes.
namespace archdiff::load {

using Views = std::vector<std::string_view>;

struct OpName {
  std::string_view domain;
  std::string_view type;
  std::string_view overload;

  bool operator==(const OpName&) const = default;

  struct Hasher {
    Hash operator()(const OpName& op) const {
      return hash_bytes(op.type) + (op.domain.empty() && op.overload.empty()
                                        ? 0
                                        : mix(hash_bytes(op.domain), hash_bytes(op.overload)));
    }
  };
};

struct NodeMessage {
  OpName op;
  std::string_view name;
  Views inputs;
  Views outputs;
  Views attributes;
  std::string scope;
  std::string_view stack_trace;
  std::string_view class_hierarchy;
  std::size_t trace_bytes = 0;  // of all its metadata
  std::string unknown;

  /// Reuses this object's memory.
  void read(std::string_view message);

 private:
  void read_metadata(std::string_view entry);
};

struct ValueInfoMessage {
  std::string_view name;
  std::string_view type;
  std::string unknown;
};

struct GraphMessage {
  Views nodes;
  Views initializers;
  Views sparse_initializers;
  std::vector<ValueInfoMessage> inputs;
  std::vector<ValueInfoMessage> outputs;
  std::vector<ValueInfoMessage> value_infos;
  std::string_view range_constraints;  // from PyTorch's exporter
  std::string unknown;

  /// Protobuf merges a message that stands twice, and so does a second call.
  void merge(std::string_view message, Source& source);
};

struct FunctionMessage {
  OpName id;
  GraphMessage body;
  Views parameters;  // names
  Views defaults;    // attributes
  graph::Opsets opsets;
};

struct ModelMessage {
  std::int64_t ir_version = 0;
  std::string_view producer;
  std::string_view producer_version;
  std::map<std::string, std::string> metadata;
  bool has_graph = false;
  GraphMessage graph;
  Views functions;
  graph::Opsets opsets;
  std::string training_info;
  std::string unknown;
};

FunctionMessage read_function_message(std::string_view message);
ModelMessage read_model_message(Source& source);

}  // namespace archdiff::load
