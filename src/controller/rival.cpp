#include "rival.hpp"

#include <algorithm>
#include <chrono>

#include "draino/kube/lease.hpp"

namespace draino::controller {
namespace {

constexpr model::Duration kRivalPoll = std::chrono::seconds(3);
// A Lease that was released says 1 s, but a standby is about to take it.
constexpr model::Duration kLeastRivalPatience = std::chrono::seconds(10);

}  // namespace

Rival::Rival(const Context& context, kube::Installation installation, drain::RateLimit& reads, bool prompt,
             std::function<void()> died)
    : context_(context),
      installation_(std::move(installation)),
      reads_(reads),
      died_(std::move(died)),
      timer_(context.loop) {
  prompt ? poll() : pollInTurn();
}

void Rival::pollInTurn() {
  if (reads_.take(context_.now())) return poll();
  // Rivals that try again at different intervals cannot keep the same one out for ever.
  const auto spread =
      static_cast<model::Duration::rep>(std::hash<std::string>()(installation_.ns + installation_.name) % 1000);
  timer_.after(kRivalPoll / 3 + model::Duration(spread), [this] { pollInTurn(); });
}

void Rival::poll() {
  const auto read = [this](const kube::FoundLease& found) {
    if (!found) {
      context_.faults.report("another installation's Lease", found.error().message);
    } else if (!*found || !kube::isOfInstallation(**found)) {
      live_ = false;
    } else if (std::exchange(lastVersion_, (*found)->resourceVersion) != (*found)->resourceVersion) {
      lastChange_ = context_.now();
    } else {
      live_ = context_.now() < lastChange_ + std::max((*found)->duration, kLeastRivalPatience);
    }
    if (live_) return timer_.after(kRivalPoll, [this] { pollInTurn(); });
    // It may destroy this object.
    std::exchange(died_, {})();
  };
  kube::readLease(context_.client, installation_.ns, installation_.name, lifetime_.guard(read));
}

}  // namespace draino::controller
