#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "findings/weights.h"
#include "graph/tensor_data.h"
#include "infer/sizes.h"
#include "notes/checks.h"
#include "report/patterns.h"
#include "report/wording.h"
#include "support/checked.h"

namespace archdiff::notes {
namespace {

using graph::DataType;
using report::listed_names;

/// Nine tenths of the 2 GiB that a protobuf message can hold.
constexpr std::uint64_t kNearLimit = (std::uint64_t{2} << 30U) / 10 * 9;

std::string bytes_text(std::uint64_t bytes) {
  return report::format_metric(metrics::Metric::FileSizeBytes, bytes);
}

bool is_standard(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx.ml" || domain == "ai.onnx.training" ||
         domain.starts_with("ai.onnx.preview");
}

/// The ops that a runtime must have, by domain, and the highest version that binds one. The model's
/// own functions are not among them, nor is what stands in one that is never called.
struct Needs {
  std::map<std::string, std::set<std::string>> ops;
  std::map<std::string, std::int64_t> versions;

  explicit Needs(const Model& model) {
    std::vector<std::vector<graph::GraphId>> graphs_of(model.functions.size());
    std::vector<graph::GraphId> reached;
    for (graph::GraphId id = 0; id < model.graphs.size(); ++id) {
      const graph::FunctionId function = model.graphs[id].function;
      (function == kNone ? reached : graphs_of[function]).push_back(id);
    }
    std::vector<graph::GraphId> last_seen_in(model.ops.size(), kNone);
    while (!reached.empty()) {
      const graph::GraphId graph = reached.back();
      reached.pop_back();
      for (const graph::NodeId id : model.graphs[graph].nodes) {
        const graph::Node& node = model.nodes[id];
        if (std::exchange(last_seen_in[node.op], graph) == graph) continue;
        if (node.callee == kNone) {
          add(model.ops[node.op], model.opsets_of(graph));
        } else {
          std::ranges::copy(std::exchange(graphs_of[node.callee], {}), std::back_inserter(reached));
        }
      }
    }
  }

