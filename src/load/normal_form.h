#pragma once

#include "graph/model.h"
#include "load/external_data.h"

// The passes that complete a model once its tables are filled, in the order they are run.
namespace archdiff::load {

/// Tells weights from small constants, and fingerprints what will be compared.
void classify_tensors(graph::Model& model, bool read_weights);

/// An EPContext node may name the file that is the real network. Its bytes become an attribute.
void attach_compiled_networks(graph::Model& model, ExternalData& external);

/// For nodes that were not read from a file.
void bind_schemas(graph::Model& model);

void mark_defaults(graph::Model& model);

}  // namespace archdiff::load
