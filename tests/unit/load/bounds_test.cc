#include "load/bounds.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "load/fields.h"
#include "load/load.h"
#include "support/error.h"

namespace archdiff::load {
namespace {

std::string varint(std::size_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

std::string field(unsigned number, const std::string& payload = "") {
  return varint((number << 3U) | 2U) + varint(payload.size()) + payload;
}

std::string more_than(std::size_t limit, const std::string& item) {
  std::string bytes = item;
  while (bytes.size() <= limit * item.size()) bytes += bytes;
  bytes.resize((limit + 1) * item.size());
  return bytes;
}

std::string in_graph(const std::string& fields) {
  return field(model_field::Graph, fields);
}

std::string in_node(const std::string& fields) {
  return in_graph(field(graph_field::Node, field(node_field::OpType, "Op") + fields));
}

std::string in_attribute(const std::string& fields) {
  return in_node(field(node_field::Attribute, fields));
}

void expect_refusal(const std::string& fields, const std::string& things) {
  const std::string header = "\x08\x0a" + field(model_field::Opset, "\x10\x15");
  EXPECT_THAT([&] { parse_model(header + fields, "model.onnx"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(things)));
}

// Most of these items are malformed too, so a reader that built them first would say so instead.
TEST(Bounds, AreCheckedBeforeAnythingIsBuilt) {
  expect_refusal(in_graph(more_than(kMaxNodes, field(graph_field::Node))), "more nodes");
  expect_refusal(more_than(kMaxFunctions, field(model_field::Function)), "more functions");
  expect_refusal(more_than(kMaxMetadata, field(model_field::Metadata)), "more metadata keys");
  expect_refusal(in_graph(more_than(kMaxItems, field(graph_field::Initializer))), "more tensors");
  expect_refusal(in_graph(more_than(kMaxItems, field(graph_field::ValueInfo))), "more outputs");
  expect_refusal(in_node(more_than(kMaxItems, field(node_field::Output))), "more values");
  expect_refusal(in_node(more_than(kMaxItems, field(node_field::Input))), "more edges");
  expect_refusal(in_attribute(more_than(kMaxItems, field(attribute_field::Graphs))),
                 "more subgraphs");
  expect_refusal(in_attribute(more_than(kMaxListedTypes, field(attribute_field::TypeProtos))),
                 "more types");
  expect_refusal(in_attribute(field(attribute_field::Ints, more_than(kMaxListEntries, "\x01"))),
                 "more entries");
}

}  // namespace
}  // namespace archdiff::load
