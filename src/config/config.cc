#include "config/config.h"

#include <algorithm>
#include <functional>
#include <limits>

#include <fmt/format.h>

#include "config/values.h"
#include "config/yaml.h"
#include "support/checkout_top.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxModels = 5'000;
constexpr std::size_t kMaxNames = 256;  // of dimensions or inputs, which every model inherits
constexpr std::size_t kMaxNameBytes = 256;
constexpr std::size_t kMaxPathBytes = 1024;

struct Key {
  std::string_view name;
  std::function<void(const Yaml&)> read;
};

class Reader {
 public:
  explicit Reader(fs::path file) : file_(std::move(file)) {}

  Config read(const Yaml& root) const {
    Config config{.file = file_};
    Target top;
    const Yaml* models = nullptr;
    std::vector<Key> keys{
        {"setup", [&](const Yaml& v) { config.setup = text(v).value; }},
        {"python_path", [&](const Yaml& v) { config.python_path = paths(v); }},
        {"from_head", [&](const Yaml& v) { config.from_head = paths(v); }},
        {"link", [&](const Yaml& v) { config.link = paths(v); }},
        {"lfs", [&](const Yaml& v) { config.lfs = paths(v); }},
        {"jobs", [&](const Yaml& v) { config.jobs = to_parallelism(text(v)); }},
        {"timeout", [&](const Yaml& v) { config.timeout = to_duration(text(v)); }},
        {"ignore", [&](const Yaml& v) { config.ignore = to_ignored(texts(v)); }},
        {"ignore_metadata",
         [&](const Yaml& v) {
           for (const Text& key : texts(v)) config.ignore_metadata.push_back(key.value);
         }},
        {"fail_on", [&](const Yaml& v) { config.fail_on = to_gates(texts(v)); }},
        {"comment",
         [&](const Yaml& v) { config.comment = to_enum<CommentMode>(text(v), "a comment mode"); }},
        {"accept_label", [&](const Yaml& v) { config.accept_label = text(v).value; }},
        {"models", [&](const Yaml& v) { models = &v; }}};
    add_model_keys(keys, top, config.settings);
    read_keys(root, keys);
    check_dims(root, config.settings);

    config.paths = std::exchange(top.paths, {});
    if (top.has_source()) config.targets.push_back(top);
    if (models != nullptr) read_models(*models, config);
    return config;
  }

 private:
  std::string origin(int line) const { return fmt::format("{}:{}", file_.string(), line); }

  [[noreturn]] void refuse(const Yaml& value, std::string_view cause,
                           std::string_view remedy) const {
    if (value.key.empty()) {
      throw Error(origin(value.line), fmt::format("this entry {}", cause), remedy);
    }
    throw Error(origin(value.key_line),
                fmt::format("'{}' {}", shorten(value.key, kMaxNameBytes), cause), remedy);
  }

  Text text(const Yaml& value) const {
    if (value.kind != Yaml::Kind::Scalar) {
      refuse(value, "must be a single value", "Write one, in quotes if it holds ': ' or brackets.");
    }
    return {value.scalar, origin(value.line)};
  }

  Text key_of(const Yaml& entry) const { return {entry.key, origin(entry.key_line)}; }

  /// A lone value stands for a list of one.
  static std::span<const Yaml> items(const Yaml& value) {
    return value.kind == Yaml::Kind::List ? std::span(value.children) : std::span(&value, 1);
  }

  std::vector<Text> texts(const Yaml& value) const {
    std::vector<Text> result;
    for (const Yaml& item : items(value)) result.push_back(text(item));
    return result;
  }

  std::string path(const Yaml& value) const {
    const Text written = text(value);
    const std::string_view path = trim(written.value);
    if (path.empty() || path.size() > kMaxPathBytes || path.starts_with('/') ||
        path.starts_with("~/")) {
      written.refuse("a relative path", "Write it from the folder of this file.");
    }
    // Each of these would match nothing, and so have a model skipped for ever.
    if (path.starts_with('!') || path.contains('\\') || path.contains('\n') ||
        (path.contains('{') && path.contains(','))) {
      written.refuse("a supported pattern",
                     "Use '/', '*', '**', '?' and '[abc]', and one list item for each pattern.");
    }
    return std::string(path);
  }

  std::vector<std::string> paths(const Yaml& value) const {
    std::vector<std::string> result;
    for (const Yaml& item : items(value)) result.push_back(path(item));
    return result;
  }

  std::vector<std::string> op_patterns(const Yaml& value) const {
    if (items(value).size() > kMaxNames)
      refuse(value, fmt::format("is over the limit of {} ops", kMaxNames), "Use * to name many.");
    std::vector<std::string> result;
    for (const Text& item : texts(value)) {
      const std::string_view op = trim(item.value);
      // Each of these would match nothing, and so deny nothing.
      const bool has_bare_domain =
          !op.contains("::") && op.find_first_of(".:") != std::string_view::npos;
      if (op.empty() || op.size() > kMaxNameBytes || has_bare_domain ||
          op.find_first_of(", \t\n") != std::string_view::npos)
        item.refuse("the name of an op", R"(Write a list, as in [NonZero, "com.microsoft::*"].)");
      result.emplace_back(op);
    }
    return result;
  }

