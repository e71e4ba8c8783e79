#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/comparison.h"
#include "results/loss_limit.h"
#include "results/observation.h"
#include "results/shift.h"

namespace archdiff::results {

/// What rounding does to one value, over all samples together.
class Loss {
 public:
  /// After a choice, as of the best boxes, a value may rightly come in another order or number.
  enum class Choices : std::uint8_t {
    None,
    Checked,  // by a run in which head chooses as base does
    Hidden,   // in a subgraph or a fused op
  };

  Loss(std::string name, Choices choices) : name_(std::move(name)), choices_(choices) {}

  /// `tolerance` tells only which elements do not count.
  void add(const runtime::Result& base, const runtime::Result& head, Tolerance tolerance);

  Shift shift() const;
  std::optional<Objection> objection(const LossLimit& limit) const;

  /// The one that shows it best, counted from 0 as they were added.
  std::size_t worst_sample() const { return worst_.second; }

 private:
  struct Sums {
    graph::PairSums squares;
    double count = 0;
    double base = 0;
    double zeros = 0;          // of base
    bool are_shares = true;    // base's lie between 0 and 1
    double lowest = HUGE_VAL;  // of head
    double highest = -HUGE_VAL;

    void add(double was, double now);
    double size() const { return std::sqrt(squares.first / count); }
    double error() const { return std::sqrt(squares.moved / count); }
    double spread() const;
  };

  /// The rank, an axis, and its size.
  using Axis = std::array<std::size_t, 3>;

  void add_numbers(const runtime::Array& base, const runtime::Array& head,
                   const Tolerance& tolerance);
  bool is_lost(const Sums& slice, const LossLimit& limit) const;
  std::optional<Objection> lost_slice(const LossLimit& limit) const;

  std::string name_;
  Choices choices_;
  Sums all_;
  std::map<Axis, std::vector<Sums>> slices_;
  Winners winners_;
  double least_step_ = HUGE_VAL;  // the smallest of head's numbers that is not 0
  Sides<double> squares_{};       // of all numbers, whatever their shapes
  double labels_ = 0;
  double other_labels_ = 0;
  double other_shapes_ = 0;
  bool has_new_nan_ = false;
  std::size_t samples_ = 0;
  std::pair<double, std::size_t> worst_{-1, 0};
};

}  // namespace archdiff::results
