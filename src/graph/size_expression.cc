#include "graph/size_expression.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/hash.h"
#include "support/text.h"

namespace archdiff::graph {
namespace {

constexpr std::size_t kMaxText = 200;
/// A product with more terms is left as it is written.
constexpr std::size_t kMaxTerms = 64;

/// From the sorted factors of each term to its coefficient, which may wrap around.
using Polynomial = std::map<std::vector<std::string>, std::uint64_t>;

Polynomial factor(std::string text) {
  return {{{std::move(text)}, 1}};
}

std::string text_of(const Polynomial& polynomial) {
  std::string text;
  for (const auto& [factors, coefficient] : polynomial) {
    text += fmt::format("+{} {}", static_cast<std::int64_t>(coefficient), fmt::join(factors, " "));
  }
  return text;
}

void add_term(Polynomial& sum, const std::vector<std::string>& factors, std::uint64_t coefficient) {
  sum[factors] += coefficient;
  if (sum[factors] == 0) sum.erase(factors);
}

Polynomial product(const Polynomial& left, const Polynomial& right) {
  if (left.size() * right.size() > kMaxTerms) {
    return factor(fmt::format("{:x}", mix(hash_bytes(text_of(left)), hash_bytes(text_of(right)))));
  }
  Polynomial result;
  for (const auto& [left_factors, left_coefficient] : left) {
    for (const auto& [right_factors, right_coefficient] : right) {
      std::vector<std::string> factors;
      std::ranges::merge(left_factors, right_factors, std::back_inserter(factors));
      add_term(result, factors, left_coefficient * right_coefficient);
    }
  }
  return result;
}

template <typename T>
T pop(std::vector<T>& stack) {
  T top = std::move(stack.back());
  stack.pop_back();
  return top;
}

}  // namespace

/// Recursive descent, with Python's precedence.
class SizeExpression::Parser {
 public:
  Parser(std::string_view text, const SymbolSet& known) : rest_(text), known_(known) {}

  /// Empty if the text is no expression.
  std::vector<Step> parse() && {
    if (rest_.size() > kMaxText || !sum() || !trim(rest_).empty()) steps_.clear();
    return std::move(steps_);
  }

 private:
  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool emit(Kind kind) {
    steps_.push_back({kind});
    return true;
  }

  bool sum() {
    bool good = rest_.starts_with('-') ? emit(Kind::Number) : term();
    while (good) {
      const bool adds = take("+");
      if (!adds && !take("-")) break;
      good = term() && emit(adds ? Kind::Add : Kind::Subtract);
    }
    return good;
  }

  bool term() {
    bool good = power();
    while (good) {
      if (take("//")) {
        good = power() && emit(Kind::Divide) && emit(Kind::Floor);
      } else if (take("/")) {
        good = power() && emit(Kind::Divide);
      } else if (take("%")) {
        good = power() && emit(Kind::Remainder);
      } else if (take("*")) {
        good = power() && emit(Kind::Multiply);
      } else {
        break;
      }
    }
    return good;
  }

  bool power() { return atom() && (!take("**") || (atom() && emit(Kind::Power))); }

  bool enclosed(auto content) {
    ++depth_;
    const bool good = content() && take(")");
    --depth_;
    return good;
  }

  bool atom() {
    if (take("(")) return enclosed([&] { return sum(); });
    const std::string_view word = take_word();
    if (word.empty()) return false;
    if (take("(")) return enclosed([&] { return call(lower_case(word)); });
    const auto number = parse_integer(word);
    steps_.push_back(number ? Step{Kind::Number, *number} : Step{.symbol = std::string(word)});
    return true;
  }

  bool call(std::string_view function) {
    if (!sum()) return false;
    if (function == "floor") return emit(Kind::Floor);
    if (function == "ceiling" || function == "ceil") return emit(Kind::Ceiling);
    if (function == "mod") return take(",") && sum() && emit(Kind::Remainder);
    if (function != "max" && function != "min") return false;
    while (take(",")) {
      if (!sum()) return false;
      emit(function == "max" ? Kind::Max : Kind::Min);
    }
    return true;
  }

  /// A name may hold spaces, hyphens and slashes: "batch size", "/encoder/Reshape_dim_0".
  std::string_view take_word() {
    std::string_view word = rest_.substr(0, rest_.find_first_of("+*%(),"));
    for (const std::string_view sign : {" - ", " / ", "//"}) word = word.substr(0, word.find(sign));
    if (depth_ > 0 || joins_known_symbols(word)) word = word.substr(0, word.find_first_of("-/"));
    rest_.remove_prefix(word.size());
    return trim(word);
  }