  std::span<const Yaml> entries(const Yaml& value, std::string_view example) const {
    if (value.kind != Yaml::Kind::Map && value.kind != Yaml::Kind::Null) {
      refuse(value, "must be a map of keys to values", fmt::format("Write it as in {}.", example));
    }
    return value.children;
  }

  /// A map whose keys are the user's own names.
  std::span<const Yaml> named_entries(const Yaml& value, std::string_view example) const {
    const auto too_long = [](const Yaml& entry) { return entry.key.size() > kMaxNameBytes; };
    if (value.children.size() > kMaxNames || std::ranges::any_of(value.children, too_long)) {
      refuse(value,
             fmt::format("is over the limit of {} names of {} bytes", kMaxNames, kMaxNameBytes),
             "Give each model only its own.");
    }
    return entries(value, example);
  }

  /// A key with nothing after it counts as absent.
  void read_keys(const Yaml& map, const std::vector<Key>& keys) const {
    std::vector<std::string_view> names(keys.size());
    std::ranges::transform(keys, names.begin(), &Key::name);
    for (const Yaml& entry : entries(map, fmt::format("'{}: ...'", names.front()))) {
      const Key& key = keys[choose(key_of(entry), "a known key", names)];
      if (entry.kind != Yaml::Kind::Null) key.read(entry);
    }
  }

  /// The keys that are valid both at the top and in a model.
  void add_model_keys(std::vector<Key>& keys, Target& target, ModelSettings& settings) const {
    keys.insert(
        keys.end(),
        {{"export", [&](const Yaml& v) { target.export_command = trim(text(v).value); }},
         {"files", [&](const Yaml& v) { target.files = paths(v); }},
         {"paths", [&](const Yaml& v) { target.paths = paths(v); }},
         {"thresholds", [&](const Yaml& v) { read_thresholds(v, settings.thresholds); }},
         {"deny_ops", [&](const Yaml& v) { settings.ceilings.denied_ops = op_patterns(v); }},
         {"max_opset",
          [&](const Yaml& v) {
            settings.ceilings.max_opset =
                is_off(v) ? std::nullopt : std::optional(to_integer(text(v), 1, 1000));
          }},
         {"dims", [&](const Yaml& v) { read_dims(v, settings.dims); }},
         {"sizes", [&](const Yaml& v) { read_sizes(v, settings.dims.ranges); }},
         {"targets", [&](const Yaml& v) { settings.deployments = to_targets(texts(v)); }},
         {"examples", [&](const Yaml& v) { read_examples(v, settings.examples); }},
         {"precision", [&](const Yaml& v) { read_precision(v, settings.precision); }},
         {"measure", [&](const Yaml& v) { read_measure(v, settings); }}});
  }

  void read_models(const Yaml& models, Config& config) const {
    if (items(models).size() > kMaxModels) {
      refuse(models, fmt::format("is over the limit of {} entries", kMaxModels),
             "Let one top-level 'export' or 'files' give them all.");
    }
    const bool top_gives_all = !config.targets.empty();
    for (const Yaml& entry : items(models)) {
      Target target{.line = entry.line};
      ModelSettings settings = config.settings;
      std::vector<Key> keys{{"name", [&](const Yaml& v) { target.name = trim(text(v).value); }}};
      add_model_keys(keys, target, settings);
      read_keys(entry, keys);
      check_dims(entry, settings);

      if (target.name.empty()) refuse(entry, "has no 'name'", "Give each model one.");
      if (!config.settings_by_model.emplace(target.name, std::move(settings)).second) {
        Text{target.name, origin(entry.line)}.refuse("a unique name", "Rename the duplicate.");
      }
      if (!top_gives_all) {
        config.targets.push_back(std::move(target));
      } else if (target.has_source() || !target.paths.empty()) {
        refuse(entry, "of 'models' has 'export', 'files' or 'paths', but the top gives all models",
               "Remove the top-level 'export' or 'files', or this model's own.");
      }
    }
  }

  static bool is_off(const Yaml& value) {
    return value.kind == Yaml::Kind::Null || value.scalar == "off";
  }

  void read_thresholds(const Yaml& map, metrics::Thresholds& thresholds) const {
    for (const Yaml& entry : entries(map, "'num_nodes: {warn: 5%, block: 10%}'")) {
      const auto metric = to_enum<metrics::Metric>(key_of(entry), "a metric");
      if (entry.scalar == "off") {
        thresholds[metric] = {};
      } else {
        read_threshold(entry, metric, thresholds[metric]);
      }
    }
  }

