#include "draino/kube/fields.hpp"

namespace draino::kube {

const Field* Fields::find(std::string_view name) const {
  for (const Field& field : *this) {
    if (field.type != Field::Type::Inline) {
      if (field.name == name) return &field;
    } else if (const Field* inner = field.fields.find(name)) {
      return inner;
    }
  }
  return nullptr;
}

}  // namespace draino::kube
