#include "draino/model/pod.hpp"

namespace draino::model {

bool Toleration::tolerates(const Taint& taint) const {
  return (effect.empty() || effect == taint.effect) && (key.empty() || key == taint.key) &&
         (anyValue || value == taint.value);
}

}  // namespace draino::model
