#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "report/json.h"
#include "report/json_form.h"
#include "support/error.h"
#include "support/file.h"

namespace archdiff::report {
namespace {

/// Stored reports from before notes had ids list them as "deployment_notes".
Note from_deployment_note(Phrase summary) {
  // The first release ended each note on its consequence.
  constexpr auto kEndings = std::to_array<std::pair<std::string_view, Gate>>({
      {"such as CUDA graphs", Gate::ControlFlow},
      {"can load the model", Gate::CustomDomain},
      {"will refuse the model", Gate::Opset},
      {"cannot read the file", Gate::IrVersion},
      {"a range for it", Gate::DynamicDimension},
      {"size is refused", Gate::FixedDimension},
      {"or refuse the model", Gate::Float64},
      {"as external data", Gate::FileLimit},
      {"hold in memory", Gate::CopiedWeights},
  });
  Note note{.summary = std::move(summary)};
  for (const auto& [ending, id] : kEndings) {
    if (note.summary.plain().ends_with(ending)) note.id = id;
  }
  return note;
}

using Json = nlohmann::json;

constexpr std::size_t kMaxBytes = std::size_t{128} << 20U;
// A few bytes of JSON can stand for a large struct, so the size alone does not bound the memory.
constexpr std::ptrdiff_t kMaxValues = 16'000'000;
constexpr std::size_t kMaxListBytes = std::size_t{1} << 30U;
/// Records nest once for each of 1,000 subgraphs, and a few lists lie around them.
constexpr int kMaxListDepth = 1'020;

constexpr std::string_view kRemedy = "Pass a report.json that archdiff wrote.";
constexpr std::string_view kTooLargeRemedy =
    "Use --ignore weights, or --shard to split the models.";

class Reader {
 public:
  explicit Reader(std::string_view source) : source_(source) {}

  template <typename T>
  struct Object {
    using Struct = T;
    Reader& reader;
    const Json& json;

    bool always(std::string_view key, auto& value) {
      const auto found = json.find(key);
      if (found == json.end()) return false;
      reader.read(*found, key, value);
      return true;
    }
    void if_set(std::string_view key, auto& value) { always(key, value); }
    void required(std::string_view key, auto& value) {
      reader.expect(always(key, value), key, "there");
    }
    void derived(std::string_view /*key*/, const auto& /*value*/) {}
    void member(std::string_view key, auto& owner, auto field) {
      if (json.contains(key)) always(key, (owner ? *owner : owner.emplace()).*field);
    }
    void phrase(std::string_view key, Phrase& value) {
      std::string plain;
      Phrase marked;
      required(key, plain);
      always("spans", marked.spans);
      marked.empty() ? value.words(plain) : value.append(marked);
    }
  };

  template <typename T>
  void read(const Json& json, std::string_view key, T& value) {
    if constexpr (requires { parse(json, key, value); }) {
      parse(json, key, value);
    } else if constexpr (Optional<T>) {
      if (!json.is_null()) read(json, key, value.emplace());
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(count(json, key, std::numeric_limits<T>::max()));
    } else if constexpr (NamedEnum<T>) {
      const auto parsed = parse_enum<T>(text(json, key));
      expect(parsed.has_value(), key, "one of its known values");
      value = *parsed;
    } else if constexpr (List<T>) {
      enter_list(json, key, sizeof(typename T::value_type));
      value.reserve(json.size());
      for (const Json& element : json) read(element, key, value.emplace_back());
      --list_depth_;
    } else {
      expect(json.is_object(), key, "an object");
      Object<T> object{*this, json};
      describe(object, value);
    }
  }

 private:
  void parse(const Json& json, std::string_view key, std::string& value) const {
    if (!json.is_null()) value = text(json, key);
  }

  void parse(const Json& json, std::string_view key, bool& value) const {
    expect(json.is_boolean(), key, "true or false");
    value = json.get<bool>();
  }

  /// JSON has no infinity: null stands for it.
  void parse(const Json& json, std::string_view key, double& value) const {
    expect(json.is_number() || json.is_null(), key, "a number");
    value = json.is_null() ? std::numeric_limits<double>::infinity() : json.get<double>();
  }

  void parse(const Json& json, std::string_view key, Side& side) const {
    side = text(json, key) == name_of(Side::Base) ? Side::Base : Side::Head;
    expect(text(json, key) == name_of(side), key, "base or head");
  }

