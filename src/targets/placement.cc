// We go through the nodes as ONNX Runtime does: functions are inlined, constants folded, and each
// node goes to the GPU if that has a kernel for it. A tensor that is made on one side and read on
// the other costs one copy:
//
//   Conv → a → Unique → b → Conv               a and b are copied
//   Conv → Shape → Gather → Concat → Reshape   none is, since sizes lie in the CPU's memory

#include "targets/placement.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

namespace archdiff::targets {
namespace {

using graph::kNone;
using graph::NodeId;
using graph::Trait;
using graph::ValueId;
using Index = std::uint32_t;

constexpr std::size_t kMostSteps = 4'000'000;  // with all calls written out
constexpr std::int64_t kSmallConstant = 100;   // elements

/// A tensor of the model with its functions inlined.
struct Slot {
  enum class Source : std::uint8_t { Constant, Default, Input, Gpu, Cpu };

  Source source = Source::Constant;
  bool is_cheap = false;   // for a node on the CPU to read
  bool is_sizes = false;   // it follows from shapes and constants alone
  bool leads_off = false;  // it left a GPU kernel in CPU memory, and draws its readers there
  bool is_fixed = false;   // its own shape is known before a run
  bool is_read_by_gpu = false;
  Index maker = kNone;       // among the strays
  Index cpu_reader = kNone;  // the first

  bool is_copied() const {
    return source == Source::Gpu ? cpu_reader != kNone
           : source == Source::Cpu
               ? is_read_by_gpu
               : source == Source::Input && is_read_by_gpu && cpu_reader != kNone;
  }
};

/// A node that runs on the CPU, or has a port there.
struct Stray {
  NodeId node = kNone;
  Index cause = kNone;
  bool is_heavy = false;
  Index island = kNone;  // another heavy one that it is wired to, or itself
  std::uint32_t copies = 0;
};

Types type_of(const infer::Fact* fact) {
  if (fact == nullptr || fact->kind == infer::Fact::Kind::Other || !is_known(fact->element.type) ||
      fact->element.type == graph::DataType::Undefined)
    return 0;
  return Types{1} << (std::to_underlying(fact->element.type) +
                      (fact->kind == infer::Fact::Kind::Sequence ? 32 : 0));
}

bool has_bit(std::uint32_t ports, std::size_t port) {
  return ((ports >> std::min(port, 31UZ)) & 1U) != 0;
}

class Placer {
 public:
  Placer(const graph::Model& model, const infer::Shapes& shapes, const Table& table, bool captures)
      : model_(model),
        shapes_(shapes),
        table_(table),
        captures_(captures),
        slots_{{}, {.is_cheap = true}},
        slot_of_(model.values.size(), kNone),
        known_(model.ops.size()) {}

  Placement place() && {
    check_versions();
    // Past a limit, the build's idea of each op is no guide.
    if (!placement_.loads() || shapes_.runs.empty()) return std::move(placement_);
    for (const graph::Port& port : model_.main().inputs) {
      const bool has_default = model_.values[port.value].tensor != kNone;
      slot_of_[port.value] = add({has_default ? Slot::Source::Default : Slot::Source::Input, true});
    }
    walk(shapes_.runs.back());
    count_copies();
    return std::move(placement_);
  }

 private:
  static constexpr Index kLargeConstant = 0;
  static constexpr Index kCheapConstant = 1;

  /// What holds for all nodes of one op with these types.
  struct Known {
    std::int64_t opset = 0;
    PortTypes types;
    Choice choice;
    Index cause = kNone;  // why the GPU does not run it
  };

  void check_versions() {
    if (model_.ir_version > table_.most_ir)
      placement_.refusals.push_back({{Reason::IrVersion, {}, "", model_.ir_version}});
    for (const auto& [domain, version] : model_.opsets) {
      const auto most = table_.most_opsets.find(domain);
      if (most != table_.most_opsets.end() && version > most->second)
        placement_.refusals.push_back({{Reason::OpsetImport, {domain}, "", version}});
    }
  }

  Index add(Slot slot) {
    slots_.push_back(slot);
    return static_cast<Index>(slots_.size() - 1);
  }

  Index slot_at(ValueId value) const {
    if (value == kNone) return kCheapConstant;
    if (const graph::Tensor* tensor = model_.constant(value))
      return tensor->elements <= kSmallConstant ? kCheapConstant : kLargeConstant;
    return slot_of_[value] == kNone ? kCheapConstant : slot_of_[value];
  }

