#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/model.h"
#include "infer/shapes.h"
#include "metrics/metric.h"

namespace archdiff::metrics {

/// A figure that depends on shapes, and what it is made of.
struct Figure {
  std::uint64_t amount = 0;
  std::vector<std::uint64_t> shares;  // by node; what is left of the amount is the model's inputs
  Coverage coverage;
  std::vector<std::string> unknown_ops;
};

/// What running one model file would cost. The model must outlive it.
struct Profile {
  const graph::Model* model = nullptr;
  graph::DimValues dims;
  Figure macs;
  Figure peak_activation_bytes;
};

Figure count_macs(const graph::Model& model, const infer::Shapes& shapes);

/// The most bytes of inputs and computed values that are alive at once.
Figure peak_activations(const graph::Model& model, const infer::Shapes& shapes);

inline Profile profile(const graph::Model& model, const infer::Shapes& shapes) {
  return {&model, shapes.assumed, count_macs(model, shapes), peak_activations(model, shapes)};
}

}  // namespace archdiff::metrics