  void read_threshold(const Yaml& map, metrics::Metric metric,
                      metrics::Threshold& threshold) const {
    constexpr auto levels = std::to_array<std::string_view>({"warn", "block", "max"});
    auto& [warn, block, max] = threshold;
    std::size_t limits = 0;
    for (const Yaml& entry : entries(map, "{warn: 5%, block: 10%}")) {
      const std::string_view level = levels.at(choose(key_of(entry), "a known key", levels));
      const auto limit =
          is_off(entry) ? std::nullopt : std::optional(to_limit(text(entry), metric));
      if (level != "max") {
        (level == "warn" ? warn : block) = limit;
        ++limits;
      } else if (limit && limit->relative) {
        refuse(entry, "cannot be a share", "Give an amount, or use 'block' to limit growth.");
      } else {
        max = limit.transform([](metrics::Limit ceiling) { return ceiling.amount; });
      }
    }
    if (limits == 2 && warn && block && warn->relative == block->relative &&
        warn->amount > block->amount) {
      refuse(map, "has 'warn' above 'block'", "Swap them.");
    }
  }

  void read_dims(const Yaml& map, graph::DimSettings& dims) const {
    for (const Yaml& entry : named_entries(map, "{batch: 1, sequence: 128}")) {
      dims.override_with(to_dimension(entry.key, text(entry)));
    }
  }

  void read_sizes(const Yaml& map, graph::SizeRanges& ranges) const {
    for (const Yaml& entry : named_entries(map, "{height: {min: 32, max: 1280, step: 32}}")) {
      RangeText range;
      read_keys(entry, {{"min", [&](const Yaml& v) { range.min = text(v); }},
                        {"max", [&](const Yaml& v) { range.max = text(v); }},
                        {"step", [&](const Yaml& v) { range.step = text(v); }}});
      ranges[entry.key] = to_range(range);
    }
  }

  /// After all keys of `map` are read, since either of the two may come first, or from the top.
  void check_dims(const Yaml& map, const ModelSettings& settings) const {
    for (const std::string_view key : {"dims", "sizes"}) {
      const auto entry = std::ranges::find(map.children, key, &Yaml::key);
      if (entry != map.children.end()) check_sizes(settings.dims, origin(entry->key_line));
    }
  }

  void read_examples(const Yaml& value, std::vector<Pattern>& patterns) const {
    if (items(value).size() > kMaxNames)
      refuse(value, fmt::format("is over the limit of {} patterns", kMaxNames),
             "Use * to name many.");
    for (const Yaml& item : items(value)) patterns.push_back({path(item), origin(item.line)});
  }

  void read_precision(const Yaml& map, results::OwnLimits& limits) const {
    read_keys(map, {{"max_error", [&](const Yaml& v) { limits.max_error = to_share(text(v)); }},
                    {"min_top1", [&](const Yaml& v) { limits.min_top1 = to_share(text(v)); }}});
  }

  void read_measure(const Yaml& value, ModelSettings& settings) const {
    if (value.kind == Yaml::Kind::Scalar) {
      settings.measure = to_bool(text(value));
      return;
    }
    settings.measure = true;
    runtime::Settings& measure = settings.measure_settings;
    constexpr auto max_seed = std::numeric_limits<std::int64_t>::max();
    read_keys(value,
              {{"samples",
                [&](const Yaml& v) {
                  measure.samples = static_cast<unsigned>(to_integer(text(v), 1, 1000));
                }},
               {"seed", [&](const Yaml& v) { measure.seed = to_integer(text(v), 0, max_seed); }},
               {"atol", [&](const Yaml& v) { measure.atol = to_tolerance(text(v)); }},
               {"rtol", [&](const Yaml& v) { measure.rtol = to_tolerance(text(v)); }},
               {"latency", [&](const Yaml& v) { measure.latency = to_bool(text(v)); }},
               {"timeout", [&](const Yaml& v) { measure.timeout = to_duration(text(v)); }},
               {"memory", [&](const Yaml& v) { measure.memory_bytes = to_bytes(text(v)); }},
               {"inputs", [&](const Yaml& v) {
                  for (const Yaml& input : named_entries(v, "{input_ids: ids.npy}")) {
                    measure.inputs[input.key] = file_.parent_path() / path(input);
                  }
                }}});
  }

  fs::path file_;
};

fs::path nearest_file() {
  const fs::path here = fs::current_path();
  const fs::path top = checkout_top(here).value_or(here);
  for (fs::path folder = here;; folder = folder.parent_path()) {
    const fs::path file = folder / kFileName;
    if (fs::exists(fs::symlink_status(file))) return file.lexically_relative(here);
    if (folder == top) return {};
  }
}

}  // namespace

Config parse_config(std::string_view text, const fs::path& file) {
  return Reader(file).read(parse_yaml(text, file.string()));
}

Config load_config(const fs::path& file) {
  const fs::path found = file.empty() ? nearest_file() : file;
  return found.empty() ? Config{} : parse_config(read_file(found, kMaxFileBytes), found);
}

}  // namespace archdiff::config
