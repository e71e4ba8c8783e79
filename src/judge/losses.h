#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/lifted_pair.h"
#include "judge/meter.h"
#include "judge/rounds.h"

namespace archdiff::judge {

/// Both models with their rounding put back, ready to be run.
struct Rounded {
  Rounded(const LiftedPair& exact, precision::Rounding rounding, const RunnerFor& runner_for,
          const Options& options)
      : lifted(LiftedPair::rounded(exact, rounding, options)),
        workbench(lifted->pair, lifted->shapes, runner_for, options),
        meter(workbench.bench) {}

  std::unique_ptr<LiftedPair> lifted;
  Workbench workbench;
  Meter meter;
};

/// How much rounding loses, of two models that are the same function without it.
struct Losses {
  std::optional<results::Objection> objection;
  std::optional<Trial> witness;
  std::unique_ptr<Rounded> models;  // that it is for
  std::string when;
  std::vector<results::Shift> outputs;  // that moved, the most first
  NodeId lossiest = kNone;              // of head's file
  std::string why_unmeasured;
};

/// On the ordinary inputs of `rounds`, which are those of `exact`. Examples are not among them.
Losses measure_losses(const LiftedPair& exact, Rounds& rounds, const results::LossLimit& limit,
                      const RunnerFor& runner_for, const Options& options);

}  // namespace archdiff::judge