  const Slot& slot(ValueId value) const { return slots_[slot_at(value)]; }
  bool is_constant(ValueId value) const { return slot(value).source == Slot::Source::Constant; }

  void walk(const infer::Run& run) {
    for (std::size_t step = 0; step < run.steps.size(); ++step) {
      if (++steps_ > kMostSteps) {
        placement_.is_whole = false;
        return;
      }
      const Index nested = run.steps[step].nested;
      visit(model_.graphs[run.graph].nodes[step], run.call(model_, step),
            nested == kNone ? nullptr : &run.nested[nested]);
    }
  }

  void visit(NodeId id, const infer::Call& call, const infer::Nested* nested) {
    const graph::Node& node = call.node;
    const graph::OpTraits& op = model_.traits_of(id);
    const Known& known = look_up(call);
    const Choice choice = known.choice;
    const bool has_kernel = choice.gpu != nullptr || choice.has_cpu;
    if (choice.version != nullptr && choice.version->signature) {
      if (std::string fault = fault_in_form(*choice.version->signature, node); !fault.empty())
        return note(placement_.refusals, {Reason::Form, model_.op_of(id), std::move(fault)}, id);
    }
    if (node.callee != kNone && !has_kernel) {
      placement_.is_whole &= nested != nullptr;
      if (nested != nullptr) inline_graph(node, shapes_.runs[nested->runs.front()]);
    } else if (choice.version == nullptr && !op.has(Trait::Literal)) {
      note(placement_.refusals, {Reason::UnknownOp, model_.op_of(id), "", known.opset, known.types},
           id);
    } else if (nested != nullptr && nested->never_taken && is_constant(node.input(0))) {
      inline_graph(node,
                   shapes_.runs[nested->runs[nested->runs.front() == nested->never_taken ? 1 : 0]]);
    } else if (is_removed(id, call)) {
      slot_of_[node.output(0)] = slot_at(node.input(0));
    } else if (is_folded(id, call, choice)) {
      for (const auto [output, fact] : std::views::zip(node.outputs, results_of(call))) {
        const bool is_small = fact != nullptr && fact->has_shape() &&
                              infer::count_elements(*fact->dims) <= kSmallConstant;
        if (output != kNone) slot_of_[output] = is_small ? kCheapConstant : kLargeConstant;
      }
    } else {
      assign(id, call, known);
      if (nested != nullptr && node.callee == kNone) enter(id, *nested);
    }
  }

  const Known& look_up(const infer::Call& call) {
    const graph::Op& op = model_.ops[call.node.op];
    const graph::Opsets& opsets = model_.opsets_of(call.node.graph);
    const auto import = opsets.find(op.domain);
    const std::int64_t opset = import == opsets.end() ? 1 : import->second;
    types_.inputs.resize(call.inputs.size());
    types_.outputs.resize(call.node.outputs.size());
    std::ranges::transform(call.inputs, types_.inputs.begin(), type_of);
    std::ranges::transform(results_of(call), types_.outputs.begin(), type_of);
    const auto [entry, is_new] = known_[call.node.op][opset].try_emplace(types_);
    Known& known = entry->second;
    if (!is_new) return known;

    known = {opset, types_};
    // Its body is a Cast, which does not read the second input.
    const bool is_cast = model_.op_traits[call.node.op]->has(Trait::Converts);
    const graph::Op runs = is_cast ? graph::Op{.type = "Cast"} : op;
    if (is_cast) known.types.inputs.resize(1);
    known.choice = choose_kernel(table_, runs, opset, known.types, captures_);
    if (known.choice.version != nullptr && known.choice.gpu == nullptr)
      known.cause = cause_for(why_no_kernel(table_, runs, opset, known.types,
                                            table_.has_gpu() && known.choice.has_cpu));
    return known;
  }

  Index cause_for(Cause cause) {
    const auto [entry, is_new] = cause_numbers_.try_emplace(
        {cause.reason, to_string(cause.op), cause.detail}, static_cast<Index>(causes_.size()));
    if (is_new) causes_.push_back(std::move(cause));
    return entry->second;
  }