  void add(const graph::Op& op, const graph::Opsets& opsets) {
    ops[op.domain].insert(op.type);
    if (const auto import = opsets.find(op.domain); import != opsets.end()) {
      versions[op.domain] = std::max(versions[op.domain], import->second);
    }
  }
};

void note_control_flow(Notes& notes, const Needs& base, const Needs& head) {
  const auto control_flow = [](const Needs& needs) {
    std::vector<std::string> found;
    if (!needs.ops.contains("")) return found;
    for (const std::string& op : needs.ops.at("")) {
      if (graph::find_traits({.type = op}).has(graph::Trait::ControlFlow)) found.push_back(op);
    }
    return found;
  };
  const std::vector<std::string> ops = control_flow(head);
  if (ops.empty() || !control_flow(base).empty()) return;
  Phrase note = Phrase().words("First control flow (").append(listed_names(ops, kNamesShown));
  note.words("): it splits the graph for ONNX Runtime's graph capture, such as CUDA graphs");
  notes.push_back({Gate::ControlFlow, note});
}

void note_ops(Notes& notes, const Needs& base, const Needs& head) {
  for (const auto& [domain, ops] : head.ops) {
    if (!base.ops.contains(domain)) {
      if (is_standard(domain)) continue;
      Phrase note =
          Phrase().words("Now uses an op of the non-standard domain ").code(domain).words(" (");
      note.append(listed_names(std::vector(ops.begin(), ops.end()), kNamesShown));
      note.words("): only runtimes that implement it can load the model");
      notes.push_back({Gate::CustomDomain, note});
      continue;
    }
    const auto was = base.versions.find(domain);
    const auto is = head.versions.find(domain);
    if (was == base.versions.end() || is == head.versions.end() || is->second <= was->second)
      continue;
    Phrase note = Phrase().words(fmt::format("Needs opset {}", is->second));
    if (!domain.empty()) note.words(" of ").code(domain);
    note.words(fmt::format(", up from {}: older runtimes will refuse the model", was->second));
    notes.push_back({Gate::Opset, note});
  }
}

void note_ir_version(Notes& notes, const Model& base, const Model& head) {
  if (head.ir_version > base.ir_version) {
    notes.push_back({Gate::IrVersion,
                     Phrase().words(fmt::format(
                         "Needs IR version {}, up from {}: older runtimes cannot read the file",
                         head.ir_version, base.ir_version))});
  }
}

/// By output: its shape at two unlike sizes of the inputs, as far as inference finds it.
using OutputShapes = std::map<ValueId, std::array<std::optional<infer::Dims>, 2>>;

OutputShapes output_shapes(const Model& model) {
  OutputShapes found;
  for (std::size_t trial = 0; trial < infer::kUnlikePlans.size(); ++trial) {
    const infer::Shapes shapes =
        infer::choose_sizes({&model, nullptr}, nullptr, {}, infer::kUnlikePlans.at(trial))
            .shapes.base;
    for (std::size_t at = 0; at < model.main().outputs.size(); ++at)
      found[model.main().outputs[at].value].at(trial) = shapes.runs.back().outputs[at]->dims;
  }
  return found;
}

/// Nothing if inference cannot tell.
std::optional<bool> size_varies(const OutputShapes& shapes, ValueId output, std::size_t axis) {
  const auto& [one, other] = shapes.at(output);
  if (!one || !other || axis >= std::min(one->size(), other->size())) return std::nullopt;
  return (*one)[axis] != (*other)[axis];
}

bool names_an_input_size(const Model& model, const graph::Dim& dim) {
  return !dim.symbol.empty() && std::ranges::any_of(model.main().inputs, [&](graph::Port input) {
    const auto shape = model.type_of(input).shape;
    return shape && std::ranges::contains(*shape, dim);
  });
}

void note_dimensions(Notes& notes, const Pair& pair, bool now_fixed) {
  std::vector<std::string> ports;
  std::vector<std::uint64_t> axes;
  const Side dynamic = now_fixed ? Side::Base : Side::Head;
  OutputShapes shapes;
  for (const auto& [is_input, port] : paired_ports(pair)) {
    const auto before = pair[Side::Base].type_of(port.base).shape;
    const auto after = pair[Side::Head].type_of(port.head).shape;
    if (!before || !after || before->size() != after->size()) continue;
    for (std::size_t axis = 0; axis < after->size(); ++axis) {
      const bool fixed = (*after)[axis].size.has_value();
      if (fixed != now_fixed || (*before)[axis].size.has_value() == fixed) continue;
      if (!is_input) {
        // An output may have had one size all along, which only one side declares.
        if (shapes.empty()) shapes = output_shapes(pair[dynamic]);
        const auto varies = size_varies(shapes, port[dynamic].value, axis);
        if (!varies.value_or(!now_fixed || names_an_input_size(pair[dynamic], (*before)[axis])))
          continue;
      }
      ports.emplace_back(pair[Side::Head].values[port.head.value].name);
      axes.push_back(axis);
    }
  }
  if (ports.empty()) return;
  Phrase note =
      Phrase().words(fmt::format("Dimension {} of ", report::fold_numbers(std::move(axes))));
  note.append(names_phrase(std::move(ports)));
  note.words(now_fixed ? " became fixed: any other size is refused"
                       : " became dynamic: runtimes that compile for fixed shapes need a size or a "
                         "range for it");
  notes.push_back({now_fixed ? Gate::FixedDimension : Gate::DynamicDimension, note});
}

/// The name of some float64 tensor, port, or result that an attribute makes one.
std::optional<std::string_view> first_float64(const Model& model) {
  const auto is_double = [&](graph::TensorId id) {
    return id != kNone && model.tensors[id].type == DataType::Double;
  };
  for (const auto* ports : {&model.main().inputs, &model.main().outputs}) {
    for (const auto [value, type] : *ports) {
      if (value == kNone || type == kNone) continue;
      if (model.types[type].element == DataType::Double) return model.values[value].name;
    }
  }
  if (std::ranges::contains(model.tensors, DataType::Double, &graph::Tensor::type)) {
    const auto value = std::ranges::find_if(model.values, is_double, &graph::Value::tensor);
    return value == model.values.end() ? "" : value->name;
  }
  for (const graph::Node& node : model.nodes) {
    if (node.attributes.empty() || node.outputs.empty() || node.outputs[0] == kNone) continue;
    // Cast has `to`, and the ops that make a tensor from nothing have `dtype`.
    const std::int64_t made = node.int_attribute("to", node.int_attribute("dtype", 0));
    if (node.schema != kNone && made == std::to_underlying(DataType::Double))
      return model.values[node.outputs[0]].name;
  }
  return std::nullopt;
}

void note_float64(Notes& notes, const Model& base, const Model& head) {
  const auto name = first_float64(head);
  if (!name || first_float64(base)) return;
  Phrase note = Phrase().words("First ").code("float64").words(" tensor");
  if (!name->empty()) note.words(" (").code(*name).words(")");
  note.words(": many accelerators lack the type, and fall back to the CPU or refuse the model");
  notes.push_back({Gate::Float64, note});
}

void note_file_size(Notes& notes, const Model& base, const Model& head) {
  if (head.file_bytes < kNearLimit || base.file_bytes >= kNearLimit) return;
  notes.push_back({Gate::FileLimit, Phrase().words(fmt::format(
                                        "The file has grown to {}, and protobuf's limit is 2 GiB: "
                                        "past it, the weights must be saved as external data",
                                        bytes_text(head.file_bytes)))});
}

/// Weights that look like an earlier one, each with that one. Fingerprints alone are compared.
struct Copies {
  std::vector<std::pair<graph::TensorId, graph::TensorId>> pairs;
  std::unordered_map<Hash, graph::TensorId> first;

