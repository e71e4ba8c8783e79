#pragma once

#include <span>
#include <string_view>

#include "graph/model.h"
#include "load/external_data.h"
#include "load/source.h"

namespace archdiff::load {

struct NamedTensor {
  std::string_view name;
  graph::Tensor tensor;
};

/// Makes tensors. Small values are copied into the arena; large ones are only located.
class TensorReader {
 public:
  TensorReader(Source& source, ExternalData& external, Arena& arena)
      : source_(source), external_(external), arena_(arena) {}

  NamedTensor read_dense(std::string_view message);
  NamedTensor read_sparse(std::string_view message);
  /// The tensor that a Constant's value_float, value_ints or the like stands for.
  graph::Tensor from_list(const graph::Attribute& attribute);
  /// Its sizes are worked out and checked. `name` is for errors.
  graph::Tensor without_data(graph::DataType type, std::span<const std::int64_t> dims,
                             std::string_view name);

 private:
  struct Stored;

  void place_values(const Stored& stored, graph::Tensor& tensor);
  graph::TensorData keep(std::string_view bytes);

  Source& source_;
  ExternalData& external_;
  Arena& arena_;
};

}  // namespace archdiff::load
