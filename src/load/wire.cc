#include "load/wire.h"

#include "load/refusal.h"

namespace archdiff::load::wire {

void refuse_malformed() {
  throw Refusal("is cut short, damaged or not an ONNX model",
                "Export or download it again, and check that nothing rewrote it as text.");
}

Entry read_entry(std::string_view message) {
  Entry entry;
  for (const Field& field : Fields(message)) {
    if (field.number == 1) entry.key = field.bytes();
    if (field.number == 2) entry.value = field.bytes();
  }
  return entry;
}

}  // namespace archdiff::load::wire
