#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "notes/notes.h"
#include "report/patterns.h"

// Each check appends its notes. A note is one line: what happened, what follows from it, and for a
// mistake the usual remedy.
namespace archdiff::notes {

using diff::Pair;
using graph::kNone;
using graph::Model;
using graph::NodeId;
using graph::ValueId;
using report::Gate;
using report::Phrase;
using report::place_phrase;
using Notes = std::vector<report::Note>;

inline constexpr std::size_t kNamesShown = 3;

// Each in the file of its name.
void note_training_mode(Notes& notes, const Pair& pair, const Sides<infer::Shapes>& shapes);
void note_lost_values(Notes& notes, const Pair& pair, const Evidence& evidence);
void note_unused_inputs(Notes& notes, const Pair& pair);
void note_baked_sizes(Notes& notes, const Pair& pair, const Evidence& evidence);
void note_deployment(Notes& notes, const Pair& pair);

// In names.cc.
void note_dimension_names(Notes& notes, const Pair& pair);
void note_weight_names(Notes& notes, const Pair& pair);

// In metadata.cc.
void note_metadata(Notes& notes, const Pair& pair, const Options& options);
void note_exporter(Notes& notes, const Pair& pair);

// In file_names.cc. `only` are the names that only one side has.
void note_data_files(Notes& notes, const Pair& pair);
void note_file_names(Notes& notes, const Sides<std::vector<std::string>>& only,
                     std::string_view noun);

struct PairedPort {
  bool is_input = true;
  Sides<graph::Port> port;
};

/// The ports that both sides have, inputs first.
std::vector<PairedPort> paired_ports(const Pair& pair);

/// "`mask` and `past.{0-11}.key`".
Phrase names_phrase(std::vector<std::string> names);

}  // namespace archdiff::notes
