#include "match/bodies.h"

#include <algorithm>
#include <iterator>

namespace archdiff::match {
namespace {

/// Past this many comparisons, what is left of two lists is paired by position.
constexpr std::size_t kMaxTable = 250'000;

/// Sorted, with four entries a node: its op, its label, that with its inputs, and that with all
/// that it computes from, nested graphs and captured values included.
using Content = std::vector<Hash>;

Content content_of(Pairing& pairing, Side side, VertexId body) {
  const Flow& flow = pairing.flow(side);
  Content content;
  for (const VertexId member : flow.members(body)) {
    if (flow[member].kind != Vertex::Kind::Node) continue;
    const Neighbourhood& upstream = pairing.signature(side, member).upstream;
    const Hash wired = mix(flow[member].label, upstream.labels[1], flow[member].weights);
    content.insert(content.end(),
                   {flow[member].op, flow[member].label, wired, mix(wired, upstream.cone)});
  }
  std::ranges::sort(content);
  pairing.spend(content.size());
  return content;
}

double overlap(const Content& base, const Content& head) {
  if (base == head) return 1;
  Content common;
  std::ranges::set_intersection(base, head, std::back_inserter(common));
  return 2.0 * static_cast<double>(common.size()) / static_cast<double>(base.size() + head.size());
}

/// The alignment with the most overlap, by dynamic programming. Any pair is worth a little, so
/// that a body that was rewritten in place is not taken for one removed and one added.
void align_by_overlap(Pairing& pairing, Sides<std::span<const Content>> lists, const auto& emit) {
  const std::size_t width = lists.head.size() + 1;
  std::vector<double> best((lists.base.size() + 1) * width);
  for (std::size_t row = lists.base.size(); row-- > 0;) {
    for (std::size_t column = lists.head.size(); column-- > 0;) {
      const std::size_t cell = (row * width) + column;
      pairing.spend(lists.base[row].size());
      const double shared = pairing.has_budget() ? overlap(lists.base[row], lists.head[column]) : 0;
      best[cell] = std::max(
          {best[cell + width + 1] + (shared * shared) + 0.05, best[cell + width], best[cell + 1]});
    }
  }
  for (std::size_t row = 0, column = 0; row < lists.base.size() && column < lists.head.size();) {
    const std::size_t cell = (row * width) + column;
    if (best[cell] == best[cell + width]) {
      ++row;
    } else if (best[cell] == best[cell + 1]) {
      ++column;
    } else {
      emit(row++, column++);
    }
  }
}

void align_list(Pairing& pairing, Sides<std::span<const graph::GraphId>> graphs,
                std::vector<Pair>& pairs) {
  const auto emit = [&](std::size_t base, std::size_t head) {
    pairs.push_back({pairing.base().body_of_graph[graphs.base[base]],
                     pairing.head().body_of_graph[graphs.head[head]]});
  };
  const std::size_t shorter = std::min(graphs.base.size(), graphs.head.size());
  if (shorter == 0) return;
  if (graphs.base.size() == 1 && graphs.head.size() == 1) {
    emit(0, 0);
    return;
  }
  Sides<std::vector<Content>> contents;
  for (const Side side : kSides) {
    for (const graph::GraphId graph : graphs[side]) {
      contents[side].push_back(content_of(pairing, side, pairing.flow(side).body_of_graph[graph]));
    }
  }
  std::size_t front = 0;
  for (; front < shorter && contents.base[front] == contents.head[front]; ++front)
    emit(front, front);
  Sides<std::size_t> end{graphs.base.size(), graphs.head.size()};
  while (std::min(end.base, end.head) > front &&
         contents.base[end.base - 1] == contents.head[end.head - 1]) {
    emit(--end.base, --end.head);
  }
  if ((end.base - front) * (end.head - front) > kMaxTable) {
    for (; front < std::min(end.base, end.head); ++front) emit(front, front);
    return;
  }
  align_by_overlap(pairing,
                   {std::span(contents.base).first(end.base).subspan(front),
                    std::span(contents.head).first(end.head).subspan(front)},
                   [&](std::size_t base, std::size_t head) { emit(front + base, front + head); });
}

}  // namespace

std::vector<Pair> align_bodies(Pairing& pairing, std::span<const graph::Attribute> base,
                               std::span<const graph::Attribute> head) {
  std::vector<Pair> pairs;
  for (const graph::Attribute& attribute : base) {
    if (attribute.graphs().empty()) continue;
    if (const graph::Attribute* other = find_attribute(head, attribute.name)) {
      align_list(pairing, {attribute.graphs(), other->graphs()}, pairs);
    }
  }
  return pairs;
}

double resemblance(Pairing& pairing, Pair bodies) {
  return overlap(content_of(pairing, Side::Base, bodies.base),
                 content_of(pairing, Side::Head, bodies.head));
}

}  // namespace archdiff::match
