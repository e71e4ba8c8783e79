#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "results/blame.h"
#include "results/comparison.h"
#include "results/observation.h"
#include "results/shift.h"
#include "trials/inputs.h"

namespace archdiff::judge {

using diff::Pair;
using graph::kNone;
using graph::NodeId;
using results::Cause;
using results::Observation;
using results::Series;
using trials::Trial;
using trials::ValuePair;
using Outcome = Observation::Outcome;

/// An observation, with the values that it rests on.
struct Seen {
  Observation observation;
  Sides<runtime::Values> values;
  results::Standard standard;

  bool has_values() const {
    return observation.outcome != Outcome::NotRun && !observation.errors.base;
  }
};

/// Takes trials to the runner, within the pair's budget, and tells what each showed.
class Bench {
 public:
  Bench(const trials::Subject& of, const trials::Inputs& source, runtime::Runner& runs);

  /// A difference may yet be rounding, and has no nodes to blame.
  Seen observe(const Trial& trial);
  /// Nothing if the trial would feed its piece what an earlier one did.
  std::optional<Seen> observe_if_new(const Trial& trial, std::unordered_set<Hash>& fed);

  /// Compares nothing. A side that is not wanted has an empty run.
  Sides<runtime::Run> run(const Trial& trial, const trials::Sample& sample, Sides<bool> sides);

  /// Turns a difference into agreement if rounding explains it.
  void rule_out_rounding(Seen& seen);
  /// Fills in the nodes behind a difference, and gives the values that take it away.
  std::optional<std::vector<trials::Forced>> blame(Seen& seen);

  const trials::Subject& subject;
  const Pair& pair;
  const trials::Inputs& inputs;
  runtime::Runner& runner;

 private:
  Seen unrun(const Trial& trial, results::Objection why) const;
  Seen observe(const Trial& trial, const trials::Sample& sample);
  void compare(Seen& seen) const;
  /// False if no constant is inexact.
  bool add_rounding_noise(results::Standard& standard, const Trial& trial,
                          std::span<const ValuePair> compared,
                          const Sides<runtime::Values>& values);

  trials::Cost spent_;
  Sides<bool> has_inexact_;
};

/// Of the outputs of a run of the whole models.
void add_shifts(results::Shifts& shifts, const Seen& seen);

}  // namespace archdiff::judge