  void parse(const Json& json, std::string_view key, diff::Detail& detail) {
    DetailText words;
    read(json, key, words);
    detail = {
        diff::Field::Saved, {std::move(words.base), std::move(words.head)}, std::move(words.field)};
  }

  void parse(const Json& json, std::string_view key, SubModel& sub_model) {
    expect(json.is_object(), key, "an object");
    Object<SubModel> object{*this, json};
    describe(object, sub_model);
    if (json.contains("notes")) return;
    std::vector<Phrase> summaries;
    object.always("deployment_notes", summaries);
    for (Phrase& summary : summaries)
      sub_model.notes.push_back(from_deployment_note(std::move(summary)));
  }

  void parse(const Json& json, std::string_view key, graph::DimValues& dims) {
    expect(json.is_object(), key, "an object");
    for (const auto& [name, size] : json.get_ref<const Json::object_t&>()) {
      read(size, key, dims[name]);
    }
  }

  void parse(const Json& json, std::string_view key, std::vector<metrics::MetricChange>& figures) {
    expect(json.is_object(), key, "an object");
    for (const std::string_view name : enum_names(metrics::Metric{})) {
      if (const auto found = json.find(name); found != json.end()) {
        read(*found, name, figures.emplace_back(*parse_enum<metrics::Metric>(name)));
      }
    }
  }

  const std::string& text(const Json& json, std::string_view key) const {
    expect(json.is_string(), key, "a string");
    return json.get_ref<const std::string&>();
  }

  std::uint64_t count(const Json& json, std::string_view key, std::uint64_t most) const {
    expect(json.is_number_unsigned() && json.get<std::uint64_t>() <= most, key,
           "a whole number in its range");
    return json.get<std::uint64_t>();
  }

  void enter_list(const Json& json, std::string_view key, std::size_t element_bytes) {
    expect(json.is_array(), key, "a list");
    if (++list_depth_ > kMaxListDepth) {
      throw Error(source_, "its records nest deeper than 1,000 subgraphs", kRemedy);
    }
    list_bytes_ += json.size() * element_bytes;
    if (list_bytes_ > kMaxListBytes) {
      throw Error(source_, "its lists would take more than 1 GiB of memory", kTooLargeRemedy);
    }
  }

  void expect(bool holds, std::string_view key, std::string_view what) const {
    if (holds) return;
    throw Error(source_, fmt::format("not a valid report: \"{}\" is not {}", key, what), kRemedy);
  }

  std::string_view source_;
  std::size_t list_bytes_ = 0;
  int list_depth_ = 0;
};

void check_size(std::uint64_t bytes, std::string_view source) {
  if (bytes <= kMaxBytes) return;
  throw Error(source, "too large for a report, whose limit is 128 MiB", kTooLargeRemedy);
}

Json parse_json(std::string_view text, std::string_view source) {
  check_size(text.size(), source);
  const auto begins_value = [](char byte) { return byte == ',' || byte == '[' || byte == '{'; };
  if (std::ranges::count_if(text, begins_value) > kMaxValues) {
    throw Error(source, "too large for a report, whose limit is 16 million values",
                kTooLargeRemedy);
  }
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw Error(source, "not valid JSON, or cut short", kRemedy);
  return json;
}

void check_version(const Json& json, std::string_view source) {
  const auto version = json.find("schema_version");
  if (version == json.end() || !version->is_number_unsigned() || *version == 0) {
    throw Error(source, "not a report: it has no valid \"schema_version\"", kRemedy);
  }
  if (const auto number = version->get<std::uint64_t>(); number > kSchemaVersion) {
    throw Error(source,
                fmt::format("its schema_version is {}, and this release reads up to version {}",
                            number, kSchemaVersion),
                "Use the newer archdiff that wrote it.");
  }
}

}  // namespace

Report parse_report(std::string_view json, std::string_view source_name) {
  const Json document = parse_json(json, source_name);
  check_version(document, source_name);
  Report report;
  Reader(source_name).read(document, "report", report);
  return report;
}

Report read_report(const std::filesystem::path& path) {
  check_size(InputFile(path).size(), path.string());
  return parse_report(read_file(path, kMaxBytes), path.string());
}

}  // namespace archdiff::report
