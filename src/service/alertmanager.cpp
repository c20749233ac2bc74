#include "alertmanager.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "draino/drain/report.hpp"
#include "draino/kube/client.hpp"
#include "draino/kube/json.hpp"
#include "draino/model/text.hpp"

namespace draino::service {
namespace {

constexpr auto kAskAgainAfter = std::chrono::seconds(5);
constexpr auto kBetweenQueries = std::chrono::milliseconds(20);
constexpr auto kBetweenRounds = std::chrono::seconds(1);
constexpr std::size_t kMostAlertBytes = std::size_t{1} << 20;
// The status holds the whole configuration, so it is read once for several queries.
constexpr std::size_t kMostStatusBytes = std::size_t{16} << 20;
constexpr std::size_t kQueriesPerStatus = 50;
constexpr std::size_t kLongestAlertName = 100;

std::string targetOf(const drain::AlertQuery& query) {
  // The namespace comes first, so that a tenant's patterns run on no other's alerts.
  std::vector<std::string> matchers{R"(alertname!~"Draino[A-Z].*")"};
  if (!query.policy.empty()) matchers.push_back(fmt::format(R"(namespace="{}")", drain::tenantOf(query.policy)));
  matchers.insert(matchers.end(), query.matchers.begin(), query.matchers.end());
  std::string target = "/api/v2/alerts?silenced=false";
  for (const std::string& matcher : matchers) target += "&filter=" + kube::percentEncode(matcher);
  return target;
}

/// The first by name, so that the reason stays the same while the alerts do.
std::string firstAlertOf(const kube::Json& alerts) {
  const std::vector<std::string> names = alerts.required().map([](const kube::Json& alert) {
    const std::string_view name = alert["labels"]["alertname"].view();
    return name.empty() ? "with no name" : model::printable(name, kLongestAlertName);
  });
  return names.empty() ? "" : std::ranges::min(names);
}

void sleepUnlessStopped(const std::stop_token& stop, model::Duration time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

}  // namespace

AlertPoller::AlertPoller(AlertmanagerAddress alertmanager, model::Duration warmUp, Core core)
    : alertmanager_(std::move(alertmanager)),
      warmUp_(warmUp),
      core_(std::move(core)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void AlertPoller::work(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::vector<drain::AlertQuery> round = nextRound();
    std::vector<drain::AlertQuery> quiet;
    for (const drain::AlertQuery& query : round) {
      if (stop.stop_requested()) return;
      model::AlertAnswer answer = ask(query);
      answer == model::AlertAnswer() ? quiet.push_back(query) : core_.answered(query, std::move(answer));
      askedAt_[query.policy] = Clock::now();
      sleepUnlessStopped(stop, kBetweenQueries);
      if (quiet.size() == kQueriesPerStatus) answerQuiet(quiet);
    }
    answerQuiet(quiet);
    if (round.empty()) sleepUnlessStopped(stop, kBetweenRounds);
  }
}

std::vector<drain::AlertQuery> AlertPoller::nextRound() {
  std::vector<drain::AlertQuery> queries = core_.queries();
  std::map<std::string, Clock::time_point> askedAt;
  for (const drain::AlertQuery& query : queries) {
    askedAt[query.policy] = askedAt_.try_emplace(query.policy, Clock::time_point::min()).first->second;
  }
  askedAt_ = std::move(askedAt);
  const Clock::time_point due = Clock::now() - kAskAgainAfter;
  std::erase_if(queries, [&](const drain::AlertQuery& query) { return askedAt_.at(query.policy) > due; });
  const auto tenant = [](const drain::AlertQuery& query) { return drain::tenantOf(query.policy); };
  std::ranges::sort(
      queries, {}, [&](const drain::AlertQuery& query) { return std::pair(tenant(query), askedAt_.at(query.policy)); });
  queries.erase(std::ranges::unique(queries, {}, tenant).begin(), queries.end());
  return queries;
}

model::AlertAnswer AlertPoller::ask(const drain::AlertQuery& query) {
  if (!alertmanager_.isSet()) return {.problem = "the service has no --alertmanager-url"};
  auto client = alertmanager_.client();
  if (!client) return {.problem = "Alertmanager cannot be asked: " + client.error().message};
  WebReply reply = client->get(targetOf(query), kMostAlertBytes);
  if (!reply.problem.empty()) return {.problem = "Alertmanager cannot be asked: " + reply.problem};
  if (reply.truncated) return {.problem = "too many alerts match to read them"};
  auto first = kube::decodeText(std::move(reply.body), firstAlertOf);
  if (!first) return {.problem = "what --alertmanager-url answers is no list of alerts"};
  return {.firing = std::move(*first)};
}

// The status is read after the alerts, so that a restart between the two cannot go unseen.
void AlertPoller::answerQuiet(std::vector<drain::AlertQuery>& quiet) {
  if (quiet.empty()) return;
  const model::AlertAnswer answer{.problem = doubtOfSilence()};
  for (drain::AlertQuery& query : std::exchange(quiet, {})) core_.answered(std::move(query), answer);
}

std::string AlertPoller::doubtOfSilence() {
  if (warmUp_ == model::Duration::zero()) return {};
  auto client = alertmanager_.client();
  WebReply reply =
      client ? client->get("/api/v2/status", kMostStatusBytes) : WebReply{.problem = client.error().message};
  if (!reply.problem.empty()) return "Alertmanager cannot be asked when it started: " + reply.problem;
  // Despite its name, `uptime` is the time of the start.
  const auto started =
      kube::decodeText(std::move(reply.body), [](const kube::Json& status) { return status["uptime"].time(); });
  const std::optional<model::WallTime> start = started ? *started : std::nullopt;
  if (!start) return "Alertmanager's status does not say when it started (--alertmanager-warm-up)";
  const model::WallTime warm = *start + warmUp_;
  if (warm <= std::chrono::time_point_cast<model::Duration>(std::chrono::system_clock::now())) return {};
  return fmt::format("Alertmanager has only just started, and may lack alerts until {} (--alertmanager-warm-up)",
                     model::formatTimestamp(warm));
}

}  // namespace draino::service
