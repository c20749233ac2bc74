// Finds out whether another installation that serves a tenant is still running.
#pragma once

#include <functional>
#include <string>

#include "context.hpp"
#include "draino/drain/timed_queue.hpp"
#include "draino/kube/annotations.hpp"

namespace draino::controller {

/// Another installation, whose name stands in some ConfigMap's status. It counts as live until its Lease is found
/// missing, is no installation's, or has stayed unchanged for its duration by the local clock; from then on, it is no
/// longer asked about.
class OtherInstallation {
 public:
  /// Any tenant can name one, so all of them share `reads`. Only a first read that is `prompt` does not count.
  OtherInstallation(const Context& context, kube::Installation installation, drain::RateLimit& reads, bool prompt,
                    std::function<void()> died);

  const kube::Installation& installation() const { return installation_; }
  bool live() const { return live_; }

 private:
  void pollInTurn();
  void poll();

  const Context& context_;
  kube::Installation installation_;
  drain::RateLimit& reads_;
  std::function<void()> died_;
  bool live_ = true;
  std::string lastVersion_;
  model::Instant lastChange_;
  kube::Timer timer_;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
