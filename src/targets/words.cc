#include "targets/words.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "report/patterns.h"
#include "report/wording.h"
#include "support/grouped.h"
#include "support/text.h"

namespace archdiff::targets {
namespace {

using report::Phrase;

constexpr std::size_t kOpsNamed = 4;
constexpr std::int64_t kOldestOpset = 7;

Phrase ops_phrase(const Groups& groups) {
  return report::listed(groups, kOpsNamed,
                        [](const Group* group) { return Phrase().code(group->cause.op.type); });
}

bool is_of_file(const Cause& cause) {
  return cause.reason <= Reason::OpsetImport;
}

bool has_kernel(const Table& table, const Cause& cause, std::int64_t opset,
                const PortTypes& types) {
  const Choice choice = choose_kernel(table, cause.op, opset, types);
  return choice.version != nullptr &&
         (choice.gpu != nullptr || choice.is_expanded || (!table.has_gpu() && choice.has_cpu));
}

/// The nearest at which these ops have kernels, and all others of the model exist.
std::optional<std::int64_t> better_opset(const Groups& groups, const graph::Model& model,
                                         const Table& table) {
  const Cause& cause = groups.front()->cause;
  const auto most = table.most_opsets.find(cause.op.domain);
  if (most == table.most_opsets.end()) return std::nullopt;
  std::optional<std::int64_t> best;
  for (std::int64_t opset = cause.op.domain.empty() ? kOldestOpset : 1; opset <= most->second;
       ++opset) {
    const auto exists = [&](const graph::Op& op) {
      const bool is_known = !table.versions_of(op).empty();
      return op.domain != cause.op.domain ||
             (is_known ? table.version_of(op, opset) != nullptr : !is_of_file(cause));
    };
    const auto runs = [&](const Group* group) {
      return is_of_file(cause) || has_kernel(table, group->cause, opset, group->cause.types);
    };
    // The newest that it reads may be one for which the GPU has no kernels yet.
    const auto keeps_kernels = [&](const graph::Op& op) {
      const OpVersion* version =
          op.domain == cause.op.domain ? table.version_of(op, opset) : nullptr;
      return !is_of_file(cause) || version == nullptr || !version->gpu.empty() ||
             std::ranges::all_of(table.versions_of(op), [&](const OpVersion& other) {
               return other.gpu.empty() || other.since > opset;
             });
    };
    if (std::ranges::all_of(groups, runs) && std::ranges::all_of(model.ops, exists) &&
        std::ranges::all_of(model.ops, keeps_kernels) &&
        (!best || std::abs(opset - cause.opset) < std::abs(*best - cause.opset)))
      best = opset;
  }
  return best;
}

/// One of the usual types that all these ops have kernels for, in place of the one that they lack.
std::optional<graph::DataType> better_type(const Groups& groups, const Table& table) {
  using enum graph::DataType;
  const std::string& lacking = groups.front()->cause.detail;
  const bool is_real = lacking.contains("float");
  for (const graph::DataType type :
       is_real ? std::vector{Float, Float16} : std::vector{Int32, Int64, Int8, Float}) {
    const auto runs = [&](const Group* group) {
      PortTypes types = group->cause.types;
      for (Types& each :
           std::array{std::span(types.inputs), std::span(types.outputs)} | std::views::join) {
        if (names_of(each) == std::vector{lacking}) each = Types{1} << std::to_underlying(type);
      }
      return has_kernel(table, group->cause, group->cause.opset, types);
    };
    if (std::ranges::all_of(groups, runs)) return type;
  }
  return std::nullopt;
}

/// The first later release that loads the model, and has none of these causes.
const Table* better_release(const Groups& groups, const graph::Model& model,
                            const infer::Shapes& shapes, const Table& table,
                            std::span<const Table> tables) {
  const Table* best = nullptr;
  for (const Table& other : tables) {
    if (!other.is_newer_than(table) || (best != nullptr && other.is_newer_than(*best))) continue;
    const Placement there = place(model, shapes, other);
    const auto stays = [&](const Group* group) {
      return std::ranges::contains(there.costs, group->cause.op,
                                   [](const Group& each) { return each.cause.op; });
    };
    if (there.loads() && std::ranges::none_of(groups, stays)) best = &other;
  }
  return best;
}

}  // namespace

std::vector<Groups> by_cause(const Groups& groups) {
  Grouped<std::tuple<Reason, std::string, std::string>, Groups> alike;
  for (const Group* group : groups) {
    const Cause& cause = group->cause;
    const bool has_opset = cause.reason == Reason::Opset || cause.reason == Reason::OpsetImport;
    alike[{cause.reason, cause.detail, has_opset ? cause.op.domain : ""}].push_back(group);
  }
  std::vector<Groups> causes = std::move(alike).values();
  for (Groups& each : causes)
    std::ranges::stable_sort(each, std::greater(),
                             [](const Group* group) { return group->nodes.size(); });
  return causes;
}

Phrase place_phrase(const Groups& groups, const graph::Model& model) {
  std::set<graph::NodeId> nodes;
  for (const Group* group : groups) nodes.insert(group->nodes.begin(), group->nodes.end());
  return report::place_phrase(model, {nodes.begin(), nodes.end()});
}

Phrase nodes_phrase(const Groups& groups, const graph::Model& model) {
  const auto counted = [](const Group* group) {
    const std::size_t count = group->nodes.size();
    return Phrase().words(count > 1 ? with_commas(count) + " " : "").code(group->cause.op.type);
  };
  return report::listed(groups, kOpsNamed, counted).append(place_phrase(groups, model));
}

Phrase cause_phrase(const Groups& groups, const Table& table) {
  const Cause& cause = groups.front()->cause;
  Phrase text;
  const auto lacks = [&]() -> Phrase& {
    if (groups.size() > 1)
      return text.words("that release has no kernels of ").append(ops_phrase(groups));
    return text.words("that release has no ").append(ops_phrase(groups)).words(" kernel");
  };
  switch (cause.reason) {
    case Reason::IrVersion:
      return text.words(fmt::format("the file has IR version {}, and that release reads up to {}",
                                    cause.opset, table.most_ir));
    case Reason::OpsetImport:
      text.words(fmt::format("the file imports opset {}", cause.opset));
      if (!cause.op.domain.empty()) text.words(" of ").code(cause.op.domain);
      return text.words(
          fmt::format(", and that release reads up to {}", table.most_opsets.at(cause.op.domain)));
    case Reason::UnknownOp:
      text.words("that release has no op ");
      text.append(report::listed(groups, kOpsNamed, [](const Group* group) {
        return Phrase().code(to_string(group->cause.op));
      }));
      return text.words(
          table.versions_of(cause.op).empty() ? "" : fmt::format(" at opset {}", cause.opset));
    case Reason::Form:
      return text.words("in that release, ").append(ops_phrase(groups)).words(" " + cause.detail);
    case Reason::Op: return lacks();
    case Reason::Opset: return lacks().words(fmt::format(" for opset {}", cause.opset));
    case Reason::Type: return lacks().words(" for ").code(cause.detail);
    case Reason::Attribute: return lacks().words(" for this ").code(cause.detail);
    case Reason::Sizes:
      return text.words("sizes stay on the CPU, and the GPU reads what comes of them");
    case Reason::HostRead:
      return text.words("a size or a setting that it needs is computed on the GPU");
    case Reason::ControlFlow: return text.words("no graph with control flow can be");
  }
  std::unreachable();
}

Phrase remedy_phrase(const Groups& groups, const graph::Model& model, const infer::Shapes& shapes,
                     const Table& table, std::span<const Table> tables) {
  const Cause& cause = groups.front()->cause;
  Phrase text;
  switch (cause.reason) {
    case Reason::IrVersion:
      text.words(fmt::format("Save it with IR version {}", table.most_ir));
      break;
    case Reason::OpsetImport:
    case Reason::Opset:
      if (const auto opset = better_opset(groups, model, table))
        text.words(fmt::format("Export at opset {}", *opset));
      break;
    case Reason::Type:
      if (const auto type = better_type(groups, table))
        text.words("Use ").code(name_of(*type)).words(" there");
      break;
    case Reason::Attribute:
      if (cause.detail.contains("pad"))
        return text.words("Pad both ends alike, and crop afterwards");
      return text.words(cause.detail.starts_with("linear") ? "Train it with that set to 1"
                                                           : "Do without it");
    case Reason::Sizes: return text.words("Make that value a constant or an input");
    case Reason::HostRead: return text.words("Compute it from shapes and constants alone");
    case Reason::ControlFlow: return text.words("Unroll it, or leave the choice to the caller");
    default: break;
  }
  if (text.empty() && !is_of_file(cause)) text.words("Write that step with other ops");
  if (const Table* newer = better_release(groups, model, shapes, table, tables))
    text.words(text.empty() ? "Deploy " : ", or deploy ").code(newer->name);
  return text;
}

}  // namespace archdiff::targets
