#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/model.h"
#include "infer/call.h"
#include "runtime/array.h"
#include "runtime/run_error.h"
#include "support/sides.h"

// What to run, and what came of it, as plain data.
namespace archdiff::runtime {

/// A weight that is only declared, so that a model can be loaded without it.
struct Unfed {
  bool operator==(const Unfed&) const = default;
};

/// Other values for a constant than its file has. A tensor may be the other side's.
using StandIn = std::variant<const graph::Tensor*, Seeded, Unfed>;

/// Some nodes of one graph and of those around it, to be run as a model of their own.
struct Fragment {
  graph::GraphId graph = graph::kMainGraph;
  std::vector<graph::NodeId> nodes;  // in dataflow order
  /// One that lies in a function gives a tensor for each call.
  std::vector<graph::ValueId> outputs;
  /// It is the whole model, with the types that the file declares. Else the inputs have only their
  /// element types, and whatever is neither an input, computed nor constant counts as omitted.
  bool as_declared = false;
  infer::Bindings bindings;  // where the graph lies in a function
  std::map<graph::ValueId, StandIn> stand_ins;
  /// Real values, with their types, that ops which can do so compute in float64.
  std::map<graph::ValueId, graph::DataType> widened;
  /// Unless it is 0, inexact tensors are shaken with this key: see precision/real_tensor.h.
  Hash shakes_constants = 0;

  bool operator==(const Fragment&) const = default;
};

enum class Mode : std::uint8_t {
  AsWritten,
  AsShipped,  // with the runtime's optimizations
  Timed,      // and with its own allocator
};

struct Job {
  Fragment fragment;
  Mode mode = Mode::AsWritten;
  Feeds feeds;
  Feeds forced;  // the nodes read these, though they may compute them too
  bool only_loads = false;
};

struct Run {
  std::optional<RunError> error;
  Values values;
  /// The largest share of a limit, of time or of memory, that the side has used so far.
  double strain = 0;
};

/// Runs the jobs of one pair of models.
class Runner {
 public:
  virtual ~Runner() = default;

  /// A side without a job has an empty run.
  virtual Sides<Run> run(Sides<const Job*> jobs) = 0;
  /// The processor time that one of `repeats` runs of the side's latest job takes, on `core`.
  virtual std::expected<std::chrono::duration<double>, RunError> time(Side side, int core,
                                                                      std::uint64_t repeats) = 0;
  virtual std::chrono::duration<double> time_left() const = 0;
  /// Of ONNX Runtime. Empty until something has run.
  virtual std::string version() const = 0;
};

}  // namespace archdiff::runtime
