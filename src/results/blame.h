#pragma once

#include <vector>

#include "results/agreement.h"
#include "results/runner.h"
#include "results/tally.h"

namespace archdiff::results {

/// What every way of judging works with.
struct Context {
  const Pair& pair;
  const Edits& edits;
  const Weights& weights;
  Runner& runner;
  Tally& tally;
};

/// Edited nodes, and what they were found to do.
struct Cause {
  Outcome outcome;
  NodeLists nodes;
};

/// For a piece whose exits disagree in `values`, which are all that its nodes compute on `feeds`.
/// Never empty. `forced` holds head's values that earlier samples found at fault, and gets more.
std::vector<Cause> find_causes(const Context& context, const Piece& piece,
                               const runtime::Feeds& feeds, Sides<runtime::Values> values,
                               const Tolerance& tolerance, std::vector<ValuePair>& forced);

}  // namespace archdiff::results
