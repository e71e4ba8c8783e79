#include "load/text_forms.h"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/defs/parser.h>

#include "load/bounds.h"
#include "load/refusal.h"
#include "support/text.h"

namespace archdiff::load {
namespace {

/// A level of subgraphs costs three messages, or two brackets.
constexpr int kMaxTextDepth = (3 * kMaxNesting) + 20;

Refusal syntax_error(std::string_view form, std::string_view detail) {
  std::string line;
  for (const std::string_view part : split(detail, '\n')) line += fmt::format(" {}", trim(part));
  return Refusal(fmt::format("is not valid {}:{}", form, shorten(line, 400)),
                 "Correct the text, or give the file the extension of its format.");
}

/// The parsers recurse, so the depth is measured before they start.
void check_depth(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (letter == '{' || letter == '(') {
      if (++depth > kMaxTextDepth) throw nested_too_deep();
    } else if (letter == '}' || letter == ')') {
      depth = std::max(depth - 1, 0);
    }
  }
}

void clear_cast_integers(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes);

/// ONNX prints a whole float as `alpha: float = 1`. Its parser casts that, and leaves `i` set too.
void clear_cast_integers(google::protobuf::RepeatedPtrField<onnx::AttributeProto>& attributes) {
  for (onnx::AttributeProto& attribute : attributes) {
    if (attribute.type() == onnx::AttributeProto::FLOAT) attribute.clear_i();
    if (attribute.has_g()) clear_cast_integers(*attribute.mutable_g()->mutable_node());
    for (onnx::GraphProto& graph : *attribute.mutable_graphs())
      clear_cast_integers(*graph.mutable_node());
  }
}

void clear_cast_integers(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
  for (onnx::NodeProto& node : nodes) clear_cast_integers(*node.mutable_attribute());
}

void parse_onnx_text(const std::string& text, onnx::ModelProto& model) {
  constexpr std::string_view form = "ONNX text";
  if (text.contains('\0')) throw syntax_error(form, "it holds binary data");
  onnx::OnnxParser parser(text.c_str());
  onnx::Common::Status status;
  try {
    status = parser.Parse(model);
  } catch (const std::exception& error) {  // as for a number out of range
    throw syntax_error(form, error.what());
  }
  if (!status.IsOK()) throw syntax_error(form, status.ErrorMessage());
  clear_cast_integers(*model.mutable_graph()->mutable_node());
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    clear_cast_integers(*function.mutable_node());
    clear_cast_integers(*function.mutable_attribute_proto());
  }
}

void parse_protobuf_text(const std::string& text, onnx::ModelProto& model) {
  struct FirstError : google::protobuf::io::ErrorCollector {
    void RecordError(int line, int /*column*/, absl::string_view message) override {
      if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
    }
    std::string text;
  } error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxTextDepth);
  if (!parser.ParseFromString(text, &model)) throw syntax_error("protobuf text", error.text);
}

void parse_json(const std::string& text, onnx::ModelProto& model) {
  const absl::Status status = google::protobuf::json::JsonStringToMessage(text, &model);
  if (!status.ok()) throw syntax_error("ONNX JSON", status.message());
}

}  // namespace

std::string to_binary(std::string_view text, Form form) {
  check_bound(text.size(), kMaxTextBytes, "bytes of text");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  check_depth(text);
  onnx::ModelProto model;
  const auto parse = form == Form::OnnxText ? parse_onnx_text
                     : form == Form::Json   ? parse_json
                                            : parse_protobuf_text;
  parse(std::string(text), model);
  return model.SerializeAsString();
}

}  // namespace archdiff::load
