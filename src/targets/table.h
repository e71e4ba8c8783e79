#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/op.h"

// What one build of ONNX Runtime can run. A target is its execution provider and its release.
namespace archdiff::targets {

/// Bit n stands for tensors of ONNX's type n, and bit 32 + n for sequences of them.
using Types = std::uint64_t;

/// One type each, or 0 where that is not known or the port is left out.
struct PortTypes {
  std::vector<Types> inputs;
  std::vector<Types> outputs;

  auto operator<=>(const PortTypes&) const = default;
};

struct Kernel {
  PortTypes types;  // that each port takes. The last of a list holds for any further ones
  // A bit for each port that lies in the CPU's memory. The last holds for any further ones.
  std::uint32_t host_inputs = 0;
  std::uint32_t host_outputs = 0;

  bool takes(const PortTypes& given) const;
};

/// Null if none takes them.
const Kernel* find_kernel(std::span<const Kernel> kernels, const PortTypes& types);

/// Of the runtime's own ops, whose form changes between releases under one version.
struct Signature {
  std::size_t most_inputs = 0;
  std::size_t most_outputs = 0;
  std::map<std::string_view, bool> attributes;  // whether each is required; * is any other
};

struct OpVersion {
  std::int64_t since = 0;
  bool is_gone = false;
  std::int64_t expands_from = INT64_MAX;  // this opset on, into other ops, if no kernel takes it
  std::optional<Signature> signature;
  std::vector<Kernel> cpu;
  std::vector<Kernel> gpu;
  std::vector<Kernel> capture;  // in place of those, with graph capture on. May be empty
};

struct Table {
  std::string_view name;  // "cuda@1.22"
  std::int64_t most_ir = 0;
  std::map<std::string_view, std::int64_t> most_opsets;  // by domain
  bool captures_cpu = false;                             // a graph with nothing on the GPU
  std::map<std::string_view, std::vector<OpVersion>> ops;

  std::string_view provider() const { return name.substr(0, name.find('@')); }
  bool has_gpu() const { return provider() != "cpu"; }
  bool is_newer_than(const Table& other) const;

  /// The oldest comes first.
  std::span<const OpVersion> versions_of(const graph::Op& op) const;
  /// Null if the build has no such op at that opset.
  const OpVersion* version_of(const graph::Op& op, std::int64_t opset) const;
};

/// The table holds views of both.
Table parse_table(std::string_view name, std::string_view text);

/// Of those that are built in.
std::vector<std::string_view> target_names();
std::vector<Table> read_tables();

}  // namespace archdiff::targets
