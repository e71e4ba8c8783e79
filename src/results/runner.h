#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "results/weights.h"
#include "runtime/session.h"

namespace archdiff::results {

/// Nodes of two paired graphs that should compute the same: both models, or a window of each.
struct Piece {
  Sides<graph::GraphId> graphs{graph::kMainGraph, graph::kMainGraph};
  NodeLists nodes;  // in dataflow order
  std::vector<ValuePair> exits;
  Sides<infer::Bindings> bindings;
  bool is_whole = false;
};

/// A side did not run.
struct Failure : runtime::RunError {
  Failure(const RunError& error, Side where, NodeId at)
      : RunError(error), side(where), culprit(at) {}
  Side side;
  NodeId culprit;
};

/// Runs pieces, with the weights that they need, in a worker that starts when first needed.
class Runner {
 public:
  enum class Mode : std::uint8_t { AllValues, Exits, Optimized };

  Runner(const Pair& pair, const Weights& weights, const runtime::Host& host,
         const runtime::Settings& settings)
      : pair_(pair), weights_(weights), host_(host), settings_(settings) {}

  /// The values that it computes, and those that it is fed. Throws Failure.
  runtime::Values run(Side side, const Piece& piece, const runtime::Feeds& feeds, Mode mode,
                      const runtime::Feeds& forced = {});

  /// Call it between pieces.
  void make_room();

  /// Nothing more will run: there is no runtime, or it crashed or passed a limit.
  bool has_ended() const { return fatal_.has_value(); }
  WeightsUsed weights_used() const { return used_; }
  const std::string& version() const { return version_; }

 private:
  runtime::Session make_session(Side side, bool optimize);
  std::uint64_t store(Side side, ValueId weight);

  const Pair& pair_;
  const Weights& weights_;
  const runtime::Host& host_;
  const runtime::Settings& settings_;
  std::optional<runtime::Worker> worker_;
  Sides<std::optional<runtime::Session>> sessions_;
  std::optional<runtime::RunError> fatal_;  // another worker would end the same way
  std::unordered_set<std::uint64_t> stored_;
  std::uint64_t stored_bytes_ = 0;
  bool seeds_faint_ = false;
  WeightsUsed used_ = WeightsUsed::None;
  std::string version_;
};

}  // namespace archdiff::results
