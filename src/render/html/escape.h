#pragma once

#include <string>
#include <string_view>

#include "support/text.h"

namespace archdiff::render::html {

/// Untrusted text as one line of an element's content or of a quoted attribute.
inline std::string escape(std::string_view text) {
  std::string out;
  for (const char byte : printable(text)) {
    switch (byte) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += byte;
    }
  }
  return out;
}

}  // namespace archdiff::render::html
