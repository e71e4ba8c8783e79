#include "cli/options.h"

#include <functional>
#include <limits>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "config/values.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"

namespace archdiff::cli {
namespace {

using config::Text;
using Texts = std::vector<Text>;

/// Declares the flags of one command. An empty value counts as not given, so that a script may
/// pass on a variable that is not set; of a repeated flag the last wins, and lists add up.
class Flags {
 public:
  explicit Flags(CLI::App* command) : command_(command) {}

  void list(const std::string& name, const std::string& placeholder, const std::string& help,
            std::function<void(const Texts&)> read) const {
    const auto on_values = [name, read = std::move(read)](const CLI::results_t& values) {
      Texts texts;
      for (const std::string& value : values) {
        if (!value.empty()) texts.push_back({value, name});
      }
      if (!texts.empty()) read(texts);
      return true;
    };
    command_->add_option(name, on_values, help)->type_name(placeholder)->take_all();
  }

  void value(const std::string& name, const std::string& placeholder, const std::string& help,
             std::function<void(const Text&)> read) const {
    list(name, placeholder, help, [read = std::move(read)](const Texts& all) { read(all.back()); });
  }

  template <typename Target>
  void text(const std::string& name, const std::string& placeholder, const std::string& help,
            Target& target) const {
    value(name, placeholder, help, [&target](const Text& given) { target = given.value; });
  }

  void toggle(const std::string& name, const std::string& help, bool& target) const {
    command_->add_flag_callback(name, [&target] { target = true; }, help);
  }

  CLI::Option* operand(const std::string& name, const std::string& help,
                       std::function<void(const std::string&)> read) const {
    return command_->add_option(name, CLI::callback_t(), help)->required()->each(std::move(read));
  }

