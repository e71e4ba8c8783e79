#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diff/change.h"
#include "metrics/metric.h"
#include "report/detail_text.h"
#include "report/phrase.h"

// Change records in words, and the small pieces of language that findings share with them.
namespace archdiff::report {

/// "1 node", "12,000 nodes".
std::string counted(std::uint64_t count, std::string_view noun);

/// "425 KB", "11.69 M", "61".
std::string format_metric(metrics::Metric metric, std::uint64_t amount);

/// "1e-6" rather than "1e-06", with at most `digits` digits.
std::string format_small(double number, int digits = 2);

/// "0.074%", "56%".
std::string format_share(double share);

/// A number as it is, and anything else as code.
Phrase value_phrase(std::string_view value);

/// "a", "a and b", "a, b and c"; past `most` items, "a, b and 5 more".
Phrase listed(std::span<const Phrase> items, std::size_t most);
Phrase listed_names(std::span<const std::string> names, std::size_t most);

/// The same for any items. Only those that are shown are put into words.
Phrase listed(const auto& items, std::size_t most, auto phrase_of) {
  std::vector<Phrase> phrases(items.size());
  std::ranges::transform(items | std::views::take(most + 1), phrases.begin(), phrase_of);
  return listed(phrases, most);
}

/// "Add", "com.microsoft::Attention".
std::string op_name(const diff::NodeRef& node);
std::string function_name(const diff::FunctionRef& function);

/// Head's node, else base's, else null.
const diff::NodeRef* node_of(const diff::Change& change);

/// Head's name, else base's.
const std::string& tensor_name(const diff::TensorRef& tensor);

/// "0 → 1", "none → `float32`".
Phrase old_to_new(const diff::Detail& detail);

/// "`axis` 0 → 1, `keepdims` set to 0".
Phrase details_phrase(std::span<const diff::Detail> details, std::size_t most);

/// "3 of 256 values changed, by at most 0.001".
Phrase movement_phrase(const diff::Movement& movement);

/// The records that hold a nested one, outermost first.
using Ancestors = std::span<const diff::Change* const>;

/// "`If` › then_branch › ", or nothing for a record of the main graph. `with_indices` adds the
/// position of each owning node.
Phrase path_phrase(Ancestors ancestors, const diff::Change& change, bool with_indices);

/// All that one record says, without its path and its nested records.
Phrase record_phrase(const diff::Change& change);

/// Whether a record says something besides holding others.
bool speaks_for_itself(const diff::Change& change);

/// Visits the records that speak for themselves, at any depth, until `visit` returns false.
void for_each_record(std::span<const diff::Change> changes,
                     const std::function<bool(Ancestors, const diff::Change&)>& visit);

std::size_t count_records(std::span<const diff::Change> changes);

}  // namespace archdiff::report
