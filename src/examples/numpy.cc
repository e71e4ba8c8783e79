#include "examples/numpy.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <ranges>

#include <fmt/format.h>
#include <miniz.h>
#include <utf8.h>

#include "graph/raw_layout.h"
#include "support/checked.h"
#include "support/error.h"
#include "support/text.h"

namespace archdiff::examples {
namespace {

using graph::DataType;
using ZipCloser = std::unique_ptr<mz_zip_archive, decltype(&mz_zip_end)>;

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kMaxAxes = 64;  // as in NumPy

struct NpyType {
  std::string_view name;
  DataType type;
};

constexpr auto kNpyTypes = std::to_array<NpyType>({
    {"f2", DataType::Float16},
    {"f4", DataType::Float},
    {"f8", DataType::Double},
    {"c8", DataType::Complex64},
    {"c16", DataType::Complex128},
    {"b1", DataType::Bool},
    {"i1", DataType::Int8},
    {"i2", DataType::Int16},
    {"i4", DataType::Int32},
    {"i8", DataType::Int64},
    {"u1", DataType::Uint8},
    {"u2", DataType::Uint16},
    {"u4", DataType::Uint32},
    {"u8", DataType::Uint64},
});

/// How the elements of a file lie.
struct Elements {
  DataType type = DataType::Undefined;
  std::size_t bytes = 0;  // of each
  std::size_t word = 0;   // the bytes that one byte order spans
  bool is_big_endian = false;
};

[[noreturn]] void refuse_cut(std::string_view origin) {
  throw Error(origin, "is not a whole tensor in NumPy's format", "Save it again.");
}

/// What follows `key` in the Python dictionary of a header.
std::string_view after(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', std::min(header.find(key), header.size()));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

/// From a description such as '<f4' or '>U12'.
Elements elements_of(std::string_view description, std::string_view origin) {
  const bool is_plain = description.size() > 3 && description.front() != '[';
  const std::string_view name =
      is_plain ? description.substr(2, description.find_first_of("'\"", 2) - 2) : "records";
  Elements elements{.is_big_endian = is_plain && description[1] == '>'};
  if (name.starts_with('O')) {
    throw Error(origin, "holds pickled Python objects, which archdiff does not load",
                "Save each tensor as an array of its own, of numbers or text and with one shape.");
  }
  const auto* known = std::ranges::find(kNpyTypes, name, &NpyType::name);
  const std::int64_t letters = name.empty() ? 0 : parse_integer(name.substr(1)).value_or(0);
  if (known != kNpyTypes.end()) {
    elements.type = known->type;
    elements.bytes = bit_width(known->type) / 8;
    elements.word = elements.bytes / (is_complex(known->type) ? 2 : 1);
  } else if ((name.starts_with('U') || name.starts_with('S')) && letters > 0 &&
             letters < INT32_MAX) {
    elements.type = DataType::String;
    elements.word = name.starts_with('U') ? 4 : 1;
    elements.bytes = elements.word * letters;
  } else {
    throw Error(origin, fmt::format("has the type '{}', which no tensor has", shorten(name, 20)),
                "Convert it first, as with x.astype(numpy.float32).");
  }
  return elements;
}

/// From Fortran's order, in which the first index runs fastest.
std::string in_rows(std::string_view columns, const infer::Dims& dims, std::size_t size) {
  std::string rows(columns.size(), '\0');
  for (std::size_t from = 0; from < columns.size() / size; ++from) {
    std::size_t to = 0;
    for (std::size_t rest = from; const std::size_t length : dims) {
      to = (to * length) + (rest % length);
      rest /= length;
    }
    columns.copy(&rows[to * size], size, from * size);
  }
  return rows;
}

/// NumPy pads each text with zeros, and spends four bytes on a letter unless it holds bytes.
std::string as_strings(std::string_view padded, const Elements& elements, std::string_view origin) {
  std::string strings;
  for (; !padded.empty(); padded.remove_prefix(elements.bytes)) {
    std::string text(padded.substr(0, elements.word == 1 ? elements.bytes : 0));
    for (std::size_t at = 0; elements.word == 4 && at < elements.bytes / 4; ++at) {
      const auto letter = static_cast<char32_t>(graph::bits_at(padded, at, 32));
      if (letter > 0x10FFFF || (letter >= 0xD800 && letter < 0xE000))
        throw Error(origin, "holds text that is not Unicode", "Save it as bytes.");
      utf8::append(letter, text);
    }
    text.erase(text.find_last_not_of('\0') + 1);
    graph::append_string_element(strings, text);
    check_size(strings.size(), origin);
  }
  return strings;
}

std::string npy_of(std::string_view type, const infer::Dims& dims, std::string_view bytes) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': (", type);
  for (const std::int64_t size : dims) header += fmt::format("{},", size);
  header += ")}";
  header.append(63 - ((header.size() + 10) % 64), ' ') += '\n';
  std::string file = fmt::format("{}\1{}", kNpyMagic, '\0');
  graph::append_little_endian(file, header.size(), 2);
  return file.append(header).append(bytes);
}

std::optional<std::string> npy_of(const Array& array) {
  const auto* type = std::ranges::find(kNpyTypes, array.type, &NpyType::type);
  if (type != kNpyTypes.end())
    return npy_of(fmt::format("<{}", type->name), array.dims, array.bytes);
  if (array.type != DataType::String) return std::nullopt;
  std::vector<std::u32string> texts;
  std::size_t longest = 1;
  for (const std::string_view text : graph::string_elements(array.bytes))
    longest = std::max(longest, texts.emplace_back(utf8::utf8to32(valid_utf8(text))).size());
  std::string bytes;
  for (std::u32string& text : texts) {
    text.resize(longest);
    for (const char32_t letter : text) graph::append_little_endian(bytes, letter, 4);
  }
  return npy_of(fmt::format("<U{}", longest), array.dims, bytes);
}

}  // namespace

void check_size(std::uint64_t bytes, std::string_view origin) {
  if (bytes > kMaxBytes) {
    throw Error(origin, "is over the limit of 1 GiB for one example, unpacked",
                "Save fewer rows, or split them over several examples.");
  }
}

bool is_npy(std::string_view content) {
  return content.starts_with(kNpyMagic);
}

Array parse_npy(std::string_view content, std::string_view origin) {
  if (!is_npy(content) || content.size() < 12) refuse_cut(origin);
  const unsigned length_bytes = content[kNpyMagic.size()] == 1 ? 2 : 4;
  const std::size_t data_start =
      8 + length_bytes + graph::bits_at(content.substr(8), 0, 8 * length_bytes);
  const std::string_view header = content.substr(0, data_start);
  const std::string_view shape = after(header, "shape");
  if (data_start > content.size() || !shape.starts_with('(')) refuse_cut(origin);
  const Elements elements = elements_of(after(header, "descr"), origin);

  Array array{.type = elements.type};
  for (const auto part : shape.substr(1, shape.find(')') - 1) | std::views::split(',')) {
    const std::string_view size = trim(std::string_view(part));
    if (!size.empty()) std::from_chars(size.begin(), size.end(), array.dims.emplace_back(-1));
    if (array.dims.size() > kMaxAxes) refuse_cut(origin);
  }
  const auto count = infer::count_elements(array.dims);
  if (!count || checked_multiply(*count, elements.bytes) != content.size() - data_start)
    refuse_cut(origin);

  array.bytes = after(header, "fortran_order").starts_with("True")
                    ? in_rows(content.substr(data_start), array.dims, elements.bytes)
                    : std::string(content.substr(data_start));
  if (elements.is_big_endian) {
    for (const auto word : array.bytes | std::views::chunk(elements.word))
      std::ranges::reverse(word);
  }
  if (array.type == DataType::String) array.bytes = as_strings(array.bytes, elements, origin);
  return array;
}

std::map<std::string, Array> parse_npz(std::string_view content, std::string_view origin) {
  mz_zip_archive zip{};
  const auto check = [&](mz_bool has_worked) {
    if (has_worked != 0) return;
    throw Error(origin,
                fmt::format("is damaged, or no .npz file ({})",
                            mz_zip_get_error_string(mz_zip_get_last_error(&zip))),
                "Save it again with numpy.savez.");
  };
  check(mz_zip_reader_init_mem(&zip, content.data(), content.size(), 0));
  const ZipCloser closer(&zip, mz_zip_end);

  std::map<std::string, std::pair<mz_uint, std::size_t>> members;
  std::uint64_t bytes = 0;
  for (mz_uint number = 0; number < mz_zip_reader_get_num_files(&zip); ++number) {
    mz_zip_archive_file_stat member;
    check(mz_zip_reader_file_stat(&zip, number, &member));
    const std::string_view name = std::data(member.m_filename);
    if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
    check_size(member.m_uncomp_size, origin);
    check_size(bytes += member.m_uncomp_size, origin);
    members[std::string(name.substr(0, name.size() - 4))] = {number, member.m_uncomp_size};
  }
  if (members.empty())
    throw Error(origin, "holds no array", "Save one for each input, as in numpy.savez(path, x=x).");

  std::map<std::string, Array> arrays;
  for (const auto& [name, member] : members) {
    std::string file(member.second, '\0');
    check(mz_zip_reader_extract_to_mem(&zip, member.first, file.data(), file.size(), 0));
    arrays[name] = parse_npy(file, fmt::format("{}, array '{}'", origin, name));
  }
  return arrays;
}

std::optional<std::string> npz_of(const std::map<std::string, const Array*>& arrays) {
  mz_zip_archive zip{};
  if (mz_zip_writer_init_heap(&zip, 0, 0) == 0) throw std::bad_alloc();
  const ZipCloser closer(&zip, mz_zip_end);
  MZ_TIME_T always = 400'000'000;  // so that equal arrays give equal files
  for (const auto& [name, array] : arrays) {
    const std::optional<std::string> file = npy_of(*array);
    if (!file || mz_zip_writer_add_mem_ex_v2(&zip, (name + ".npy").c_str(), file->data(),
                                             file->size(), nullptr, 0, MZ_BEST_SPEED, 0, 0, &always,
                                             nullptr, 0, nullptr, 0) == 0)
      return std::nullopt;
  }
  void* bytes = nullptr;
  std::size_t size = 0;
  if (mz_zip_writer_finalize_heap_archive(&zip, &bytes, &size) == 0) throw std::bad_alloc();
  const std::unique_ptr<void, decltype(&mz_free)> owner(bytes, mz_free);
  return std::string(static_cast<const char*>(bytes), size);
}

}  // namespace archdiff::examples
