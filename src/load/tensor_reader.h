#pragma once

#include <string_view>

#include "graph/tensor.h"
#include "load/external_data.h"
#include "load/source.h"

namespace archdiff::load {

struct NamedTensor {
  std::string_view name;
  graph::Tensor tensor;
};

/// Reads tensor messages. Small values are copied; large ones are only located.
class TensorReader {
 public:
  TensorReader(Source& source, ExternalData& external) : source_(source), external_(external) {}

  NamedTensor read_dense(std::string_view message);
  NamedTensor read_sparse(std::string_view message);

 private:
  struct Stored;

  void place_values(const Stored& stored, graph::Tensor& tensor);
  graph::TensorData keep(std::string_view bytes) const;

  Source& source_;
  ExternalData& external_;
};

/// A tensor without data, its sizes worked out and checked.
graph::Tensor make_tensor(graph::DataType type, std::vector<std::int64_t> dims,
                          std::string_view name);

}  // namespace archdiff::load
