#include <cmath>
#include <iterator>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "report/json.h"
#include "report/json_form.h"
#include "support/text.h"

// Writes straight to text: a document tree of a large report takes ten times its size.
namespace archdiff::report {
namespace {

/// Deeper values stay on one line, so a record is a line and nesting costs no indentation.
constexpr int kIndentedDepth = 6;

template <typename T>
bool is_set(const T& value) {
  if constexpr (Optional<T>) {
    return value.has_value();
  } else if constexpr (BothSides<T>) {
    return is_set(value.base) || is_set(value.head);
  } else if constexpr (requires { value.empty(); }) {
    return !value.empty();
  } else {
    return value != T{};
  }
}

bool needs_no_escape(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '#';
}

class Writer {
 public:
  template <typename T>
  struct Object {
    using Struct = T;
    Writer& writer;

    void always(std::string_view key, const auto& value) { writer.entry(key, value); }
    void required(std::string_view key, const auto& value) { always(key, value); }
    void derived(std::string_view key, const auto& value) { always(key, value); }
    void if_set(std::string_view key, const auto& value) {
      if (is_set(value)) always(key, value);
    }
    void member(std::string_view key, const auto& owner, auto field) {
      if (owner) always(key, (*owner).*field);
    }
    void phrase(std::string_view key, const Phrase& value) {
      always(key, value.plain());
      always("spans", value.spans);
    }
  };

  template <typename T>
  void write(const T& value) {
    if constexpr (std::convertible_to<T, std::string_view>) {
      write_string(value);
    } else if constexpr (std::is_enum_v<T>) {
      write_string(name_of(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      const bool finite = std::isfinite(static_cast<double>(value));
      text_ += finite ? fmt::to_string(value) : "null";
    } else if constexpr (Optional<T>) {
      if (value) {
        write(*value);
      } else {
        text_ += "null";
      }
    } else if constexpr (List<T> && !std::same_as<T, std::vector<metrics::MetricChange>>) {
      open('[');
      for (const auto& element : value) {
        next();
        write(element);
      }
      close(']');
    } else {
      open('{');
      write_entries(value);
      close('}');
    }
  }

  std::string finish() && { return std::move(text_ += '\n'); }

 private:
  template <typename T>
  void write_entries(const T& value) {
    Object<T> object{*this};
    describe(object, value);
  }
  void write_entries(const std::vector<metrics::MetricChange>& comparisons) {
    for (const auto& comparison : comparisons) entry(name_of(comparison.metric), comparison);
  }
  void write_entries(const diff::Detail& detail) { write_entries(text_of(detail)); }

  void write_entries(const graph::DimValues& dims) {
    for (const auto& [name, size] : dims) entry(name, size);
  }

  void entry(std::string_view key, const auto& value) {
    next();
    write_string(key);
    text_ += ": ";
    write(value);
  }

  void write_string(std::string_view value) {
    if (std::ranges::all_of(value, needs_no_escape)) {
      text_.append(1, '"').append(value).append(1, '"');
      return;
    }
    // The report may be printed to a terminal or a CI log, so what could steer one is escaped.
    const std::string valid = valid_utf8(value);
    const bool steers = printable(valid) != valid;
    for (const char byte : nlohmann::json(valid).dump(-1, ' ', steers)) {
      text_ += steers && byte == '#' ? "\\u0023" : std::string_view(&byte, 1);
    }
  }

  void open(char bracket) {
    text_ += bracket;
    ++depth_;
    at_start_ = true;
  }
  void next() {
    if (!at_start_) text_ += depth_ > kIndentedDepth ? ", " : ",";
    if (depth_ <= kIndentedDepth) break_line(depth_);
    at_start_ = false;
  }
  void close(char bracket) {
    if (!at_start_ && depth_ <= kIndentedDepth) break_line(depth_ - 1);
    text_ += bracket;
    --depth_;
    at_start_ = false;
  }
  void break_line(int depth) {
    text_.append(1, '\n').append(2 * static_cast<std::size_t>(depth), ' ');
  }

  std::string text_;
  int depth_ = 0;
  bool at_start_ = true;
};

}  // namespace

std::string to_json(const Report& report) {
  Writer writer;
  writer.write(report);
  return std::move(writer).finish();
}

}  // namespace archdiff::report
