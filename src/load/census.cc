#include "load/census.h"

#include "load/bounds.h"
#include "load/fields.h"
#include "load/refusal.h"
#include "load/wire.h"

namespace archdiff::load {
namespace {

using wire::Field;
using wire::Fields;

struct Counter {
  std::string_view things;
  std::size_t limit = kMaxItems;
  std::size_t count = 0;

  void add() { check_bound(++count, limit, things); }
};

class CensusTaker {
 public:
  explicit CensusTaker(Source& source) : source_(source) {}

  Census run() && {
    for (const Field& field : Fields(source_.bytes())) {
      if (field.number == model_field::Graph) count_graph(field.bytes(), 0);
      if (field.number == model_field::Function) count_function(field.bytes());
      if (field.number == model_field::Metadata) metadata_.add();
    }
    return {nodes_.count, values_.count, tensors_.count};
  }

 private:
  void count_graph(std::string_view message, std::size_t depth) {
    for (const Field& field : Fields(message)) {
      using namespace graph_field;
      switch (field.number) {
        case Node: count_node(field.bytes(), depth); break;
        case Initializer:
        case Sparse: tensors_.add(); [[fallthrough]];
        case Input: values_.add(); break;
        case Output:
        case ValueInfo: declarations_.add(); break;
        default: break;
      }
      source_.passed(field.whole);
    }
  }

  void count_function(std::string_view message) {
    functions_.add();
    for (const Field& field : Fields(message)) {
      using namespace function_field;
      switch (field.number) {
        case Node: count_node(field.bytes(), 0); break;
        case Input: values_.add(); break;
        case Output:
        case ValueInfo: declarations_.add(); break;
        case Parameter: operands_.add(); break;
        case Default: count_attribute(field.bytes(), 0); break;
        default: break;
      }
    }
  }

  void count_node(std::string_view message, std::size_t depth) {
    nodes_.add();
    for (const Field& field : Fields(message)) {
      if (field.number == node_field::Input) operands_.add();
      if (field.number == node_field::Output) values_.add();
      if (field.number == node_field::Attribute) count_attribute(field.bytes(), depth);
    }
  }

  void count_attribute(std::string_view message, std::size_t depth) {
    operands_.add();
    for (const Field& field : Fields(message)) {
      using namespace attribute_field;
      switch (field.number) {
        case Tensor:
        case Tensors:
        case SparseTensor:
        case SparseTensors: tensors_.add(); break;
        case Graph:
        case Graphs:
          if (depth == kMaxNesting) throw nested_too_deep();
          subgraphs_.add();
          count_graph(field.bytes(), depth + 1);
          break;
        default: break;
      }
    }
  }

  Source& source_;
  Counter nodes_{"nodes", kMaxNodes};
  Counter functions_{"functions", kMaxFunctions};
  Counter metadata_{"metadata keys", kMaxMetadata};
  Counter values_{"values"};
  Counter tensors_{"tensors"};
  Counter subgraphs_{"subgraphs"};
  Counter declarations_{"outputs and value_info entries"};
  Counter operands_{"edges and attributes"};
};

}  // namespace

Census take_census(Source& source) {
  return CensusTaker(source).run();
}

}  // namespace archdiff::load
