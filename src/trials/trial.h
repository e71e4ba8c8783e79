#pragma once

#include <memory>
#include <vector>

#include "runtime/job.h"
#include "trials/edits.h"
#include "trials/layout.h"
#include "trials/scenario.h"
#include "trials/sizing.h"
#include "trials/weights.h"

namespace archdiff::trials {

/// A compared pair, with all that planning asks of it again and again.
struct Subject {
  /// `shapes` are at any sizes.
  Subject(const Pair& compared, const Edits& found, const Sides<infer::Shapes>& shapes)
      : pair(compared),
        edits(found),
        weights(compared, found.as_shipped),
        layouts{{compared[Side::Base], shapes.base}, {compared[Side::Head], shapes.head}} {}

  const Pair& pair;
  const Edits& edits;
  Weights weights;
  Sides<Layout> layouts;
};

/// Nodes of two paired graphs that should compute the same: both models, or a window of each.
struct Piece {
  Sides<runtime::Fragment> sides;
  /// What it is fed. A side that does not read one has kNone.
  std::vector<ValuePair> roots;
  std::vector<bool> is_unread;  // by root, in a window: only its shape counts
  std::vector<ValuePair> exits;
  WeightsUsed weights = WeightsUsed::None;

  bool is_whole() const { return sides.base.as_declared; }
  const std::vector<NodeId>& nodes(Side side) const { return sides[side].nodes; }
};

/// A value of base that head is fed in place of its own.
struct Forced {
  ValuePair values;
  graph::DataType type = graph::DataType::Undefined;  // head's

  bool operator==(const Forced&) const = default;
};

/// One run of both sides.
struct Trial {
  std::shared_ptr<const Piece> piece;
  Scenario scenario;
  std::shared_ptr<const Sizing> sizing;
  Sides<runtime::Mode> modes;
  bool only_loads = false;

  // To find out what a difference is, and where it starts.
  bool is_shaken = false;     // each real input is off by a last digit
  Hash shakes_constants = 0;  // see runtime::Fragment
  bool is_wide = false;       // in float64
  bool keeps_all = false;     // of the values, and not only the exits
  std::vector<Forced> forced;

  Cost cost(const Pair& pair) const;
  /// Whoever gives an example wants it run, within the limits of time and memory.
  bool is_of_example() const { return scenario.example != nullptr && piece->is_whole(); }
  bool is_affordable(const Pair& pair) const {
    return is_of_example() || cost(pair).fits(piece->is_whole() ? kWholeCost : kWindowCost);
  }
};

/// Both main graphs, with their own weights.
Piece whole_models(const Pair& pair);

/// Whether the runtime opens both models in reasonable time.
bool can_load_whole(const Subject& subject);
/// And with their weights.
bool can_run_whole(const Subject& subject);

/// Gives a piece the weights that it is judged with, and its exits as outputs.
void prepare(const Subject& subject, Piece& piece);

/// Without the forced values, which only a run of base can give.
runtime::Job job_for(const Pair& pair, const Trial& trial, Side side, runtime::Feeds feeds);

}  // namespace archdiff::trials
