#include "writers/tainter.hpp"

#include <algorithm>

#include "phases/marks.hpp"

namespace draino::drain {
namespace {

constexpr std::size_t kMostTaintsInFlight = 8;

}  // namespace

void Tainter::review(const NodeView& view, const Claims& claims) {
  const model::Node& node = view.node();
  const std::vector<Claim>& due = claims.planned.empty() ? claims.notices : claims.planned;
  const bool wanted = !due.empty();
  const bool wrong =
      wanted ? std::ranges::none_of(node.taints, isOutdatedTaint) : hasOwnOutdatedTaint(view) && !claims.plannedPending;
  // The patch that takes a node takes the taint off.
  if (!wrong || node.record || handsOff(view) || view.settings().defaults.dryRun) return forget(node.name);
  if (const auto known = wrong_.find(node.name); known != wrong_.end() && known->second.wanted == wanted) return;
  forget(node.name);
  const std::string tenant = wanted ? due.front().policy->spec->ns : "";
  wrong_[node.name] = {wanted, tenant};
  due_[tenant].insert(node.name);
}

void Tainter::forget(const std::string& node) {
  const auto known = wrong_.extract(node);
  if (!known) return;
  retries_.cancel(node);
  const auto line = due_.find(known.mapped().tenant);
  if (line != due_.end() && line->second.erase(node) > 0 && line->second.empty()) due_.erase(line);
}

std::string Tainter::takeNext() {
  auto line = due_.upper_bound(lastTenant_);
  if (line == due_.end()) line = due_.begin();
  lastTenant_ = line->first;
  std::string node = std::move(line->second.extract(line->second.begin()).value());
  if (line->second.empty()) due_.erase(line);
  return node;
}

void Tainter::run() {
  while (const auto node = retries_.popDue(now())) due_[wrong_.at(*node).tenant].insert(*node);
  outOfRate_ = false;
  while (!due_.empty() && inFlight_ < kMostTaintsInFlight) {
    outOfRate_ = !rate_.take(now());
    if (outOfRate_) return;
    const std::string node = takeNext();
    const NodeProgress* progress = service_.progressOf(node);
    if (progress != nullptr && !progress->writes.attempts().empty()) {
      retries_.schedule(node, now() + std::chrono::seconds(1));
      continue;
    }
    const NodeView view(service_, node);
    const Wrong& wrong = wrong_.at(node);
    model::NodePatch& patch = outbox_.patches.emplace_back(model::NodePatch{
        .node = node, .resourceVersion = view.node().resourceVersion, .leavesRecord = true, .tenant = wrong.tenant});
    setOutdatedTaint(view, wrong.wanted, patch);
    ++inFlight_;
  }
}

std::optional<model::Instant> Tainter::nextRun() const {
  Alarm alarm{retries_.nextDue()};
  if (!due_.empty() && inFlight_ < kMostTaintsInFlight) alarm.by(outOfRate_ ? rate_.nextAt() : now());
  return alarm.due;
}

bool Tainter::stillWanted(const model::NodePatch& patch) const {
  const auto known = wrong_.find(patch.node);
  return known != wrong_.end() && known->second.wanted != patch.taintedBy.empty() &&
         service_.cluster.node(patch.node)->node->resourceVersion == patch.resourceVersion;
}

void Tainter::finished(const model::NodePatch& patch, const model::Outcome& outcome) {
  using namespace std::chrono_literals;
  --inFlight_;
  if (outcome.kind == model::Outcome::Kind::Refused && complaints_.take(now())) {
    outbox_.notices.push_back({Notice::Kind::TaintFailed, patch.node, "", outcome.message});
  }
  const auto known = wrong_.find(patch.node);
  if (known == wrong_.end()) return;
  // After a success, the watch ends this wait.
  const model::Duration first = outcome.kind == model::Outcome::Kind::Done ? 10s : model::Duration(250ms);
  retries_.schedule(patch.node, now() + doubled(first, known->second.tries++, 5min));
}

}  // namespace draino::drain
