// Keeps a callback from running after its owner is destroyed.
#pragma once

#include <memory>
#include <utility>

namespace draino::kube {

/// Makes queued callbacks harmless once their owner is gone. It must be destroyed, and the callbacks run, on one
/// executor.
class Lifetime {
 public:
  using Witness = std::weak_ptr<const void>;

  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  /// Expires with this object, or at the next revoke().
  Witness witness() const { return token_; }
  /// `function`, made to do nothing once the witness has expired.
  template <class Function>
  auto guard(Function function) const {
    return [alive = witness(), function = std::move(function)](auto&&... arguments) mutable {
      if (!alive.expired()) function(std::forward<decltype(arguments)>(arguments)...);
    };
  }
  /// Silences all that was guarded so far.
  void revoke() { token_ = std::make_shared<char>(); }

 private:
  std::shared_ptr<const void> token_ = std::make_shared<char>();
};

}  // namespace draino::kube
