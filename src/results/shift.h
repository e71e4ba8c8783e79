#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/comparison.h"
#include "results/observation.h"
#include "results/results.h"

namespace archdiff::results {

/// Which class or token wins in each row of an output that holds scores.
class Winners {
 public:
  /// Of results of one shape. It passes over an output that holds something else.
  void add(const std::string& name, const runtime::Result& base, const runtime::Result& head);

  /// The share of rows whose winner stayed.
  std::optional<double> agreement() const;

  /// The one that wins all of head's rows, though base tells them apart.
  std::optional<std::size_t> only_winner() const;

 private:
  double rows_ = 0;
  double kept_ = 0;
  std::map<std::size_t, Sides<double>> wins_;
  graph::DistanceSum contrast_;  // of the scores less their row's mean, which is what decides
};

/// Gathers how far the outputs moved over several samples.
class Shifts {
 public:
  void add(const std::string& name, const runtime::Result& base, const runtime::Result& head,
           const Tolerance& tolerance);
  /// The one that moved most comes first.
  std::vector<Shift> list() const;

 private:
  struct Entry {
    Shift shift;
    Winners winners;
  };
  std::map<std::string, Entry> entries_;
};

/// The node of head across which the relative error grows most, or kNone.
NodeId lossiest_node(const Pair& pair, const Sides<runtime::Values>& values);

}  // namespace archdiff::results
