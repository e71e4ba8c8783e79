#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/comparison.h"
#include "results/observation.h"
#include "results/results.h"

namespace archdiff::results {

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
    double rows = 0;
    double kept = 0;
  };
  std::map<std::string, Entry> entries_;
};

/// The node of head across which the relative error grows most, or kNone.
NodeId lossiest_node(const Pair& pair, const Sides<runtime::Values>& values);

/// Whether a new QuantizeLinear, or an op like it, got many values beyond its fixed range.
bool saturates(const Pair& pair, const trials::Edits& edits, const Sides<runtime::Values>& values);

}  // namespace archdiff::results
