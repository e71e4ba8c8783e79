#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>

// Protobuf's wire format, read in place. The generated classes would copy every weight into memory
// and stop at 2 GiB; a view of the file costs neither.
namespace archdiff::load::wire {

[[noreturn]] void refuse_malformed();

enum class Type : std::uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

inline std::uint64_t take_varint(std::string_view& bytes) {
  if (!bytes.empty() && static_cast<unsigned char>(bytes.front()) < 0x80) [[likely]] {
    const std::uint64_t byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    return byte;
  }
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return value;
  }
  refuse_malformed();
}

struct Field {
  std::uint64_t number = 0;
  Type type = Type::Varint;
  std::string_view payload;  // without the tag or a length
  std::string_view whole;

  /// Of a string, a bytes field or a message.
  std::string_view bytes() const {
    if (type != Type::Bytes) refuse_malformed();
    return payload;
  }
  std::int64_t integer() const {
    if (type != Type::Varint) refuse_malformed();
    std::string_view rest = payload;
    return static_cast<std::int64_t>(take_varint(rest));
  }
  /// The entries of a repeated number field, which may be packed or hold a single one.
  std::string_view entries(Type entry_type) const {
    if (type != Type::Bytes && type != entry_type) refuse_malformed();
    return payload;
  }
  /// How many varints the payload holds: each has one byte without the top bit.
  std::size_t count_integers() const {
    return std::ranges::count_if(payload, [](unsigned char byte) { return byte < 0x80; });
  }
  template <typename List>
  void append_integers(List& list) const {
    for (std::string_view rest = entries(Type::Varint); !rest.empty();) {
      list.push_back(static_cast<std::int64_t>(take_varint(rest)));
    }
  }
};

/// The fields of a message, as a range.
class Fields {
 public:
  explicit Fields(std::string_view message) : rest_(message) { ++*this; }

  Fields begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  const Field& operator*() const { return field_; }
  bool operator==(std::default_sentinel_t /*unused*/) const { return field_.number == 0; }

  [[gnu::always_inline]] Fields& operator++() {
    field_.number = 0;
    if (rest_.empty()) return *this;
    const std::string_view start = rest_;
    const std::uint64_t tag = take_varint(rest_);
    field_.number = tag >> 3U;
    field_.type = static_cast<Type>(tag & 7U);
    const std::uint64_t length = take_length();
    if (field_.number == 0 || length > rest_.size()) refuse_malformed();
    field_.payload = rest_.substr(0, length);
    rest_.remove_prefix(length);
    field_.whole = start.substr(0, start.size() - rest_.size());
    return *this;
  }

 private:
  [[gnu::always_inline]] std::uint64_t take_length() {
    switch (field_.type) {
      case Type::Bytes: return take_varint(rest_);
      case Type::Fixed32: return 4;
      case Type::Fixed64: return 8;
      case Type::Varint: {
        std::string_view after = rest_;
        take_varint(after);
        return rest_.size() - after.size();
      }
    }
    refuse_malformed();
  }

  std::string_view rest_;
  Field field_;
};

/// A StringStringEntryProto.
struct Entry {
  std::string_view key;
  std::string_view value;
};

Entry read_entry(std::string_view message);

}  // namespace archdiff::load::wire