  void note(std::vector<Group>& groups, Cause cause, NodeId node) {
    const auto [entry, is_new] = positions_.try_emplace({&groups, cause_for(cause)}, groups.size());
    if (is_new) groups.push_back({std::move(cause)});
    groups[entry->second].nodes.push_back(node);
  }

  void inline_graph(const graph::Node& node, const infer::Run& run) {
    const graph::Graph& body = model_.graphs[run.graph];
    for (std::size_t port = 0; port < body.inputs.size(); ++port)
      slot_of_[body.inputs[port].value] = slot_at(node.input(port));
    walk(run);
    for (const auto& [output, port] : std::views::zip(node.outputs, body.outputs)) {
      if (output != kNone) slot_of_[output] = slot_at(port.value);
    }
  }

  /// A subgraph gets its inputs, and what it captures, on whichever side reads them.
  void enter(NodeId id, const infer::Nested& nested) {
    note(placement_.branches, {Reason::ControlFlow, model_.op_of(id)}, id);
    const std::span captures = model_.nodes[id].captures();
    std::vector<Index> outer(captures.size());
    std::ranges::transform(captures, outer.begin(), [&](ValueId value) { return slot_at(value); });
    for (const infer::RunId run : nested.runs) {
      for (const auto [value, was] : std::views::zip(captures, outer)) {
        if (slots_[was].source != Slot::Source::Constant)
          slot_of_[value] = add({.source = Slot::Source::Input, .is_sizes = slots_[was].is_sizes});
      }
      for (const graph::Port& port : model_.graphs[shapes_.runs[run].graph].inputs)
        slot_of_[port.value] = add({Slot::Source::Input, true});
      walk(shapes_.runs[run]);
    }
    for (const auto [value, was] : std::views::zip(captures, outer)) slot_of_[value] = was;
  }

  /// Zeros around an image become the padding of a convolution or a pool.
  bool joins_its_reader(const infer::Call& pad) const {
    const std::span uses = model_.uses_of(pad.node.output(0));
    if (uses.size() != 1 || uses.front().slot != 0) return false;
    const graph::OpTraits& reader = model_.traits_of(uses.front().node);
    const bool is_zero = !pad.has(2) || pad.inputs[2]->values == infer::Values{0};
    return (reader.has(Trait::Convolution) || reader.has(Trait::Pool)) && is_zero &&
           (pad.text("mode").empty() || pad.text("mode") == "constant") &&
           is_constant(pad.node.input(1)) && is_constant(pad.node.input(2)) && !pad.has(3);
  }

  bool is_removed(NodeId id, const infer::Call& call) const {
    const graph::OpTraits& op = model_.traits_of(id);
    const graph::Node& node = call.node;
    if (node.output(0) == kNone || call.inputs.empty()) return false;
    const Types type = type_of(call.inputs.front());
    return op.has(Trait::Copies) || (op.has(Trait::Pads) && joins_its_reader(call)) ||
           (op.has(Trait::Converts) && type != 0 && type == type_of(results_of(call).front()) &&
            !model_.uses_of(node.output(0)).empty()) ||
           (op.drop_ratio != graph::kNoSlot &&
            (node.output(1) == kNone || model_.uses_of(node.output(1)).empty()));
  }

  bool is_folded(NodeId id, const infer::Call& call, const Choice& choice) const {
    const graph::OpTraits& op = model_.traits_of(id);
    const graph::Node& node = call.node;
    if (op.has(Trait::Literal)) return true;
    if (op.has(Trait::ReadsShape) && has_fixed_sizes(call)) return true;
    return !op.has(Trait::Dequantizes) && !op.has(Trait::Random) && !op.has(Trait::ControlFlow) &&
           (choice.has_cpu || choice.is_expanded) &&
           std::ranges::all_of(node.inputs, [&](ValueId input) { return is_constant(input); });
  }

  /// Those that a Shape reads.
  bool has_fixed_sizes(const infer::Call& call) const {
    if (!call.has(0) || call.node.input(0) == kNone) return false;
    if (shapes_.assumed.empty() || slot(call.node.input(0)).is_fixed)
      return call.inputs.front()->has_shape();
    const graph::TypeId type = model_.values[call.node.input(0)].type;
    if (type == kNone || !model_.types[type].shape) return false;
    const std::vector<graph::Dim>& dims = *model_.types[type].shape;
    const auto bound = [&](std::string_view name, std::int64_t usual) {
      const std::int64_t at = call.integer(name, usual);
      return std::clamp<std::int64_t>(at < 0 ? at + std::ssize(dims) : at, 0, std::ssize(dims));
    };
    const std::int64_t start = bound("start", 0);
    return std::all_of(dims.begin() + start,
                       dims.begin() + std::max(start, bound("end", INT32_MAX)),
                       [](const graph::Dim& dim) { return dim.size >= 0; });
  }

