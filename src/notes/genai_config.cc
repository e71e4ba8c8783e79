// ONNX Runtime GenAI finds a model's files and ports by the names in its configuration:
//
//   {"model": {"decoder": {"filename": "model.onnx", "num_hidden_layers": 2,
//                          "inputs": {"past_key_names": "past_key_values.%d.key"}}}}

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "notes/checks.h"
#include "notes/fit.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::notes {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uint64_t kMaxConfigBytes = 1U << 20U;

enum class Slip : std::uint8_t { Unreadable, NoFile, NoInput, NoOutput, Unlisted, FewerLayers };

/// By the kind and the model's file: the names that it is about.
using Slips = std::map<std::pair<Slip, std::string>, std::set<std::string>>;

/// The layer that a pattern with %d gives this port for. -1 if it is just that name.
std::optional<std::int64_t> layer_of(std::string_view pattern, std::string_view port) {
  const std::size_t mark = pattern.find("%d");
  if (mark == std::string_view::npos) return pattern == port ? std::optional(-1) : std::nullopt;
  const std::string_view end = pattern.substr(mark + 2);
  if (port.size() <= mark + end.size() || !port.starts_with(pattern.substr(0, mark)) ||
      !port.ends_with(end))
    return std::nullopt;
  return parse_integer(port.substr(mark, port.size() - mark - end.size()));
}

class ConfigReader {
 public:
  ConfigReader(const fs::path& file, const std::map<fs::path, const Interface*>& models)
      : file_(file), models_(models) {}

  Slips read() && {
    if (file_.empty()) return {};
    Json config(Json::value_t::discarded);
    try {
      config = Json::parse(read_file(file_, kMaxConfigBytes), nullptr, /*allow_exceptions=*/false,
                           /*ignore_comments=*/true);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it stays discarded
    }
    if (config.is_discarded()) slips_[{Slip::Unreadable, ""}].emplace();
    for (const Json& part : member(config, "model")) {
      const Json& stages = member(part, "pipeline");
      if (stages.empty()) check(part, member(part, "num_hidden_layers"));
      for (const Json& stage : stages) {
        for (const Json& each : stage) check(each, Json());
      }
    }
    return std::move(slips_);
  }

 private:
  /// Null if there is none.
  static const Json& member(const Json& object, const char* key) {
    static const Json kNothing;
    return object.contains(key) ? object.at(key) : kNothing;
  }

  void check(const Json& part, const Json& layers) {
    if (!member(part, "filename").is_string()) return;
    const auto& name = part.at("filename").get_ref<const std::string&>();
    const fs::path path = (file_.parent_path() / name).lexically_normal();
    std::error_code ignored;
    // What lies outside its folder is none of the report's business.
    const fs::path inner = fs::path(name).lexically_normal();
    const bool is_inside = inner.is_relative() && !inner.native().starts_with("..");
    if (is_inside ? !fs::exists(path, ignored) : !models_.contains(path))
      slips_[{Slip::NoFile, ""}].insert(name);
    const auto model = models_.find(path);
    if (model == models_.end()) return;

    const std::int64_t count = layers.is_number_integer() ? layers.get<std::int64_t>() : INT64_MAX;
    std::set<std::string> unlisted = model->second->needed;
    for (const bool is_input : {true, false}) {
      for (const Json& entry : member(part, is_input ? "inputs" : "outputs")) {
        if (!entry.is_string()) continue;
        const auto& pattern = entry.get_ref<const std::string&>();
        std::optional<std::int64_t> last;
        for (const std::string& port :
             (is_input ? model->second->inputs : model->second->outputs) | std::views::keys) {
          const std::optional<std::int64_t> layer = layer_of(pattern, port);
          last = std::max(last, layer);
          if (is_input && layer && *layer < count) unlisted.erase(port);
        }
        if (!last) slips_[{is_input ? Slip::NoInput : Slip::NoOutput, name}].insert(pattern);
        if (last >= 0 && count != INT64_MAX && *last + 1 < count)
          slips_[{Slip::FewerLayers, name}].insert(pattern);
      }
    }
    // Without a list, it goes by its usual names.
    if (part.contains("inputs")) slips_[{Slip::Unlisted, name}].merge(unlisted);
  }

  const fs::path& file_;
  const std::map<fs::path, const Interface*>& models_;
  Slips slips_;
};

Phrase words_for(Slip slip, const std::string& file, const Phrase& names) {
  Phrase text = Phrase().code(kGenaiConfig);
  switch (slip) {
    case Slip::Unreadable: return text.words(" cannot be read as JSON");
    case Slip::NoFile: return text.words(" names ").append(names).words(", which head lacks");
    case Slip::Unlisted:
      text.words(" does not list the input ").append(names);
      return text.words(", which ").code(file).words(" needs");
    case Slip::FewerLayers:
      return text.words(" counts more layers than ").code(file).words(" has of ").append(names);
    default:
      text.words(slip == Slip::NoInput ? " names the input " : " names the output ").append(names);
      return text.words(", which ").code(file).words(" lacks");
  }
}

}  // namespace

Notes notes_on_genai_config(const Sides<fs::path>& files,
                            const Sides<std::map<fs::path, const Interface*>>& models) {
  Slips before = ConfigReader(files.base, models.base).read();
  Notes notes;
  for (const auto& [kind, names] : ConfigReader(files.head, models.head).read()) {
    std::vector<std::string> news;
    std::ranges::set_difference(names, before[kind], std::back_inserter(news));
    if (news.empty()) continue;
    notes.push_back({Gate::Misfit, words_for(kind.first, kind.second, names_phrase(std::move(news)))
                                       .words(". Write the configuration anew with the model")});
  }
  return notes;
}

}  // namespace archdiff::notes
