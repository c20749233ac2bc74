#include "commands/dashboard/service_watch.hpp"

#include "cluster/ask.hpp"

namespace draino::cli::dashboard {
namespace {

constexpr auto kAskEvery = std::chrono::seconds(10);
constexpr auto kAskAfterSilence = std::chrono::seconds(2);

}  // namespace

void ServiceWatch::look(const Invocation& call, Source& source, const StatusReading& reading) {
  if (!source.snapshotName().empty()) return;
  if (const Service* service = reading.service()) return lookAtLease(*service, reading.cluster()->time);
  if (Clock::now() >= askAgainAt_) ask(call, source);
}

void ServiceWatch::lookAtLease(const Service& service, model::WallTime now) {
  silence_.reset();
  pausedBy_.clear();
  if (!service.lease && !service.notes.empty()) silence_ = status::Silence{service.notes.front()};
  if (!service.lease || !service.lease->renewTime) return;
  const model::WallTime renewTime = *service.lease->renewTime;
  if (renewTime_ && renewTime_ != renewTime) renewedAt_ = Clock::now();
  renewTime_ = renewTime;
  // The holder's clock is not ours, so it counts only until a renewal has been seen.
  const model::Duration duration = service.lease->duration;
  if (renewedAt_ ? Clock::now() <= *renewedAt_ + duration : now <= renewTime + duration) return;
  silence_ = status::Silence{lastRenewalText(service), true};
}

void ServiceWatch::ask(const Invocation& call, Source& source) {
  // Every namespace can be asked about its requests, and that costs the service no look at any node.
  const auto answer = askService(
      call, source,
      {.id = newQuestionId(), .command = plan::Question::Command::Roll, .policy = std::string(plan::kRequestsName)});
  askAgainAt_ = Clock::now() + (answer ? kAskEvery : kAskAfterSilence);
  if (answer) {
    silence_.reset();
    pausedBy_ = answer->work ? answer->work->pausedBy : "";
    return;
  }
  const std::string& message = answer.error().message;
  const bool certain = message.starts_with(kNotAnswering);
  silence_ = status::Silence{certain ? message.substr(message.find(": ") + 2) : message, certain};
}

void ServiceWatch::addTo(status::View& view) const {
  view.silence = silence_;
  if (view.cluster) return;
  if (view.tenants.empty() && !silence_) view.silence = status::Silence{"it has written no draino/status"};
  for (status::Tenant& tenant : view.tenants) tenant.pausedBy = pausedBy_;
}

}  // namespace draino::cli::dashboard
