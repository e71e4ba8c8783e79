#pragma once

#include "graph/model.h"
#include "infer/shapes.h"

namespace archdiff::metrics {

/// The figures of one model file, and what they are made of. The model must outlive it.
struct Profile {
  const graph::Model* model = nullptr;
};

Profile profile(const graph::Model& model, const infer::Shapes& shapes);

}  // namespace archdiff::metrics
