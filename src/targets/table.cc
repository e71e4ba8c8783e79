// scripts/make-targets writes the tables. After the limits, each line is one version of an op:
//
//   op Reshape 14 cpu=13ffe,/13ffe gpu=13efe,/13efe/2/0
//
// A kernel is INPUTS/OUTPUTS or INPUTS/OUTPUTS/HOST INPUTS/HOST OUTPUTS, all as masks in
// hexadecimal. A port without one takes any type.
#include "targets/table.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "support/text.h"

namespace archdiff::targets {
namespace {

struct TableText {
  std::string_view name;
  std::string_view text;
};

constexpr auto kTableTexts = std::to_array<TableText>({
#include "targets/tables.inc"
});

Types mask_of(std::string_view hex) {
  Types mask = ~Types{0};
  std::from_chars(hex.begin(), hex.end(), mask, 16);
  return mask;
}

Kernel parse_kernel(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const auto masks = [](std::string_view list) {
    return split(list, ',') | std::views::transform(mask_of) | std::ranges::to<std::vector>();
  };
  Kernel kernel{{masks(parts.at(0)), masks(parts.at(1))}};
  if (parts.size() == 4) {
    kernel.host_inputs = static_cast<std::uint32_t>(mask_of(parts[2]));
    kernel.host_outputs = static_cast<std::uint32_t>(mask_of(parts[3]));
  }
  return kernel;
}

OpVersion parse_version(std::span<const std::string_view> words) {
  OpVersion version{parse_integer(words.front()).value()};
  for (const std::string_view word : words.subspan(1)) {
    const std::string_view key = word.substr(0, word.find('='));
    const std::string_view value = word.substr(word.find('=') + 1);
    version.is_gone |= key == "gone";
    if (key == "expands") version.expands_from = parse_integer(value).value();
    if (key == "cpu") version.cpu.push_back(parse_kernel(value));
    if (key == "gpu") version.gpu.push_back(parse_kernel(value));
    if (key == "capture") version.capture.push_back(parse_kernel(value));
    if (key == "ports") {
      const std::vector<std::string_view> most = split(value, ',');
      version.signature.emplace(parse_integer(most.at(0)).value(),
                                parse_integer(most.at(1)).value());
    }
    for (const std::string_view name : split(key == "attributes" ? value : "", ',')) {
      if (!name.empty())
        version.signature.value().attributes[name.substr(0, name.find('!'))] = name.ends_with('!');
    }
  }
  return version;
}

bool takes_all(std::span<const Types> taken, std::span<const Types> given) {
  for (std::size_t port = 0; port < given.size() && !taken.empty(); ++port) {
    if ((given[port] & ~taken[std::min(port, taken.size() - 1)]) != 0) return false;
  }
  return true;
}

}  // namespace

bool Kernel::takes(const PortTypes& given) const {
  return takes_all(types.inputs, given.inputs) && takes_all(types.outputs, given.outputs);
}

const Kernel* find_kernel(std::span<const Kernel> kernels, const PortTypes& types) {
  const auto found =
      std::ranges::find_if(kernels, [&](const Kernel& kernel) { return kernel.takes(types); });
  return found == kernels.end() ? nullptr : &*found;
}

bool Table::is_newer_than(const Table& other) const {
  const auto release = [](const Table& table) {
    return split(table.name.substr(table.name.find('@') + 1), '.') |
           std::views::transform(parse_integer) | std::ranges::to<std::vector>();
  };
  return provider() == other.provider() && release(*this) > release(other);
}

std::span<const OpVersion> Table::versions_of(const graph::Op& op) const {
  const auto found = ops.find(to_string(op));
  return found == ops.end() ? std::span<const OpVersion>() : found->second;
}

const OpVersion* Table::version_of(const graph::Op& op, std::int64_t opset) const {
  const OpVersion* newest = nullptr;
  for (const OpVersion& version : versions_of(op)) {
    // The tables leave out what was replaced before opset 7.
    if (version.since <= std::max<std::int64_t>(opset, op.domain.empty() ? 7 : 0))
      newest = &version;
  }
  return newest == nullptr || newest->is_gone ? nullptr : newest;
}

Table parse_table(std::string_view name, std::string_view text) {
  Table table{name};
  for (const std::string_view line : split(trim(text), '\n')) {
    const std::vector<std::string_view> words = split(trim(line), ' ');
    if (words[0] == "op")
      table.ops[words.at(1)].push_back(parse_version(std::span(words).subspan(2)));
    if (words[0] == "ir") table.most_ir = parse_integer(words.at(1)).value();
    if (words[0] == "opset")
      table.most_opsets[words.at(1) == "ai.onnx" ? "" : words[1]] =
          parse_integer(words.at(2)).value();
    table.captures_cpu |= words[0] == "captures-cpu";
  }
  return table;
}

std::vector<std::string_view> target_names() {
  return kTableTexts | std::views::transform(&TableText::name) | std::ranges::to<std::vector>();
}

std::vector<Table> read_tables() {
  std::vector<Table> tables;
  tables.reserve(kTableTexts.size());
  for (const auto& [name, text] : kTableTexts) tables.push_back(parse_table(name, text));
  return tables;
}

}  // namespace archdiff::targets
