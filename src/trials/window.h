#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trials/sites.h"
#include "trials/trial.h"

namespace archdiff::trials {

/// Some edits and their surroundings, which can be run without the rest of the model.
struct Window {
  Piece piece;
  NodeLists core;  // the nodes whose results the exits depend on in full
  /// The sides read roots of their own, or in other shapes, so what we make up may not fit.
  bool is_open = false;
};

/// On how many sides the site's graph runs at these sizes. A window needs both.
int sides_that_run(const Pair& pair, const Sizing& sizing, Site site);

/// All the edits that touch the site, `hops` more nodes downstream, and half as many upstream.
/// Nothing if that is too large to run. `blamed` are the nodes that are known to be at fault.
std::optional<Window> cut_window(const Subject& subject, const Sizing& sizing,
                                 const Sides<std::vector<bool>>& blamed, Site site, unsigned hops);

/// Equal for windows that must give the same verdict, as those of repeated layers do.
Hash structure_of(const Subject& subject, const Sizing& sizing, const Window& window);

}  // namespace archdiff::trials
