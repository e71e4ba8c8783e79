#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "infer/call.h"
#include "targets/table.h"

// Which kernel one node gets, and why not a better one.
namespace archdiff::targets {

enum class Reason : std::uint8_t {
  // Of a whole file.
  IrVersion,
  OpsetImport,
  // Of a node that the build does not know.
  UnknownOp,
  Form,
  // Of a node without a kernel.
  Op,
  Opset,
  Type,
  Attribute,
  // Of a node that has all that it needs.
  Sizes,     // it computes with sizes on the CPU, and the GPU reads the result
  HostRead,  // it needs on the CPU what the GPU computes
  ControlFlow,
};

struct Cause {
  Reason reason = Reason::Op;
  graph::Op op;
  std::string detail;      // a type, an attribute, or what is wrong with its form
  std::int64_t opset = 0;  // of its domain; or the IR version
  PortTypes types;         // of one node
};

/// What the kernels of a build make of an op on some types.
struct Choice {
  const OpVersion* version = nullptr;
  const Kernel* gpu = nullptr;
  bool has_cpu = false;
  /// The runtime puts its body in its place, and we take it that the GPU can run that.
  bool is_expanded = false;
};

Choice choose_kernel(const Table& table, const graph::Op& op, std::int64_t opset,
                     const PortTypes& types, bool captures = false);

/// Why the GPU, or else the CPU, has no kernel for an op that the build knows.
Cause why_no_kernel(const Table& table, const graph::Op& op, std::int64_t opset,
                    const PortTypes& types, bool on_gpu);

/// The attribute or input for which a provider passes over its own kernel. Empty if there is none.
std::string vetoed_by(const Table& table, const infer::Call& call);

/// What a kernel demands beyond its table, as in "needs swiglu_fusion 1". Empty if that is met.
std::string unmet_demand(const infer::Call& call, bool on_cpu);

/// "has no attribute 'x'". Empty if a node has the form that the build knows.
std::string fault_in_form(const Signature& signature, const graph::Node& node);

bool is_on_reals(const PortTypes& types);

/// "float16", "sequence<int64>".
std::vector<std::string> names_of(Types types);

}  // namespace archdiff::targets
