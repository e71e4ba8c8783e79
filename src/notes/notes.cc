#include "notes/notes.h"

#include "notes/checks.h"

namespace archdiff::notes {

Notes notes_on(const Pair& pair, const Sides<infer::Shapes>& shapes, const Evidence& evidence,
               const Options& options) {
  Notes notes;
  const bool has_records = !pair.diff.changes.empty();
  if (has_records) {
    note_training_mode(notes, pair, shapes);
    note_lost_values(notes, pair, evidence);
    note_unused_inputs(notes, pair);
    note_baked_sizes(notes, pair, evidence);
  }
  note_deployment(notes, pair);
  note_dimension_names(notes, pair);
  note_weight_names(notes, pair);
  note_metadata(notes, pair, options);
  if (!options.ignore_files) note_data_files(notes, pair);
  if (has_records) note_exporter(notes, pair);
  return notes;
}

}  // namespace archdiff::notes
