// Finds the selectors that may match a set of labels.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "draino/model/selector.hpp"

namespace draino::drain {

/// The first label that the selector demands to have one certain value. Null if there is none.
inline const model::Requirement* demandOf(const model::Selector& selector) {
  const auto found = std::ranges::find_if(selector.requirements, [](const model::Requirement& requirement) {
    return requirement.op == model::Requirement::Operator::In && requirement.values.size() == 1;
  });
  return found == selector.requirements.end() ? nullptr : &*found;
}

/// Things with selectors, by the label that each demands, so that most need no trying on a given set of labels.
/// It does not own them.
template <class T>
class LabelIndex {
 public:
  void add(const model::Requirement* demand, T* item) {
    (demand == nullptr ? others_ : byLabel_[demand->key][demand->values.front()]).insert(item);
  }

  /// Takes the demand that it was added with.
  void remove(const model::Requirement* demand, T* item) {
    if (demand == nullptr) {
      others_.erase(item);
      return;
    }
    auto& byValue = byLabel_[demand->key];
    byValue[demand->values.front()].erase(item);
    if (byValue[demand->values.front()].empty()) byValue.erase(demand->values.front());
    if (byValue.empty()) byLabel_.erase(demand->key);
  }

  /// Visits, in no fixed order, all that may select the labels, for as long as `visit` returns true.
  template <class Visit>
  bool visitCandidates(const model::Labels& labels, Visit visit) const {
    return std::ranges::all_of(others_, visit) && std::ranges::all_of(labels, [&](const model::Labels::Entry& label) {
             const auto byValue = byLabel_.find(label.first);
             if (byValue == byLabel_.end()) return true;
             const auto items = byValue->second.find(label.second);
             return items == byValue->second.end() || std::ranges::all_of(items->second, visit);
           });
  }

 private:
  /// By key, then by value.
  std::map<std::string, std::map<std::string, std::set<T*>>> byLabel_;
  std::set<T*> others_;
};

}  // namespace draino::drain
