// Stores the objects that bear on fit, such as volumes and devices, by kind.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <variant>

#include "draino/model/supporting.hpp"

namespace draino::capacity {

/// The objects of one supporting kind.
template <class T>
struct Shelf {
  bool available = true;
  /// By `model::supportingKey`.
  std::map<std::string, T> objects;
  /// The keys of the objects that exist, but could not be read or kept.
  std::set<std::string> outlines;

  /// Whether `objects` is all that there is.
  bool complete() const { return available && outlines.empty(); }
  const T* find(const std::string& key) const {
    const auto found = objects.find(key);
    return found == objects.end() ? nullptr : &found->second;
  }
};

/// One shelf for each alternative of a variant.
template <class Variant>
class Shelves;

template <class... T>
class Shelves<std::variant<T...>> {
 public:
  template <class Object>
  const Shelf<Object>& of() const {
    return std::get<Shelf<Object>>(shelves_);
  }

  template <class Object>
  Shelf<Object>& of() {
    return std::get<Shelf<Object>>(shelves_);
  }

  template <class Visitor>
  void visit(model::SupportingKind kind, Visitor visitor) {
    std::size_t index = 0;
    ((index++ == static_cast<std::size_t>(kind) ? visitor(of<T>()) : void()), ...);
  }

 private:
  std::tuple<Shelf<T>...> shelves_;
};

using Catalog = Shelves<model::Supporting::Content>;

}  // namespace draino::capacity
