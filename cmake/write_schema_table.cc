// Run by the build: writes what the loader needs of libonnx's op schemas as a table of constants.
// Asking libonnx at run time would register every schema, which takes longer than most diffs.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>
#include <tuple>

#include <fmt/format.h>
#include <onnx/defs/schema.h>

namespace {

std::string table_row(const onnx::OpSchema& schema) {
  std::string inputs;
  for (const auto& input : schema.inputs()) inputs += (inputs.empty() ? "" : " ") + input.GetName();
  std::string attributes;
  onnx::NodeProto defaults;
  for (const auto& [name, attribute] : schema.attributes()) {
    attributes += (attributes.empty() ? "" : " ") + name;
    if (attribute.default_value.has_type()) *defaults.add_attribute() = attribute.default_value;
  }
  std::string escaped;
  for (const char byte : defaults.SerializeAsString()) {
    escaped += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  const bool variadic =
      !schema.outputs().empty() && schema.outputs().back().GetOption() == onnx::OpSchema::Variadic;
  return fmt::format("{{\"{}\", \"{}\", {}, {}, \"{}\"sv, \"{}\", \"{}\"}},\n", schema.domain(),
                     schema.Name(), schema.since_version(), variadic, escaped, inputs, attributes);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  auto schemas = onnx::OpSchemaRegistry::get_all_schemas_with_history();
  std::ranges::sort(schemas, {}, [](const onnx::OpSchema& schema) {
    return std::tuple(schema.domain(), schema.Name(), schema.since_version());
  });
  std::ofstream table(argv[1]);
  for (const onnx::OpSchema& schema : schemas) table << table_row(schema);
  return table.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
