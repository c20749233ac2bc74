#include "other_installation.hpp"

#include <algorithm>
#include <chrono>

#include "draino/status/installation.hpp"

namespace draino::controller {
namespace {

constexpr model::Duration kLeasePoll = std::chrono::seconds(3);
// A Lease that was released says 1 s, but a standby is about to take it.
constexpr model::Duration kLeastLeaseDuration = std::chrono::seconds(10);

}  // namespace

OtherInstallation::OtherInstallation(const Context& context, kube::Installation installation, drain::RateLimit& reads,
                                     bool prompt, std::function<void()> died)
    : context_(context),
      installation_(std::move(installation)),
      reads_(reads),
      died_(std::move(died)),
      timer_(context.loop) {
  prompt ? poll() : pollInTurn();
}

void OtherInstallation::pollInTurn() {
  if (reads_.take(context_.now())) return poll();
  // Those that try again at different intervals cannot keep the same one out for ever.
  const auto spread =
      static_cast<model::Duration::rep>(std::hash<std::string>()(installation_.ns + installation_.name) % 1000);
  timer_.after(kLeasePoll / 3 + model::Duration(spread), [this] { pollInTurn(); });
}

void OtherInstallation::poll() {
  const auto read = [this](const kube::FoundLease& found) {
    if (!found) context_.faults.report("another installation's Lease", found.error().message);
    live_ = status::isLive(found, [this](const kube::Lease& lease) {
      if (std::exchange(lastVersion_, lease.resourceVersion) != lease.resourceVersion) lastChange_ = context_.now();
      return context_.now() < lastChange_ + std::max(lease.duration, kLeastLeaseDuration);
    });
    if (live_) return timer_.after(kLeasePoll, [this] { pollInTurn(); });
    // It may destroy this object.
    std::exchange(died_, {})();
  };
  kube::readLease(context_.client, installation_.ns, installation_.name, lifetime_.guard(read));
}

}  // namespace draino::controller
