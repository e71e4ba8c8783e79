#pragma once

#include "graph/model.h"

// The passes that complete a model once its tables are filled, in the order they are run.
namespace archdiff::load {

void index_uses(graph::Model& model);

/// Tells weights from small constants, and fingerprints what will be compared.
void classify_tensors(graph::Model& model, bool read_weights);

void mark_defaults(graph::Model& model);

}  // namespace archdiff::load
