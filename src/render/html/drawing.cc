#include "render/html/drawing.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "render/html/escape.h"
#include "support/text.h"

// A layered layout: a box lies one row below the lowest box that it reads, and as nearly under what
// it reads as its row has room for.
namespace archdiff::render::html {
namespace {

constexpr std::size_t kMaxBoxes = 100;
constexpr std::size_t kMaxLabel = 44;
constexpr int kCharacterWidth = 7;
constexpr int kRowPitch = 70;
constexpr int kGap = 14;

struct Frame {
  std::string label;
  std::string note;
  std::string shape;  // stands on the edges that leave it
  std::vector<std::size_t> sources;
  int row = 0;
  int centre = 0;
  int width = 0;

  int half_height() const { return note.empty() ? 12 : 18; }
  int room() const {
    return std::max(width, static_cast<int>(shape.size()) * (kCharacterWidth - 1));
  }
  int middle() const { return (row * kRowPitch) + 22; }
};

std::vector<Frame> frames_in_rows(std::span<const Box> boxes) {
  std::vector<Frame> frames;
  for (const Box& box : boxes) {
    Frame frame{shorten(printable(box.label), kMaxLabel), shorten(printable(box.note), kMaxLabel),
                shorten(printable(box.shape), kMaxLabel)};
    const auto characters = static_cast<int>(std::max(frame.label.size(), frame.note.size()));
    frame.width = (characters * kCharacterWidth) + 20;
    for (const std::size_t source : box.reads) {
      if (source >= frames.size() || std::ranges::contains(frame.sources, source)) continue;
      frame.sources.push_back(source);
      frame.row = std::max(frame.row, frames[source].row + 1);
    }
    frames.push_back(std::move(frame));
  }
  // A box that reads nothing sinks to just above its first reader.
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (!frames[i].sources.empty()) continue;
    int first_reader = 0;
    for (const Frame& reader : frames) {
      if (!std::ranges::contains(reader.sources, i)) continue;
      first_reader = first_reader == 0 ? reader.row : std::min(first_reader, reader.row);
    }
    frames[i].row = std::max(0, first_reader - 1);
  }
  return frames;
}

void place_row(std::vector<Frame>& frames, int row) {
  std::vector<Frame*> members;
  int wanted = 0;
  for (Frame& frame : frames) {
    if (frame.row != row) continue;
    for (const std::size_t source : frame.sources) frame.centre += frames[source].centre;
    frame.centre /= std::max(1, static_cast<int>(frame.sources.size()));
    wanted += frame.centre;
    members.push_back(&frame);
  }
  if (members.empty()) return;
  std::ranges::stable_sort(members, {}, &Frame::centre);
  int taken = members.front()->centre;
  for (std::size_t i = 1; i < members.size(); ++i) {
    const int spacing = ((members[i - 1]->room() + members[i]->room()) / 2) + kGap;
    members[i]->centre = std::max(members[i]->centre, members[i - 1]->centre + spacing);
    taken += members[i]->centre;
  }
  for (Frame* member : members)
    member->centre -= (taken - wanted) / static_cast<int>(members.size());
}

/// An edge that skips rows bows out, so that it does not hide behind the boxes between.
std::string edge(const Frame& from, const Frame& to) {
  const int top = from.middle() + from.half_height();
  const int bottom = to.middle() - to.half_height();
  const int bow = to.row - from.row > 1 ? (from.centre < to.centre ? -90 : 90) : 0;
  return fmt::format(R"(<path d="M{} {}C{} {} {} {} {} {}"/>)", from.centre, top, from.centre + bow,
                     top + 20, to.centre + bow, bottom - 20, to.centre, bottom);
}

std::string box_element(const Frame& frame, bool changed) {
  const auto text = [&](int offset, std::string_view style, std::string_view content) {
    return fmt::format(R"(<text x="{}" y="{}"{}>{}</text>)", frame.centre, frame.middle() + offset,
                       style, escape(content));
  };
  return fmt::format(R"(<rect{} x="{}" y="{}" width="{}" height="{}" rx="5"/>{})",
                     changed ? R"( class="changed")" : "", frame.centre - (frame.width / 2),
                     frame.middle() - frame.half_height(), frame.width, 2 * frame.half_height(),
                     frame.note.empty()
                         ? text(4, "", frame.label)
                         : text(-3, "", frame.label) + text(11, R"( class="dim")", frame.note));
}

std::string shape_element(const Frame& frame) {
  if (frame.shape.empty()) return {};
  return fmt::format(R"(<text class="shape" x="{}" y="{}">{}</text>)", frame.centre,
                     frame.middle() + frame.half_height() + 14, escape(frame.shape));
}

}  // namespace

std::string drawing(std::span<const Box> boxes) {
  std::vector<Frame> frames = frames_in_rows(boxes.first(std::min(boxes.size(), kMaxBoxes)));
  if (frames.empty()) return {};
  const int rows = std::ranges::max(frames, {}, &Frame::row).row + 1;
  for (int row = 0; row < rows; ++row) place_row(frames, row);

  int left = 0;
  int right = 0;
  std::string edges;
  std::string elements;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Frame& frame = frames[i];
    const int reach = std::max((frame.room() / 2) + 4, 72);
    left = std::min(left, frame.centre - reach);
    right = std::max(right, frame.centre + reach);
    for (const std::size_t source : frame.sources) edges += edge(frames[source], frame);
    elements += box_element(frame, boxes[i].changed) + shape_element(frame);
  }
  return fmt::format(R"(<svg role="img" width="{1}" viewBox="{0} 0 {1} {2}">{3}{4}</svg>)", left,
                     right - left, (rows * kRowPitch) - 6, edges, elements);
}

}  // namespace archdiff::render::html
