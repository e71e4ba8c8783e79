#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/lifted_pair.h"
#include "judge/rounds.h"
#include "results/loss.h"

namespace archdiff::judge {

/// How much rounding loses, of two models that are the same function without it.
class Losses {
 public:
  /// Runs both sides with the rounding put back, on the ordinary inputs of `rounds`, which are
  /// those of `exact`.
  Losses(const LiftedPair& exact, Rounds& rounds, const results::LossLimit& limit,
         const RunnerFor& runner_for, const Options& options);

  std::optional<results::Objection> objection;
  std::optional<Trial> witness;  // of bench()
  std::string when;
  std::vector<results::Shift> outputs;  // that moved, the most first
  NodeId lossiest = kNone;              // of head's file
  std::string why_unmeasured;

  Bench& bench() { return rounds_->bench; }

 private:
  struct Measured {
    Measured(const LiftedPair& exact, precision::Rounding rounding, const RunnerFor& runner_for,
             const Options& options);

    std::unique_ptr<LiftedPair> lifted;
    std::unique_ptr<runtime::Runner> runner;
    trials::Edits edits;
    trials::Subject subject;
    trials::Inputs inputs;
    Bench bench;
  };

  struct Tally {
    std::vector<results::Loss> losses;  // by exit
    std::vector<Trial> trials;          // that were compared
    std::optional<results::Objection> obstacle;
  };

  void make_piece();
  Tally measure(const std::vector<trials::Scenario>& scenarios);
  void conclude(const Tally& tally, const results::LossLimit& limit);

  std::unique_ptr<Measured> rounds_;
  std::shared_ptr<const trials::Piece> piece_;
  std::vector<results::Loss> blank_;  // by exit: the outputs, and then what choices are made from
  std::size_t outputs_ = 0;
};

}  // namespace archdiff::judge
