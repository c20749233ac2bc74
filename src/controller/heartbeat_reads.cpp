#include "heartbeat_reads.hpp"

#include <chrono>

#include "draino/kube/lease.hpp"
#include "draino/kube/stand_in.hpp"

namespace draino::controller {
namespace {

constexpr std::size_t kMostHeartbeatGets = 16;
constexpr model::Duration kHeartbeatRetry = std::chrono::seconds(1);
constexpr const char* kHeartbeatFault = "a node's Lease";

}  // namespace

void HeartbeatReads::ask(const std::vector<std::string>& nodes) {
  waiting_.insert(nodes.begin(), nodes.end());
  if (requestsInFlight_ == 0 && !retry_.armed()) startRound();
}

void HeartbeatReads::forget() {
  round_.revoke();
  lister_.reset();
  retry_.cancel();
  waiting_.clear();
  reading_.clear();
  requestsInFlight_ = 0;
  behind_ = false;
}

void HeartbeatReads::startRound() {
  reading_.swap(waiting_);
  reading_.size() > kMostHeartbeatGets ? listAll() : getEach();
}

void HeartbeatReads::getEach() {
  requestsInFlight_ = reading_.size();
  for (const std::string& node : reading_) {
    const auto read = [this, node](const kube::FoundHeartbeat& found) {
      found ? answer(node, *found) : context_.faults.report(kHeartbeatFault, found.error().message);
      if (--requestsInFlight_ == 0) endRound();
    };
    kube::readHeartbeat(context_.client, node, round_.guard(read));
  }
}

void HeartbeatReads::listAll() {
  requestsInFlight_ = 1;
  const auto read = [this](const kube::Listed<std::vector<model::Heartbeat>>& listed) {
    if (listed.error.empty()) {
      for (const model::Heartbeat& lease : listed.items) answer(lease.node, lease);
      for (const std::string& node : std::set(reading_)) answer(node, std::nullopt);
    } else {
      context_.faults.report(kHeartbeatFault, listed.error);
    }
    requestsInFlight_ = 0;
    endRound();
  };
  lister_ = kube::list<model::Heartbeat>(context_.client, {}, read, {}, kube::withStandIns<model::Heartbeat>());
}

void HeartbeatReads::answer(const std::string& node, const std::optional<model::Heartbeat>& lease) {
  // If the engine has asked again, this read may be older than the silence that it asks about.
  if (reading_.erase(node) == 0 || waiting_.contains(node)) return;
  behind_ |= context_.tell().heartbeatRead(node, lease);
}

void HeartbeatReads::endRound() {
  const model::Duration wait = reading_.empty() ? model::Duration::zero() : kHeartbeatRetry;
  waiting_.merge(reading_);
  reading_.clear();
  if (!waiting_.empty()) retry_.after(wait, [this] { startRound(); });
  if (std::exchange(behind_, false)) watchIsBehind_();
}

}  // namespace draino::controller
