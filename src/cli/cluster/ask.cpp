#include "cluster/ask.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ostream>
#include <random>

#include "cluster/deferred_stop.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "draino/status/confirmation.hpp"
#include "draino/status/question.hpp"
#include "files/tried_files.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kAnswerPatience = std::chrono::seconds(10);
static_assert(kAnswerPatience > status::kChallengeLife, "a confirmation must lapse before its asker gives up");
// Behind others who ask through the same ConfigMap, and are being answered.
constexpr auto kQueuePatience = std::chrono::minutes(1);
constexpr auto kTimeToCollect = std::chrono::seconds(1);
constexpr auto kAnswerPoll = std::chrono::milliseconds(100);
constexpr int kMostTidyingTries = 3;

std::string_view annotationOf(const model::ConfigMap& configMap, std::string_view key) {
  const std::string* found = configMap.annotations.find(key);
  return found == nullptr ? std::string_view() : *found;
}

/// A ConfigMap holds one question at a time. Every write is conditional, so askers take turns.
class Asker {
 public:
  Asker(Source& source, std::string name, const plan::Question& question)
      : source_(source),
        name_(std::move(name)),
        id_(question.id),
        question_(status::encode(question)),
        changesNodes_(question.command == plan::Question::Command::Drain ||
                      question.command == plan::Question::Command::Release) {}

  std::string text() const { return changesNodes_ ? status::withConfirmation(question_, confirmed_) : question_; }

  /// However it ends, the question is taken back.
  model::Result<plan::Answer> ask(std::ostream& warnings) {
    const DeferredStop stop;
    const model::Result<std::string> answer = awaitAnswer();
    if (mayStand_) tidyUp();
    if (!answer) {
      const char* doubt = confirmed_.empty() ? "" : "; the service had begun on it, so check drainoctl status";
      const model::Error error{answer.error().message + doubt};
      if (DeferredStop::isWanted() && changesNodes_) warnings << "drainoctl: " << error.message << std::endl;
      return error;
    }
    auto decoded = status::decodeAnswer(*answer);
    if (!decoded) return model::Error{"the service's answer cannot be read: " + decoded.error().message};
    return decoded;
  }

 private:
  model::Result<std::string> awaitAnswer() {
    const Clock::time_point last = Clock::now() + kQueuePatience;
    while (Clock::now() < std::min(progressAt_ + kAnswerPatience, last)) {
      const auto found = source_.getConfigMap(name_);
      if (DeferredStop::isWanted()) return model::Error{"stopped before the service answered"};
      if (!found && asked_) return model::Error{"the service's answer cannot be fetched: " + found.error().message};
      if (!found) {
        return model::Error{"you may not list the cluster's nodes and pods, and the service cannot be asked: " +
                            found.error().message + "; name your namespace with -n"};
      }
      if (!*found) return noConfigMap(source_.currentNamespace(), name_);
      const std::string_view answer = annotationOf(**found, model::names::kAnswer);
      if (status::isAnswerTo(answer, id_)) return std::string(answer);
      if (const auto fault = isFree(**found) ? put(**found) : confirm(**found)) return *fault;
      source_.idle(kAnswerPoll);
    }
    return model::Error{fmt::format("{}: no draino/answer came on {}/{} in {} s", kNotAnswering,
                                    source_.currentNamespace(), name_, kAnswerPatience.count())};
  }

  bool holdsOwnQuestion(const model::ConfigMap& configMap) const {
    return status::idOfQuestion(annotationOf(configMap, model::names::kQuestion)) == id_;
  }

  /// Repeats the service's challenge, if it has set one.
  std::optional<model::Error> confirm(const model::ConfigMap& configMap) {
    if (!changesNodes_ || !holdsOwnQuestion(configMap)) return std::nullopt;
    const std::string challenge = status::challengeTo(annotationOf(configMap, model::names::kAnswer), id_);
    if (challenge.empty()) return std::nullopt;
    if (std::exchange(confirmed_, challenge) != challenge) progressAt_ = Clock::now();
    return put(configMap);
  }

  /// Another's question keeps its place until it is answered, and its asker has had time to collect that.
  bool isFree(const model::ConfigMap& configMap) {
    const std::string id = status::idOfQuestion(annotationOf(configMap, model::names::kQuestion));
    if (id.empty()) return true;
    if (id == id_ || !status::isAnswerTo(annotationOf(configMap, model::names::kAnswer), id)) return false;
    if (std::exchange(lastAnswered_, id) != id) progressAt_ = Clock::now();
    return Clock::now() >= progressAt_ + kTimeToCollect;
  }

