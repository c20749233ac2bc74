// Reads objects from a saved copy of a cluster.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "draino/kube/batch.hpp"
#include "draino/model/result.hpp"

namespace draino::kube {

/// Objects of any kinds in JSON text, as `kubectl get -o json` prints them: objects or lists, one after another.
class Snapshot {
 public:
  /// An error's offset is that of the fault in the text.
  static model::Result<Snapshot> parse(std::string json);

  /// Every object of the kind, whatever its name; or an error that names one that is malformed.
  template <class T>
  model::Result<std::vector<T>> all(const Kind<T>& kind = kindOf<T>()) const {
    BatchOf<T> batch(kind);
    if (auto error = collect(kind.resource, batch)) return *error;
    return std::move(BatchOf<T>::items(batch));
  }

 private:
  struct Content;

  std::optional<model::Error> collect(const Resource& resource, Batch& batch) const;

  std::shared_ptr<const Content> content_;
};

}  // namespace draino::kube
