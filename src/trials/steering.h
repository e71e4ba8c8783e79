#pragma once

#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "trials/decisions.h"
#include "trials/inputs.h"

namespace archdiff::trials {

/// A decision of the change that no trial turned, though some input may.
struct Unreached {
  Side side = Side::Head;
  NodeId node = kNone;
  std::string input;  // a symbol or an input that would turn it; empty for an activation
  std::int64_t at = 0;
};

/// Plans the trials that put each decision of a piece on both sides of where it switches, from what
/// earlier trials showed.
class Steering {
 public:
  /// `decisions` are watched in the anchor's piece.
  Steering(const Subject& subject, const Inputs& inputs, std::vector<Decision> decisions,
           Trial anchor);

  /// Every trial of the piece counts. `values` is null if base did not run.
  void note(const Trial& trial, const Sides<runtime::Values>* values);
  /// Empty when no more can be reached.
  std::vector<Trial> next_round();

  std::vector<Unreached> unreached() const;
  /// The nodes of the change's decisions that went both ways.
  std::set<std::pair<Side, NodeId>> turned() const;

 private:
  /// The least and the greatest first - second.
  struct Reach {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    bool is_in_band = false;
  };
  /// A size, or the numbers of an integer input.
  struct Knob {
    std::string name;
    std::optional<std::size_t> root;
    graph::SizeRange range;
    bool is_batch = false;
    std::set<std::int64_t> tried;
  };
  /// One decision, in one call of its function.
  struct Gauge {
    const Decision* decision = nullptr;
    Reach reach;
    std::map<std::size_t, std::map<std::int64_t, Reach>> curves;  // by knob and its setting
    /// Of a real one, downwards and upwards: how far past 0 it got by magnitude alone, and how.
    std::array<std::pair<double, Scenario>, 2> furthest{{{-HUGE_VAL, {}}, {-HUGE_VAL, {}}}};
    std::optional<Unreached> obstacle;

    bool has_turned() const {
      return reach.low < 0 && reach.high > 0 && (!decision->band || reach.is_in_band);
    }
  };
  struct Setting {
    std::size_t knob = 0;
    std::int64_t at = 0;

    bool operator==(const Setting&) const = default;
  };

  bool is_pending(Setting setting) const;
  Trial trial_at(Setting setting) const;
  void add_probes();
  bool follows_ids(const Gauge& gauge) const;
  void aim(Gauge& gauge);
  void aim_real(const Gauge& gauge);
  bool propose(Setting setting, bool is_needed);
  void propose(const Scenario& scenario);

  const Subject& subject_;
  const Inputs& inputs_;
  std::vector<Decision> decisions_;
  Trial start_;
  std::vector<Knob> knobs_;
  std::map<std::pair<std::size_t, std::size_t>, Gauge> gauges_;  // by decision and call
  std::vector<std::pair<Scenario, Setting>> settings_;           // of the trials that were planned
  std::size_t settled_ = 0;                                      // of these, in earlier rounds
  std::vector<Scenario> real_scenarios_;
  std::vector<Trial> round_;
  unsigned rounds_ = 0;
  unsigned optional_trials_ = 0;
  bool is_start_refused_ = false;
  Trial anchor_;
};

/// Makes a piece give the values that `decisions` need.
void watch(Piece& piece, const std::vector<Decision>& decisions);

}  // namespace archdiff::trials
