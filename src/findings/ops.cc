#include "findings/ops.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "findings/picture.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

constexpr std::size_t kLongestChain = 4;

/// An op that says much about what a group of nodes is for comes first.
int mention_order(const diff::NodeRef& node) {
  if (!node.domain.empty()) return 0;
  const graph::OpTraits op = graph::find_traits({.type = node.op});
  return op.has(graph::Trait::Plumbing) ? 3 : op.has(graph::Trait::Arithmetic) ? 2 : 1;
}

Phrase& append_op(Phrase& phrase, std::size_t count, std::string_view op) {
  return phrase.words(count > 1 ? with_commas(count) + " " : "").code(op);
}

}  // namespace

Phrase tally_phrase(const NodeRefs& nodes, std::size_t most) {
  using Entry = std::pair<const diff::NodeRef*, std::size_t>;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Entry> counts;
  for (const diff::NodeRef* node : nodes) {
    ++counts.try_emplace({node->op, node->domain, node->overload}, node, 0).first->second.second;
  }
  std::vector<Entry> tally;
  tally.reserve(counts.size());
  for (const auto& [op, entry] : counts) tally.push_back(entry);
  std::ranges::stable_sort(tally, {}, [](const Entry& entry) {
    return std::pair(mention_order(*entry.first), -static_cast<std::ptrdiff_t>(entry.second));
  });
  Phrase phrase;
  for (const auto& [node, count] : std::span(tally).first(std::min(tally.size(), most))) {
    append_op(phrase.words(phrase.empty() ? "" : ", "), count, report::op_name(*node));
  }
  return phrase.words(tally.size() > most ? ", …" : "");
}

Phrase chain_phrase(const NodeRefs& nodes, const graph::Model& model) {
  if (nodes.size() > kLongestChain) return {};
  std::vector<graph::NodeId> ids;
  for (const diff::NodeRef* node : nodes) ids.push_back(node->id);
  ids = in_dataflow_order(model, std::move(ids));
  Phrase phrase;
  for (auto run = ids.begin(); run != ids.end();) {
    const graph::Op& op = model.op_of(*run);
    const auto end = std::find_if(run, ids.end(), [&](auto id) { return model.op_of(id) != op; });
    append_op(phrase.words(phrase.empty() ? "" : " + "), end - run, graph::to_string(op));
    run = end;
  }
  return phrase;
}

Phrase nodes_phrase(const NodeRefs& nodes, const graph::Model& model) {
  if (Phrase chain = chain_phrase(nodes, model); !chain.empty()) return chain;
  return Phrase()
      .words(report::counted(nodes.size(), "node") + " (")
      .append(tally_phrase(nodes))
      .words(")");
}

}  // namespace archdiff::findings
