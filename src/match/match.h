#pragma once

#include <cstdint>
#include <optional>

#include "graph/model.h"
#include "match/matching.h"

namespace archdiff::match {

struct Options {
  /// Pair the model's ports by position rather than by name.
  bool ignore_port_names = false;
  unsigned threads = 1;
  /// In steps of work, so that the result never depends on the machine. Default: by model size.
  std::optional<std::uint64_t> budget;
};

Matching match_models(const graph::Model& base, const graph::Model& head,
                      const Options& options = {});

}  // namespace archdiff::match
