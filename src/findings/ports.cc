#include "findings/ports.h"

#include <algorithm>
#include <cctype>
#include <functional>

#include <fmt/format.h>

#include "findings/passes.h"
#include "findings/retyping.h"
#include "report/patterns.h"
#include "report/wording.h"
#include "support/grouped.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

constexpr std::size_t kPortPatternsShown = 4;

/// The side that alone has the port, if one does.
std::optional<Side> only_side(const Record& port) {
  const diff::Detail* type = port.detail(Field::Type);
  return type == nullptr ? std::nullopt : type->only_side();
}

/// "past*" for "past_key_values.3.key". A name without a number is a family of its own.
std::string family_of(const std::string& name) {
  const std::string masked = DottedName(name).without_numbers();
  return masked == name ? name : masked.substr(0, masked.find_first_of("*._/")) + "*";
}

/// The side that alone declares a shape for the port, where that is all that changed in its type.
std::optional<Side> declaring_side(const Record& port) {
  const auto retyping = retyping_of(port);
  if (!retyping || retyping->element.base != retyping->element.head) return std::nullopt;
  const auto declares = [&](Side side) {
    return port.detail(Field::Type)->get<graph::Type>(side)->shape.has_value();
  };
  if (declares(Side::Base) == declares(Side::Head)) return std::nullopt;
  return declares(Side::Head) ? Side::Head : Side::Base;
}

Phrase retyping_phrase(const Record& port) {
  if (const auto side = declaring_side(port))
    return Phrase().words(side == Side::Head ? "a shape is now declared"
                                             : "a shape is no longer declared");
  const auto retyping = retyping_of(port);
  if (retyping && retyping->of_dims_only()) {
    return Phrase().append(retyping->dims_phrase()).words(" in the shape");
  }
  if (retyping && retyping->of_element_only()) {
    return Phrase()
        .code(name_of(retyping->element.base))
        .words(" → ")
        .code(name_of(retyping->element.head));
  }
  return Phrase().words("new type or shape");
}

/// Ports with the same key are one finding.
std::string port_key(const Record& port) {
  const std::string_view direction = port->port->is_input ? "input" : "output";
  const std::string family = family_of(port->port->name);
  if (const auto side = only_side(port))
    return fmt::format("{} {} {}", name_of(*side), direction, family);
  std::string key;
  for (const diff::Detail& detail : port->details) {
    key += report::text_of(detail).field;
    if (detail.field == Field::Name) key += fmt::format("{} {}", direction, family);
    if (detail.field == Field::Overridable) key += report::text_of(detail).head.value_or("");
    if (detail.field != Field::Type) continue;
    const auto retyping = retyping_of(port);
    const bool simple = retyping && (retyping->of_dims_only() || retyping->of_element_only() ||
                                     declaring_side(port));
    key += simple ? retyping_phrase(port).plain() : family;
  }
  return key;
}

/// Null unless every port has this very detail.
const diff::Detail* shared_detail(const Records& ports, Field field) {
  const diff::Detail* first = ports.front().detail(field);
  const bool shared = first != nullptr && std::ranges::all_of(ports, [&](const Record& port) {
                        return port.detail(field) != nullptr && *port.detail(field) == *first;
                      });
  return shared ? first : nullptr;
}

Phrase came_or_went(const Records& ports, Side side) {
  const bool is_input = ports.front()->port->is_input;
  const std::string_view it = ports.size() == 1 ? "it" : "them";
  Phrase phrase =
      Phrase().words(side == Side::Head ? "New " : "Removed ").append(ports_phrase(ports));
  if (const diff::Detail* type = shared_detail(ports, Field::Type)) {
    phrase.words(" ").code(to_string(*type->get<graph::Type>(side)));
  }
  if (shared_detail(ports, Field::Overridable) != nullptr) return phrase.words(", with a default");
  if (side == Side::Head)
    return phrase.words(is_input ? fmt::format(": callers must feed {}", it) : "");
  return phrase.words(
      fmt::format(": callers {} {}", is_input ? "must stop feeding" : "can no longer read", it));
}

Phrase change_phrase(const Records& ports, const diff::Detail& detail) {
  const diff::Detail* shared = shared_detail(ports, detail.field);
  const report::DetailText text = report::text_of(detail);
  if (detail.field == Field::Name) {
    std::vector<std::string> before;
    for (const Record& port : ports)
      before.push_back(*port.detail(Field::Name)->get<std::string>(Side::Base));
    return Phrase().words("renamed from ").code(report::fold_names(std::move(before)));
  }
  if (detail.field == Field::Type) {
    if (shared == nullptr || (ports.size() > 1 && declaring_side(ports.front())))
      return retyping_phrase(ports.front());
    return Phrase().code(*text.base).words(" → ").code(*text.head);
  }
  if (shared == nullptr) return Phrase().words("new ").code(text.field);
  return report::details_phrase({&detail, 1}, 1);
}

Phrase changed(const Records& ports) {
  Phrase phrase = ports_phrase(ports);
  char& initial = phrase.spans.front().text.front();
  initial = static_cast<char>(std::toupper(initial));
  for (const diff::Detail& detail : ports.front()->details) {
    phrase.words(&detail == &ports.front()->details.front() ? ": " : ", ");
    phrase.append(change_phrase(ports, detail));
  }
  return phrase;
}

}  // namespace

Phrase ports_phrase(const Records& ports) {
  Phrase phrase;
  for (const bool is_input : {true, false}) {
    std::vector<std::string> names;
    for (const Record& port : ports) {
      if (port->port->is_input == is_input) names.push_back(port->port->name);
    }
    if (names.empty()) continue;
    const std::size_t count = names.size();
    const std::vector<std::string> patterns = report::patterns_of(std::move(names));
    phrase.words(phrase.empty() ? "" : " and ").words(is_input ? "input" : "output");
    phrase.words(count == 1 ? " " : "s ")
        .append(report::listed_names(patterns, kPortPatternsShown));
    if (count > patterns.size()) phrase.words(fmt::format(" (×{})", with_commas(count)));
  }
  return phrase;
}

std::vector<Finding> take_ports(Records& records, const Context& context) {
  Grouped<std::string, Records> groups;
  for (const Record& port : take(records, std::mem_fn(&Record::is_model_port)))
    groups[port_key(port)].push_back(port);
  std::vector<Finding> findings;
  for (const Records& ports : std::move(groups).values()) {
    const auto side = only_side(ports.front());
    Finding& finding = findings.emplace_back(finding_for(ports, context));
    finding.summary = side ? came_or_went(ports, *side) : changed(ports);
    finding.count = static_cast<std::uint32_t>(ports.size());
    if (findings.size() <= kMostPictures) finding.picture = picture_of_port(ports.front(), context);
  }
  return findings;
}

}  // namespace archdiff::findings
