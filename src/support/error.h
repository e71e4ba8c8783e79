#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace archdiff {

/// A fault in what the user gave us or in the world around us. what() is one line:
/// "subject: cause. Remedy". It may quote untrusted text, so it is escaped where it is shown.
class Error : public std::runtime_error {
 public:
  /// `subject` is the file, command or address; `remedy` is a sentence.
  Error(std::string_view subject, std::string_view cause, std::string_view remedy);
};

/// The system's words for an errno value.
std::string system_message(int error_number);

}  // namespace archdiff
