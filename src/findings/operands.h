#pragma once

#include "findings/records.h"

// Operands by what they are for, and the shapes that explain a change.
namespace archdiff::findings {

/// The schema's name for an input, such as "attn_mask". Empty where that says no more than "input".
std::string_view role_of(const graph::Model& model, graph::Use use);

/// The operand with a role that the constant of `record` is in head, or is a part of.
std::optional<graph::Use> operand_of(const Record& record, const Context& context);

/// "`Attention`'s `attn_mask`". Empty without a role.
Phrase operand_phrase(const graph::Model& model, graph::Use use);

/// "`[batch, seq]` → `[batch, 1, seq]`". Empty unless both are known, and differ.
Phrase shapes_phrase(Sides<graph::ValueId> values, const Context& context);

/// ", so its result is `[n, 8, 4]` instead of `[n, 4, 8]`", if that node of head has a new shape.
Phrase result_phrase(graph::NodeId node, const Context& context);

}  // namespace archdiff::findings