 private:
  CLI::App* command_;
};

report::Shard to_shard(const Text& text) {
  const auto parts = split(text.value, '/');
  if (parts.size() != 2) text.refuse("a shard", "Write it as in 2/4, counting from 1.");
  const auto count = config::to_integer({std::string(parts[1]), text.origin}, 1, 1024);
  const auto index = config::to_integer({std::string(parts[0]), text.origin}, 1, count);
  return {.index = static_cast<unsigned>(index), .count = static_cast<unsigned>(count)};
}

void add_config(const Flags& flags, std::filesystem::path& file) {
  flags.text("--config", "FILE", "The configuration (default: .archdiff.yml in this checkout)",
             file);
}

void add_dims(const Flags& flags, graph::DimSettings& dims) {
  flags.list("--dim", "NAME=N",
             "The size of a symbolic dimension, or an expression of others; may be repeated",
             [&dims](const Texts& texts) {
               for (const Text& text : texts) {
                 const std::size_t at = text.value.rfind('=');
                 if (at == 0 || at == std::string::npos) {
                   text.refuse("a name and a size", "Write it as in batch=8.");
                 }
                 dims.override_with(config::to_dimension(text.value.substr(0, at),
                                                         {text.value.substr(at + 1), text.origin}));
               }
             });
}

void add_sizes(const Flags& flags, graph::SizeRanges& ranges) {
  flags.list("--sizes", "NAME=MIN:MAX:STEP",
             "The sizes of a symbolic dimension that the model must serve; may be repeated",
             [&ranges](const Texts& texts) {
               for (const Text& text : texts) {
                 const std::size_t at = text.value.rfind('=');
                 const auto parts = split(std::string_view(text.value).substr(at + 1), ':');
                 if (at == 0 || at == std::string::npos || parts.size() < 2 || parts.size() > 3) {
                   text.refuse("a name and a range",
                               "Write it as in height=32:1280:32, or seq=:512.");
                 }
                 const auto part = [&](std::size_t i) -> std::optional<Text> {
                   if (i >= parts.size() || parts[i].empty()) return std::nullopt;
                   return Text{std::string(parts[i]), text.origin};
                 };
                 ranges[text.value.substr(0, at)] = config::to_range({part(0), part(1), part(2)});
               }
             });
}

void add_targets(const Flags& flags, std::vector<std::string>& targets) {
  flags.list("--target", "NAME", "Where the model is deployed, as in cuda@1.22; may be repeated",
             [&targets](const Texts& texts) { targets = config::to_targets(texts); });
}

void add_fail_on(const Flags& flags, std::optional<std::vector<report::Gate>>& gates) {
  flags.list("--fail-on", "LIST",
             "Exit 1 on any of: minor, moderate, major, regression, drift, broken, unchecked, "
             "base-failed, or the id of a note; or never",
             [&gates](const Texts& texts) { gates = config::to_gates(texts); });
}

void add_output(const Flags& flags, OutputOptions& options) {
  flags.value(
      "--format", "FORMAT",
      fmt::format("text, markdown, json or html (default: {})", name_of(options.format)),
      [&options](const Text& text) { options.format = config::to_enum<Format>(text, "a format"); });
  flags.text("--output", "FILE", "Write the report here instead of to standard output",
             options.file);
}

void add_comparison(const Flags& flags, ComparisonOptions& options) {
  flags.list("--ignore", "LIST", "Do not compare: weights, port-names, results, metadata, files",
             [&options](const Texts& texts) { options.ignore = config::to_ignored(texts); });
  add_fail_on(flags, options.fail_on);
  add_dims(flags, options.dims);
  add_sizes(flags, options.dims.ranges);
  flags.list("--example", "PATH", "Real inputs: an .npz file, or a folder; may be repeated",
             [&options](const Texts& texts) {
               for (const Text& text : texts) options.examples.emplace_back(text.value);
             });
  add_targets(flags, options.targets);
  flags.toggle("--measure", "Run both sides, and compare outputs and latency", options.measure);
  flags.text("--runtime", "FILE", "The ONNX Runtime library to run models with (default: our own)",
             options.runtime);
  flags.text("--witness-dir", "DIR", "Write the inputs that show each difference there",
             options.witness_dir);
  options.threads = available_cores();
  flags.value("--threads", "N", "Threads for comparing (default: all cores)",
              [&options](const Text& text) { options.threads = config::to_parallelism(text); });
}

void add_report_dir(const Flags& flags, std::filesystem::path& folder) {
  flags.text("--report-dir", "DIR",
             "Also write report.json, report.html, architecture.md and performance.md", folder);
}

void add_posting(const Flags& flags, PostingOptions& options) {
  flags.toggle("--dry-run", "Print the comments and send nothing", options.dry_run);
  add_report_dir(flags, options.report_dir);
  flags.text("--repo", "OWNER/NAME", "The repository to post to", options.forge.repository);
  flags.value("--pr", "N", "The pull request to post to", [&options](const Text& text) {
    options.forge.pull_request = config::to_integer(text, 1, std::numeric_limits<int>::max());
  });
  flags.text("--api-url", "URL", "The root of the forge's API", options.forge.api_url);
  flags.value("--api-timeout", "TIME", "The limit for each request to it (default: 15s)",
              [&options](const Text& text) { options.api_timeout = config::to_duration(text); });
  flags.value("--comment", "MODE", "When to post: always (default), on-change, on-concern or never",
              [&options](const Text& text) {
                options.mode = config::to_enum<config::CommentMode>(text, "a comment mode");
              });
  flags.text("--comment-key", "KEY", "Keeps several uses in one repository apart",
             options.comment_key);
  flags.text("--comment-author", "LOGIN", "Whose comments are ours (default: the token's owner)",
             options.comment_author);
  flags.text("--accept-label", "LABEL", "Lets the gates pass (default: archdiff:accept)",
             options.accept_label);
}

void declare(const Flags& flags, DiffOptions& options) {
  flags.operand("BASE", "The old model file, or folder of them",
                [&options](const std::string& path) { options.paths.base = path; });
  flags.operand("HEAD", "The new one",
                [&options](const std::string& path) { options.paths.head = path; });
  add_config(flags, options.config);
  add_output(flags, options.output);
  add_report_dir(flags, options.report_dir);
  add_comparison(flags, options.comparison);
}

void declare(const Flags& flags, RunOptions& options) {
  flags.text("--base", "REF", "Start from the merge base with this (default: the default branch)",
             options.refs.base);
  flags.text("--head", "REF", "The new side (default: the working tree; in CI, the event's commit)",
             options.refs.head);
  add_config(flags, options.config);
  flags.text("--export", "CMD", "One command that writes all models into $ARCHDIFF_OUT",
             options.export_command);
  flags.value("--jobs", "N", "Export commands to run at once (default: 1)",
              [&options](const Text& text) { options.jobs = config::to_parallelism(text); });
  flags.value("--timeout", "TIME", "The limit for each command, as in 90s or 20m (default: 1h)",
              [&options](const Text& text) { options.timeout = config::to_duration(text); });
  flags.value("--shard", "I/N", "Take only the I-th of N parts of the models",
              [&options](const Text& text) { options.shard = to_shard(text); });
  flags.text("--cache-dir", "DIR", "Keep base's exports here, and reuse them", options.cache_dir);
  flags.text("--cache-key", "KEY", "Whatever else the exports depend on", options.cache_key);
  add_output(flags, options.output);
  add_comparison(flags, options.comparison);
  add_posting(flags, options.posting);
}

void declare(const Flags& flags, CommentOptions& options) {
  flags
      .operand("REPORT", "Saved report.json files, or folders of them",
               [&options](const std::string& path) { options.reports.emplace_back(path); })
      ->expected(1, -1)
      ->allow_extra_args();
  add_config(flags, options.config);
  add_fail_on(flags, options.fail_on);
  add_posting(flags, options.posting);
}

void declare(const Flags& flags, InspectOptions& options) {
  flags.operand("MODEL", "A model file",
                [&options](const std::string& path) { options.model = path; });
  add_dims(flags, options.dims);
  add_targets(flags, options.targets);
  flags.list("--ignore", "weights", "Do not read the weights' values",
             [&options](const Texts& texts) {
               options.ignore_weights = config::to_ignored(texts).weights;
             });
}

void declare(const Flags& /*flags*/, InitOptions& /*options*/) {}

template <typename Options>
void add_command(CLI::App& app, const std::string& name, const std::string& help, Command& chosen) {
  const auto options = std::make_shared<Options>();
  CLI::App* const command = app.add_subcommand(name, help);
  declare(Flags(command), *options);
  command->callback([options, &chosen] { chosen = *options; });
}

/// CLI11 only says that something was not expected.
void refuse_misspelling(const CLI::App& app, std::span<const char* const> arguments) {
  if (app.get_subcommands().empty()) {
    std::vector<std::string_view> commands;
    for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
    if (arguments.size() > 1) config::choose({arguments[1], "usage"}, "a command", commands);
    return;
  }
  const CLI::App& command = *app.get_subcommands().front();
  std::vector<std::string> names;
  for (const CLI::Option* flag : command.get_options()) {
    if (flag->nonpositional()) names.push_back(flag->get_name());
  }
  for (const std::string& extra : command.remaining()) {
    if (extra == "--" || !extra.starts_with("--")) continue;
    config::choose({extra.substr(0, extra.find('=')), "usage"},
                   fmt::format("a flag of '{}'", command.get_name()),
                   std::vector<std::string_view>(names.begin(), names.end()));
  }
}

}  // namespace

Command parse_command_line(std::span<const char* const> arguments) {
  CLI::App app("Code review for ONNX models", "archdiff");
  app.set_version_flag("--version", "archdiff " ARCHDIFF_VERSION);
  app.require_subcommand(1);
  app.footer("Exit status: 0 passed, 1 a --fail-on gate was hit, 2 the job could not be done.");

  Command chosen;
  add_command<RunOptions>(app, "run", "Export at base and head, compare, report and post", chosen);
  add_command<DiffOptions>(app, "diff", "Compare two model files, or two folders of them", chosen);
  add_command<CommentOptions>(app, "comment", "Post saved reports as one pair of comments", chosen);
  add_command<InspectOptions>(app, "inspect", "List the ports, metrics and nodes of a model",
                              chosen);
  add_command<InitOptions>(app, "init", "Write a starter configuration and workflow", chosen);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForVersion& version) {
    return Message{fmt::format("{}\n", version.what())};
  } catch (const CLI::Success&) {
    return Message{app.help()};
  } catch (const CLI::ParseError& error) {
    refuse_misspelling(app, arguments);
    throw Error("usage", error.what(), "See 'archdiff --help'.");
  }
  return chosen;
}

}  // namespace archdiff::cli
