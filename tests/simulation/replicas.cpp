#include "replicas.hpp"

#include <stdexcept>

namespace draino::sim {
namespace {

constexpr std::size_t kMostTasksAtOnce = 5000;
// Far more than the busiest run writes.
constexpr Version kMostVersions = 30'000;
constexpr Duration kLongestUnnoticedPause = 3s;
constexpr Duration kAlertQueryGap = 5s;

options::ServiceOptions parsedOptions(const std::vector<std::string>& args) {
  auto parsed = options::parseServiceOptions(args, [](const std::string&) { return std::optional<std::string>(); });
  if (!parsed) throw std::logic_error(parsed.error().message);
  return std::move(*parsed);
}

}  // namespace

Replica::Replica(Stage& stage, ApiServer& server, const options::ServiceOptions& options, const Sender& self)
    : name(self.replica),
      installation(self.installation),
      clockError(self.clockError),
      stage_(stage),
      network_(stage, server, loop_, leaseLoop_, self) {
  skip(stage.now() - loop_.now().steady);
  for (test::VirtualExecutor* each : {&loop_, &leaseLoop_}) each->setWallClock(stage.wall() + self.clockError);
  network_.onAction = [this] {
    if (std::exchange(doomed_, false) && !tasksLeft_) tasksLeft_ = stage_.dice.between(1, 12);
  };
  controller::Telemetry& telemetry = *this;
  controller_.emplace(loop_, leaseLoop_, network_, telemetry, options,
                      controller::Identity{name, {}, stage.dice.next()});
  if (stage.flags.alerts) loop_.post([this] { answerAlertQueries(); });
}

void Replica::answerAlertQueries() {
  const Instant now = stage_.now();
  for (const auto& query : controller_->alertQueries()) {
    const std::string ns = query.policy.substr(0, query.policy.find('/'));
    model::AlertAnswer answer;
    if (stage_.alertmanager.isAway(now, now)) {
      answer.problem = "connection refused";
    } else if (!query.matchers.empty() && stage_.alertmanager.fires(ns, query.matchers.front(), now, now)) {
      answer.firing = "Trouble";
    }
    controller_->alertsAnswered(query, answer);
  }
  loop_.schedule(now + kAlertQueryGap, [this] { answerAlertQueries(); });
}

std::size_t Replica::run() {
  std::size_t tasks = 0;
  const bool stalled = stage_.now() < stalledUntil_;
  if (!stalled) network_.self().stuckSince.reset();
  while (!dead() && stage_.now() >= frozenUntil_ && ((!stalled && loop_.step()) || leaseLoop_.step())) {
    if (tasksLeft_ > 0) --*tasksLeft_;
    if (++tasks < kMostTasksAtOnce) continue;
    stage_.judge(Violation{"no busy loop", name + " never lets time pass"});
    break;
  }
  return tasks;
}

std::optional<Instant> Replica::nextDue() const {
  if (stage_.now() < frozenUntil_) return frozenUntil_;
  const Instant ofLoop = stage_.now() < stalledUntil_ ? stalledUntil_ : loop_.nextDue().value_or(Instant::max());
  return std::min(ofLoop, leaseLoop_.nextDue().value_or(Instant::max()));
}

void Replica::freeze(Duration length) {
  frozenUntil_ = std::max(frozenUntil_, stage_.now() + length);
  Sender& self = network_.self();
  if (length > kLongestUnnoticedPause) self.pausedUntil = frozenUntil_;
  if (self.stuckSince) self.stuckSince = frozenUntil_;
}

void Replica::stall(Duration length) {
  if (stage_.now() < stalledUntil_) return;
  stalledUntil_ = stage_.now() + length;
  network_.self().stuckSince = std::max(stage_.now(), frozenUntil_);
}

void Replica::terminate() {
  if (std::exchange(terminating_, true)) return;
  loop_.post([this] { controller_->shutDown([this] { crash(); }); });
}

void Replica::log(controller::Level /*level*/, std::string_view message, const controller::Fields& fields) {
  std::string line = fmt::format("  {} logs: {}", name, message);
  for (const auto& [key, value] : fields) {
    if (key == "event" && value == "BreakerTripped") ++stage_.result.counts["breaker tripped"];
    if (!value.empty()) line += fmt::format(" {}={}", key, value);
  }
  stage_.trace(line);
}

void Replicas::start(const std::string& installation, Duration clockError) {
  if (!options_.contains(installation)) options_[installation] = parsedOptions(commandLine(stage_.flags, installation));
  const Sender self{fmt::format("{}-{}", installation, ++started_), installation, {}, clockError};
  stage_.note("start", fmt::format("{}, its clock off by {} s", self.replica, clockError / 1s));
  replicas_.emplace_back(stage_, server_, options_[installation], self);
}

std::size_t Replicas::runFor(Duration length) {
  const Instant end = stage_.now() + length;
  std::size_t tasks = 0;
  while (!stage_.result.violation && stage_.now() < end) {
    stage_.clock.settle();
    if (stage_.latest > kMostVersions) stage_.judge(Violation{"no busy loop", "the writes go round in a circle"});
    for (Replica& replica : replicas_) tasks += replica.run();
    replicas_.remove_if([&](const Replica& replica) {
      if (replica.dead()) stage_.trace(replica.name + " is gone");
      return replica.dead();
    });
    Instant next = std::min(end, stage_.clock.nextDue().value_or(end));
    for (const Replica& replica : replicas_) next = std::min(next, replica.nextDue().value_or(end));
    const Duration wait = std::max<Duration>(next - stage_.now(), 0s);
    stage_.clock.skip(wait);
    for (Replica& replica : replicas_) replica.skip(wait);
  }
  return tasks;
}

const Replica* Replicas::unhinderedLeader() {
  const Weather& weather = stage_.weather;
  const auto unreadable = [&](const auto& entry) { return stage_.now() < entry.second + 1min; };
  if (weather.faultPercent > 0 || stage_.now() < weather.awayUntil + 1min || stage_.now() < stage_.muteRequestUntil ||
      std::ranges::any_of(weather.unreadableUntil, unreadable)) {
    return nullptr;
  }
  const Replica* found = leader();
  return found == nullptr || found->halted() ? nullptr : found;
}

Replica* Replicas::leader() {
  for (Replica& replica : replicas_) {
    if (replica.installation == kInstallation && replica.leads()) return &replica;
  }
  return nullptr;
}

}  // namespace draino::sim
