#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "judge/bench.h"
#include "results/loss.h"

namespace archdiff::judge {

/// How far head is from base on some inputs, all together.
struct Tally {
  std::vector<results::Loss> losses;  // those of the outputs first
  std::size_t outputs = 0;
  std::vector<Observation> compared;
  std::optional<Observation> uncompared;  // the first

  /// Of the outputs that moved, the most first.
  std::vector<results::Shift> shifts() const;
  /// The first that is past the limit, and the trial that shows it best.
  std::optional<std::pair<results::Objection, Trial>> excess(const results::LossLimit& limit) const;
};

/// Runs both models from end to end, for figures.
class Meter {
 public:
  explicit Meter(Bench& of);

  Tally measure(std::span<const trials::Scenario> scenarios);
  /// Inputs that it lacks are generated, at the first sizes that base takes.
  Tally measure(const examples::Binding& example);

  bool has_own_weights() const { return piece_->weights <= trials::WeightsUsed::Own; }

  Bench& bench;

 private:
  /// What one of a tally's losses is of.
  struct Probe {
    ValuePair exit;
    bool chooses_as_base = false;
  };

  /// False if head cannot be given base's results of that node.
  bool note_choice(NodeId node);
  void add(Tally& tally, const trials::Scenario& scenario, std::unordered_set<Hash>& fed);

  std::vector<Probe> probes_;
  std::vector<ValuePair> choices_;
  std::shared_ptr<const trials::Piece> piece_;
  Tally blank_;
};

}  // namespace archdiff::judge
