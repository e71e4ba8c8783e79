#include <algorithm>
#include <span>
#include <string>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/inspect_listing.h"
#include "cli/output.h"
#include "infer/defaults.h"
#include "infer/shapes.h"
#include "infer/sizes.h"
#include "load/load.h"
#include "metrics/figures.h"
#include "report/wording.h"
#include "support/text.h"
#include "targets/targets.h"

namespace archdiff::cli {
namespace {

constexpr std::size_t kMaxValueBytes = 4'096;

/// Columns have fixed widths: were they fitted, one long name would change every line.
std::string row(std::string_view name, std::string_view value) {
  return fmt::format("  {}\n", printable(fmt::format("{:<23} {}", name, value)));
}

std::string versions(const graph::Model& model) {
  std::string out = "versions\n" + row("ir_version", std::to_string(model.ir_version));
  for (const auto& [domain, version] : model.opsets) {
    out += row(domain.empty() ? "ai.onnx" : domain, std::to_string(version));
  }
  return out;
}

std::string metadata(const graph::Model& model) {
  std::string out;
  for (const auto& [key, value] : model.metadata) {
    const std::string shown = shorten(value, kMaxValueBytes);
    out += row(key,
               shown == value ? value : fmt::format("{} #{:08x}", shown, hash_bytes(value) >> 32U));
  }
  return out.empty() ? out : "\nmetadata\n" + out;
}

std::string ports(const graph::Model& model, std::string_view heading,
                  const std::vector<graph::Port>& list) {
  std::string out = fmt::format("\n{}\n", heading);
  for (const auto [value, type] : list) {
    out += row(value == graph::kNone ? "" : model.values[value].name,
               type == graph::kNone ? "?" : to_string(model.types[type]));
  }
  return out;
}

std::string figures(const graph::Model& model, const infer::Shapes& shapes) {
  const metrics::Profile profile = metrics::profile(model, shapes);
  std::string out = "\nmetrics\n";
  for (const auto& figure : metrics::figures_of("", {nullptr, &profile}, nullptr).rows) {
    // The size of the file moves with every name in it.
    if (!figure.head || figure.metric == metrics::Metric::FileSizeBytes) continue;
    out += row(name_of(figure.metric),
               with_commas(*figure.head) + (figure.partial() ? " (partial)" : ""));
  }
  for (const auto& [name, size] : profile.dims) {
    out += row("assuming", fmt::format("{} = {}", name, size));
  }
  return out;
}

std::string deployments(const targets::Subject& subject, std::span<const std::string> names) {
  std::string out;
  const auto tables = names.empty() ? std::vector<targets::Table>() : targets::read_tables();
  for (const targets::Table& table : tables) {
    if (!std::ranges::contains(names, table.name)) continue;
    out += fmt::format("\ntarget {}\n", table.name);
    for (const std::string& line : describe(table, subject, tables))
      out += fmt::format("  {}\n", printable(line));
  }
  return out;
}

}  // namespace

ExitStatus execute(const InspectOptions& options, const Environment& /*environment*/,
                   const Log& /*log*/) {
  graph::Model model = load::load_model(options.model, {.read_weights = !options.ignore_weights});
  const infer::Shapes shapes =
      infer::choose_sizes({nullptr, &model}, nullptr, options.dims, infer::kPlanForFigures)
          .shapes.head;
  infer::confirm_defaults(model, shapes);
  print(versions(model) + metadata(model) + ports(model, "inputs", model.main().inputs) +
        ports(model, "outputs", model.main().outputs) + figures(model, shapes) +
        deployments({model, shapes}, options.targets) + list_nodes(model, !options.ignore_weights));
  return ExitStatus::Passed;
}

}  // namespace archdiff::cli
