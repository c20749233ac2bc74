#include "draino/model/constraints.hpp"

#include <algorithm>

namespace draino::model {

bool NodeAffinity::matches(const std::string& nodeName, const Labels& nodeLabels) const {
  const auto allowsName = [&](const Requirement& field) {
    const bool listed = std::find(field.values.begin(), field.values.end(), nodeName) != field.values.end();
    return listed == (field.op == Requirement::Operator::In);
  };
  return std::any_of(terms.begin(), terms.end(), [&](const Term& term) {
    if (term.labels.requirements.empty() && term.names.empty()) return false;
    return std::all_of(term.names.begin(), term.names.end(), allowsName) && term.labels.matches(nodeLabels);
  });
}

}  // namespace draino::model