  /// As of a list of sizes, whose length a legacy export asks for at each Expand.
  bool gives_fixed_shape(NodeId id) const {
    const graph::OpTraits& op = model_.traits_of(id);
    const std::span inputs = model_.nodes[id].inputs;
    const auto is_fixed = [&](ValueId input) { return slot(input).is_fixed || is_constant(input); };
    const bool goes_by_shapes =
        op.has(Trait::Arithmetic) || op.has(Trait::Joins) || op.has(Trait::Lookup);
    // In a subgraph, the runtime may not know even a rank.
    return (op.has(Trait::ReadsShape) && model_.graphs[model_.nodes[id].graph].owner == kNone) ||
           (!op.has(Trait::ReadsShape) && std::ranges::all_of(inputs, is_fixed) &&
            (goes_by_shapes ||
             (op.has(Trait::KeepsValues) &&
              std::ranges::all_of(inputs | std::views::drop(1),
                                  [&](ValueId input) { return is_constant(input); }))));
  }

  /// CUDA leaves arithmetic on sizes to the CPU, where they are anyway.
  bool is_drawn_off(const infer::Call& call, const Kernel& kernel) const {
    bool is_reached = false;
    for (std::size_t port = 0; port < call.inputs.size(); ++port) {
      const Slot& input = slot(call.node.input(port));
      const infer::Fact* fact = call.inputs[port];
      is_reached |= input.leads_off;
      if ((fact != nullptr && is_floating(fact->element.type) &&
           bit_width(fact->element.type) == 16) ||
          (!input.is_cheap && (!input.leads_off || has_bit(kernel.host_inputs, port))))
        return false;
    }
    return is_reached && table_.provider() == "cuda";
  }

  void assign(NodeId id, const infer::Call& call, const Known& known) {
    static constexpr Kernel kOfBody;
    const graph::Node& node = call.node;
    const Choice& choice = known.choice;
    const Kernel* kernel = choice.is_expanded ? &kOfBody : choice.gpu;
    if (kernel == nullptr && !choice.has_cpu)
      return note(placement_.refusals, causes_[known.cause], id);
    if (std::string fault = unmet_demand(call, kernel == nullptr); !fault.empty())
      return note(placement_.refusals, {Reason::Form, model_.op_of(id), std::move(fault)}, id);
    if (!table_.has_gpu()) return set_outputs(node, {Slot::Source::Input});

    Index cause = known.cause;
    if (std::string veto = kernel == nullptr ? "" : vetoed_by(table_, call); !veto.empty()) {
      cause = cause_for({Reason::Attribute, model_.op_of(id), std::move(veto)});
      kernel = nullptr;
    } else if (kernel != nullptr && is_drawn_off(call, *kernel)) {
      cause = cause_of_op(Reason::Sizes, node.op);
      kernel = nullptr;
    }
    ++(kernel == nullptr ? placement_.on_cpu : placement_.on_gpu);

    const auto all_inputs = [&](auto holds) {
      return std::ranges::all_of(node.inputs, [&](ValueId input) { return holds(slot(input)); });
    };
    const bool reads_sizes = all_inputs(
        [](const Slot& input) { return input.is_sizes || input.source == Slot::Source::Constant; });
    const bool is_sizes =
        model_.traits_of(id).has(Trait::ReadsShape) ||
        (reads_sizes && !all_inputs([](const Slot& input) { return !input.is_sizes; }));
    const bool leads_off =
        kernel != nullptr || !all_inputs([](const Slot& input) { return !input.leads_off; });
    const bool is_heavy = kernel == nullptr && !is_sizes && causes_[cause].reason != Reason::Sizes;
    const Index on_cpu = kernel == nullptr ? add_stray(id, cause, is_heavy) : kNone;

    const bool is_fixed = is_sizes && gives_fixed_shape(id);
    const bool is_cast = model_.traits_of(id).has(Trait::Converts);
    for (std::size_t port = 0; port < (is_cast ? 1 : node.inputs.size()); ++port) {
      Slot& input = slots_[slot_at(node.input(port))];
      if (kernel != nullptr && !has_bit(kernel->host_inputs, port)) {
        input.is_read_by_gpu = true;
      } else if (kernel == nullptr) {
        if (input.cpu_reader == kNone) input.cpu_reader = on_cpu;
        if (is_heavy && input.maker != kNone && strays_[input.maker].is_heavy)
          strays_[island_of(input.maker)].island = island_of(on_cpu);
      } else if (input.cpu_reader == kNone && input.source != Slot::Source::Cpu &&
                 input.source != Slot::Source::Constant) {
        input.cpu_reader = add_stray(id, cause_of_op(Reason::HostRead, node.op), false);
      }
    }
    for (std::size_t port = 0; port < node.outputs.size(); ++port) {
      if (node.output(port) == kNone) continue;
      Slot made{.source = Slot::Source::Gpu, .is_sizes = is_sizes, .is_fixed = is_fixed};
      if (kernel == nullptr || has_bit(kernel->host_outputs, port)) {
        made.source = Slot::Source::Cpu;
        made.leads_off = leads_off;
        made.maker =
            kernel == nullptr ? on_cpu : add_stray(id, cause_of_op(Reason::Sizes, node.op), false);
      }
      slot_of_[node.output(port)] = add(made);
    }
  }

