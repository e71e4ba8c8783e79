#include "report/detail_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/overloaded.h"

namespace archdiff::report {
namespace {

std::string field_text(const diff::Detail& detail) {
  using enum diff::Field;
  switch (detail.field) {
    case Input: return fmt::format("input {}", detail.slot);
    case Source: return "source";
    case Outputs: return "outputs";
    case Name: return "name";
    case Type: return "type";
    case Position: return "position";
    case Overridable: return "overridable";
    case Value: return "value";
    case SharedWith: return "shared with";
    case IrVersion: return "ir_version";
    case Opset: return detail.name.empty() ? "ai.onnx" : detail.name;
    case Nodes: return "nodes";
    case UnknownFields: return "unknown fields";
    default: return detail.name;
  }
}

/// "x", "Relu[3]", "Split[7] output 1", "0.5".
std::string source_text(const diff::Endpoint& source) {
  if (source.kind != diff::Endpoint::Kind::Node) return source.name;
  const std::string node = fmt::format("{}[{}]", source.op, source.index);
  return source.slot == 0 ? node : fmt::format("{} output {}", node, source.slot);
}

std::string outputs_text(const diff::Outputs& outputs) {
  const std::size_t count = outputs.slots - outputs.omitted.size();
  if (outputs.omitted.empty()) return std::to_string(count);
  return fmt::format("{} (without output {})", count, fmt::join(outputs.omitted, ", "));
}

std::string value_text(const diff::Detail::Value& value) {
  return std::visit(Overloaded{
                        [](const std::string& text) { return text; },
                        [](bool holds) { return std::string(holds ? "yes" : "no"); },
                        [](std::int64_t number) { return std::to_string(number); },
                        [](const graph::Type& type) { return to_string(type); },
                        [](const diff::Endpoint& source) { return source_text(source); },
                        [](const diff::Outputs& outputs) { return outputs_text(outputs); },
                    },
                    value);
}

}  // namespace

DetailText text_of(const diff::Detail& detail) {
  return {field_text(detail), detail.value.base.transform(value_text),
          detail.value.head.transform(value_text)};
}

}  // namespace archdiff::report