  explicit Copies(const Model& model) {
    for (graph::TensorId id = 0; id < model.tensors.size(); ++id) {
      const graph::Tensor& tensor = model.tensors[id];
      if (!tensor.is_weight || tensor.fingerprint == 0) continue;
      const auto [entry, is_new] = first.try_emplace(mix(tensor.fingerprint, tensor.bytes), id);
      if (!is_new) pairs.emplace_back(id, entry->second);
    }
  }

  /// Reads the values. Vectors of zeros or ones are equal by nature, and no copies.
  void verify(const Model& model) {
    std::erase_if(pairs, [&](const auto& pair) {
      const graph::Tensor& copy = model.tensors[pair.first];
      return findings::has_initial_values(copy) || !same_values(copy, model.tensors[pair.second]);
    });
  }
};

/// With its graph, since branches may each have a tensor of one name.
Phrase tensor_phrase(const Model& model, graph::TensorId id) {
  const auto value = std::ranges::find(model.values, id, &graph::Value::tensor);
  if (value == model.values.end()) return Phrase().words("an attribute");
  const std::string place =
      place_of(model, static_cast<graph::ValueId>(value - model.values.begin()));
  Phrase phrase = Phrase().code(value->name);
  return place.empty() ? phrase : phrase.words(" in ").code(place);
}

void note_copies(Notes& notes, const Model& base, const Model& head) {
  Copies now(head);
  if (now.pairs.empty()) return;
  Copies before(base);
  if (now.pairs.size() <= before.pairs.size()) return;
  now.verify(head);
  if (!now.pairs.empty()) before.verify(base);
  if (now.pairs.size() <= before.pairs.size()) return;

  std::unordered_map<Hash, std::size_t> old_copies;
  for (const auto& [copy, original] : before.pairs) ++old_copies[base.tensors[copy].fingerprint];
  std::erase_if(now.pairs, [&](const auto& pair) {
    std::size_t& left = old_copies[head.tensors[pair.first].fingerprint];
    if (left == 0) return false;
    --left;
    return true;
  });
  const auto bytes_of = [&](const auto& pair) { return head.tensors[pair.first].bytes; };
  std::uint64_t bytes = 0;
  for (const auto& pair : now.pairs) bytes = saturating_add(bytes, bytes_of(pair));
  const auto [copy, original] = std::ranges::max(now.pairs, {}, bytes_of);
  Phrase note = Phrase().words("Weights are now stored twice (").append(tensor_phrase(head, copy));
  note.words(" equals ").append(tensor_phrase(head, original));
  if (now.pairs.size() > 1)
    note.words(", and " + report::counted(now.pairs.size() - 1, "more pair"));
  note.words(fmt::format("): {} more to download and to hold in memory", bytes_text(bytes)));
  notes.push_back({Gate::CopiedWeights, note});
}

}  // namespace

void note_deployment(Notes& notes, const Pair& pair) {
  const Model& base = pair[Side::Base];
  const Model& head = pair[Side::Head];
  const Sides<const Needs> needs{Needs(base), Needs(head)};
  note_control_flow(notes, needs.base, needs.head);
  note_ops(notes, needs.base, needs.head);
  note_ir_version(notes, base, head);
  note_dimensions(notes, pair, /*now_fixed=*/false);
  note_dimensions(notes, pair, /*now_fixed=*/true);
  note_float64(notes, base, head);
  note_file_size(notes, base, head);
  note_copies(notes, base, head);
}

}  // namespace archdiff::notes