  void set_outputs(const graph::Node& node, Slot slot) {
    for (const ValueId output : node.outputs) {
      if (output != kNone) slot_of_[output] = add(slot);
    }
  }

  Index cause_of_op(Reason reason, graph::OpId op) {
    const auto [entry, is_new] = causes_by_op_.try_emplace({reason, op});
    if (is_new) entry->second = cause_for({reason, model_.ops[op]});
    return entry->second;
  }

  Index add_stray(NodeId node, Index cause, bool is_heavy) {
    const auto number = static_cast<Index>(strays_.size());
    strays_.push_back({node, cause, is_heavy, number});
    return number;
  }

  Index island_of(Index stray) {
    while (strays_[stray].island != stray)
      stray = strays_[stray].island = strays_[strays_[stray].island].island;
    return stray;
  }

  /// A node in the middle of a stretch on the CPU has no copy of its own, and still is to blame.
  void count_copies() {
    std::vector<bool> is_costly(strays_.size());
    for (const Slot& slot : slots_) {
      if (!slot.is_copied()) continue;
      const Index stray = slot.source == Slot::Source::Cpu ? slot.maker : slot.cpu_reader;
      ++placement_.copies;
      ++strays_[stray].copies;
      is_costly[island_of(stray)] = true;
    }
    std::map<Index, Group> groups;
    for (Index number = 0; number < strays_.size(); ++number) {
      if (!is_costly[island_of(number)]) continue;
      const Stray& stray = strays_[number];
      Group& group = groups[stray.cause];
      if (group.nodes.empty()) group.cause = causes_[stray.cause];
      group.nodes.push_back(stray.node);
      group.copies += stray.copies;
      group.is_heavy |= stray.is_heavy;
    }
    std::ranges::move(groups | std::views::values, std::back_inserter(placement_.costs));
  }

  const graph::Model& model_;
  const infer::Shapes& shapes_;
  const Table& table_;
  bool captures_;
  Placement placement_;
  std::size_t steps_ = 0;

  std::vector<Slot> slots_;
  std::vector<Index> slot_of_;  // by value, in the call that is in hand
  std::vector<Stray> strays_;
  std::vector<Cause> causes_;

  // So that a node costs little.
  PortTypes types_;
  std::vector<std::map<std::int64_t, std::map<PortTypes, Known>>> known_;  // by op and opset
  std::map<std::tuple<Reason, std::string, std::string>, Index> cause_numbers_;
  std::map<std::pair<Reason, graph::OpId>, Index> causes_by_op_;
  std::map<std::pair<const std::vector<Group>*, Index>, std::size_t> positions_;
};

}  // namespace

Placement place(const graph::Model& model, const infer::Shapes& shapes, const Table& table,
                bool captures) {
  return Placer(model, shapes, table, captures).place();
}

}  // namespace archdiff::targets
