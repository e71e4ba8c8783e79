#include "sources/paths.h"

#include <algorithm>
#include <ranges>

#include "graph/dotted_name.h"
#include "support/text.h"

namespace archdiff::sources {

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::size_t shared_names(std::string_view one, std::string_view other) {
  const std::vector<std::string_view> first = split(one, '/');
  const std::vector<std::string_view> second = split(other, '/');
  return std::ranges::mismatch(first | std::views::reverse, second | std::views::reverse).in1 -
         first.rbegin();
}

bool ends_with_path(std::string_view path, std::string_view end) {
  return path.ends_with(end) &&
         (path.size() == end.size() || path[path.size() - end.size() - 1] == '/');
}

std::string_view installed_part(std::string_view path) {
  constexpr std::string_view kFolder = "-packages/";  // Debian says "dist" for "site"
  const std::size_t at = path.rfind(kFolder);
  const bool is_installed =
      at != std::string_view::npos &&
      (path.substr(0, at).ends_with("/site") || path.substr(0, at).ends_with("/dist"));
  return is_installed ? path.substr(at + kFolder.size()) : std::string_view();
}

std::string file_of_class(std::string_view name) {
  std::string package(graph::DottedName(name).parent());
  if (package.empty() || package == "__main__") return {};
  std::ranges::replace(package, '.', '/');
  return package + ".py";
}

bool belongs_to_tests(const std::filesystem::path& file) {
  return std::ranges::any_of(file, [](const std::filesystem::path& part) {
    const std::string name = lower_case(part.stem().string());
    return name == "test" || name == "tests" || name == "testdata" || name == "fixtures" ||
           name == "conftest" || name.starts_with("test_") || name.ends_with("_test") ||
           name.ends_with("_tests");
  });
}

bool is_source(const std::filesystem::path& file) {
  const std::filesystem::path extension = file.extension();
  const bool is_data = extension == ".json" || extension == ".yaml" || extension == ".yml";
  // What is hidden configures tools.
  return extension == ".py" || (is_data && std::ranges::none_of(file, [](const auto& part) {
                                  return part.native().starts_with('.');
                                }));
}

}  // namespace archdiff::sources