  std::optional<model::Error> put(const model::ConfigMap& configMap) {
    const kube::Reply reply = source_.setQuestion(configMap, text());
    mayStand_ |= reply.status != 403;
    if (reply.ok() && !std::exchange(asked_, true)) progressAt_ = Clock::now();
    if (reply.ok() || reply.status == 409) return std::nullopt;
    const char* advice = "; you may not read the whole cluster, and to ask the service takes the right to patch it";
    return model::Error{reply.message + (reply.status == 403 ? advice : "")};
  }

  /// If this fails, the next asker clears what is left.
  void tidyUp() {
    for (int tries = 0; tries < kMostTidyingTries; ++tries) {
      const auto found = source_.getConfigMap(name_);
      if (!found || !*found || !holdsOwnQuestion(**found)) return;
      if (source_.setQuestion(**found, {}).status != 409) return;
    }
  }

  Source& source_;
  std::string name_;
  std::string id_;
  std::string question_;
  bool changesNodes_;
  /// The last challenge that was repeated.
  std::string confirmed_;
  bool asked_ = false;
  /// A write whose reply was lost may still have been stored.
  bool mayStand_ = false;
  std::string lastAnswered_;
  Clock::time_point progressAt_ = Clock::now();
};

std::optional<model::Error> addTriedConfig(const Invocation& call, const std::string& ns, plan::Question& question,
                                           std::vector<Finding>& findings) {
  const auto tried = readTriedFiles(call, ns, call.settings, findings);
  if (!tried) return tried.error();
  // Warnings depend on the service's flags, so they are left to the service.
  std::erase_if(findings, std::not_fn(&Finding::isError));
  for (const model::ConfigMap& configMap : *tried) {
    if (configMap.ns != ns) {
      return model::Error{
          fmt::format("-f has a ConfigMap of namespace {}, but with only a tenant's rights it must be of {}; see -n",
                      model::quote(configMap.ns), model::quote(ns))};
    }
    question.config = policy::findConfigText(configMap.data).data;
  }
  return std::nullopt;
}

}  // namespace

std::string newQuestionId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

model::Error noConfigMap(const std::string& ns, const std::string& name) {
  return {
      fmt::format("namespace {0} has no ConfigMap {1}, and you may not read the whole cluster; name your namespace "
                  "with -n, or make one with: kubectl -n {0} create configmap {1} "
                  "--from-literal=config.yaml='workloads: []'",
                  shown(ns), shown(name))};
}

std::string assumeTextOf(const Invocation& call) {
  return fmt::format("{}", fmt::join(call.line.all("assume"), ","));
}

bool mayAskService(const Invocation& call, const Source& source) {
  return source.wasForbidden() && !call.line.isOn("all-namespaces") && !call.settings.configName.empty();
}

model::Result<plan::Answer> askService(const Invocation& call, Source& source, const plan::Question& question) {
  if (question.nodes.size() > status::kMostAskedNodes) {
    return model::Error{fmt::format("with only a tenant's rights, name at most {} nodes", status::kMostAskedNodes)};
  }
  Asker asker(source, call.settings.configName, question);
  if (asker.text().size() > status::kMostQuestionBytes) {
    return model::Error{
        fmt::format("with only a tenant's rights, -f takes at most {} KiB", status::kMostQuestionBytes / 1024)};
  }
  auto answer = asker.ask(call.console.err);
  if (answer && !answer->refusal.empty()) return model::Error{shown(answer->refusal)};
  return answer;
}

model::Result<plan::Answer> askService(const Invocation& call, Source& source, plan::Question::Command command,
                                       std::vector<Finding>& findings) {
  plan::Question question{.id = newQuestionId(), .command = command};
  for (const std::string& node : call.line.all("node")) question.nodes.insert(node);
  question.assume = assumeTextOf(call);
  if (auto fault = addTriedConfig(call, source.currentNamespace(), question, findings)) return *fault;
  if (!findings.empty()) return plan::Answer{};
  auto answer = askService(call, source, question);
  if (!answer) return answer;
  for (const std::string& error : answer->errors) findings.push_back({.file = "-f", .message = shown(error)});
  if (!call.serviceArgs.empty())
    answer->notes.emplace_back("the service goes by its own flags, not by those given here");
  answer->notes.push_back(
      fmt::format("the running service answered for {} and its own pods, as you may not read the whole cluster",
                  source.currentNamespace()));
  return answer;
}

}  // namespace draino::cli
