#include "support/error.h"

#include <system_error>

#include <fmt/format.h>

namespace archdiff {

Error::Error(std::string_view subject, std::string_view cause, std::string_view remedy)
    : std::runtime_error(fmt::format("{}: {}. {}", subject, cause, remedy)) {}

std::string system_message(int error_number) {
  return std::generic_category().message(error_number);
}

}  // namespace archdiff