  bool joins_known_symbols(std::string_view word) const {
    while (true) {
      const std::size_t end = word.find_first_of("-/");
      const std::string_view piece = trim(word.substr(0, end));
      if (!known_.contains(piece) && !parse_integer(piece)) return false;
      if (end == std::string_view::npos) return true;
      word.remove_prefix(end + 1);
    }
  }

  std::string_view rest_;
  const SymbolSet& known_;
  int depth_ = 0;
  std::vector<Step> steps_;
};

bool SizeRange::contains(std::int64_t size) const {
  return size >= min && size <= max && (size - min) % step == 0;
}

std::int64_t SizeRange::at_least(std::int64_t size) const {
  if (size <= min) return min;
  const std::int64_t steps = ((size - min - 1) / step) + 1;
  return min + (std::min(steps, (max - min) / step) * step);
}

void DimSettings::override_with(const DimSettings& other) {
  for (const auto& [name, size] : other.sizes) {
    formulas.erase(name);
    sizes[name] = size;
  }
  for (const auto& [name, formula] : other.formulas) {
    sizes.erase(name);
    formulas[name] = formula;
  }
  for (const auto& [name, range] : other.ranges) ranges[name] = range;
}

std::string dim_name(const Dim& dim, std::string_view input, std::size_t axis) {
  if (dim.size) return {};
  return dim.symbol.empty() ? fmt::format("{}[{}]", input, axis) : dim.symbol;
}

SizeExpression::SizeExpression(std::string_view text, const SymbolSet& known)
    : steps_(Parser(text, known).parse()) {
  // Some exporters call a dimension "-1".
  if (steps_.empty() || (symbols().empty() && !evaluate({})))
    steps_ = {{.symbol = std::string(text)}};
}

SymbolSet SizeExpression::symbols() const {
  SymbolSet found;
  for (const Step& step : steps_) {
    if (step.kind == Kind::Symbol) found.insert(step.symbol);
  }
  return found;
}

std::optional<std::int64_t> SizeExpression::evaluate(const SizeOf& size_of) const {
  std::vector<long double> stack;  // holds any size exactly, and the fractions between
  for (const auto& [kind, number, symbol] : steps_) {
    if (kind == Kind::Number || kind == Kind::Symbol) {
      const auto size = kind == Kind::Number ? number : size_of(symbol);
      if (!size) return std::nullopt;
      stack.push_back(static_cast<long double>(*size));
      continue;
    }
    const long double right = kind >= Kind::Add ? pop(stack) : 0;
    long double& left = stack.back();
    switch (kind) {
      case Kind::Floor: left = std::floor(left); break;
      case Kind::Ceiling: left = std::ceil(left); break;
      case Kind::Add: left += right; break;
      case Kind::Subtract: left -= right; break;
      case Kind::Multiply: left *= right; break;
      case Kind::Divide: left /= right; break;
      case Kind::Remainder: left -= right * std::floor(left / right); break;
      case Kind::Power: left = std::pow(left, right); break;
      case Kind::Max: left = std::max(left, right); break;
      default: left = std::min(left, right);
    }
  }
  const long double size = stack.back();
  const bool is_size = size >= 0 && size < 0x1p63L && size == std::floor(size);
  return is_size ? std::optional(static_cast<std::int64_t>(size)) : std::nullopt;
}

std::string SizeExpression::normal_form(const Rename& rename) const {
  std::vector<Polynomial> stack;
  for (const auto& [kind, number, symbol] : steps_) {
    if (kind == Kind::Number) {
      add_term(stack.emplace_back(), {}, number);
      continue;
    }
    if (kind == Kind::Symbol) {
      stack.push_back(factor(fmt::format("{:?}", rename(symbol))));
      continue;
    }
    Polynomial right = kind >= Kind::Add ? pop(stack) : Polynomial();
    Polynomial& left = stack.back();
    if (kind == Kind::Add || kind == Kind::Subtract) {
      for (const auto& [factors, times] : right)
        add_term(left, factors, kind == Kind::Add ? times : -times);
    } else if (kind == Kind::Multiply) {
      left = product(left, right);
    } else if (kind == Kind::Power && right == Polynomial{{{}, 2}} &&
               text_of(left).size() < kMaxText) {
      left = product(left, left);
    } else {
      if (kind >= Kind::Max && right < left) std::swap(left, right);
      left = factor(
          fmt::format("{}({}; {})", std::to_underlying(kind), text_of(left), text_of(right)));
    }
  }
  return text_of(stack.back());
}

}  // namespace archdiff::graph
