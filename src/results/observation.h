#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/cause.h"
#include "runtime/run_error.h"
#include "trials/steering.h"
#include "trials/trial.h"

// What trials showed, as plain data.
namespace archdiff::results {

using diff::Pair;
using graph::kNone;
using graph::NodeId;
using graph::ValueId;
using trials::Edit;
using trials::NodeLists;
using trials::ValuePair;

/// Something that speaks against `same`, and the edited nodes that it lies with, if that is known.
struct Objection {
  Cause cause = Cause::NotTried;
  std::string detail;
  NodeLists nodes;
  Side side = Side::Head;
};

struct Observation {
  enum class Outcome : std::uint8_t {
    NotRun,
    Void,  // it ran, and left nothing to compare
    Failed,
    Differed,
    Agreed,  // or differed by rounding alone
  };

  trials::Trial trial;
  graph::DimValues dims;
  Outcome outcome = Outcome::NotRun;
  /// Why it was not run or is void, where it differs, or what is behind head's failure.
  std::vector<Objection> objections{{}};
  Sides<std::optional<runtime::RunError>> errors;
  double base_strain = 0;  // see runtime::Run
  /// Of a window that differs: its exits stand for the same on both sides, so nothing further on
  /// can make up for it.
  bool is_aligned = false;
  bool is_identical = false;  // all exits, to the last bit

  bool has_compared() const { return outcome >= Outcome::Differed; }
  /// Agreeing on zeros says little, unless other numbers were compared too.
  bool is_telling() const {
    return has_compared() && trial.scenario.scale != 0 && !trial.scenario.has_zeros;
  }
};

/// All that was planned for one piece.
struct Series {
  enum class Scope : std::uint8_t {
    Whole,
    Shipped,
    Measured,
    Window,    // in the main graph
    Branch,    // a window in a subgraph, which no input may reach
    Function,  // a window in a function's body
  };

  Scope scope = Scope::Whole;
  std::vector<Observation> observations;

  // Of a window.
  NodeLists nodes;  // that it speaks for, with those of the windows that are like it
  bool is_open = false;
  std::vector<trials::Unreached> unreached;

  bool is_window() const { return scope >= Scope::Window; }
};

}  // namespace archdiff::results
