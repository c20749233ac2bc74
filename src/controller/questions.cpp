#include "questions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "draino/model/names.hpp"
#include "draino/status/confirmation.hpp"
#include "draino/status/question.hpp"

namespace draino::controller {
namespace {

constexpr model::Duration kQuestionSlice = std::chrono::milliseconds(5);
constexpr int kRestPerQuestionWork = 4;
// Past any of these three, an answer is sent as far as it has got. The asker waits for 10 s.
constexpr model::Duration kMostWorkPerQuestion = std::chrono::seconds(1);
constexpr model::Duration kLongestAnswering = std::chrono::seconds(6);
constexpr std::size_t kMostOpenInquiries = 16;
// These bound the writes: of all namespaces together, and of one.
constexpr model::Duration kGapBetweenInquiries = std::chrono::milliseconds(40);
constexpr model::Duration kGapBetweenOwnInquiries = std::chrono::milliseconds(100);
constexpr model::Duration kChargePerAnswer = std::chrono::milliseconds(5);
constexpr std::chrono::duration<double> kCostHalfLife = std::chrono::minutes(1);
constexpr model::Duration kAnswerRetry = std::chrono::seconds(1);
constexpr int kMostAnswerWrites = 3;
constexpr int kMostPatchRounds = 10;
// Each patch of a node wakes every watcher in the cluster.
constexpr model::Duration kGapPerNodePatch = std::chrono::milliseconds(40);

/// Null if it has none, or that is answered.
const std::string* openQuestionOf(const model::ConfigMap& configMap) {
  const std::string* text = configMap.annotations.find(model::names::kQuestion);
  const std::string* answer = configMap.annotations.find(model::names::kAnswer);
  const std::string id = text == nullptr ? "" : status::idOfQuestion(*text);
  return id.empty() || (answer != nullptr && status::isAnswerTo(*answer, id)) ? nullptr : text;
}

}  // namespace

double Questions::Account::costAt(model::Instant now) const {
  return cost * std::exp2((chargedAt - now) / kCostHalfLife);
}

void Questions::take(const model::ConfigMap& configMap) {
  const std::string* text = openQuestionOf(configMap);
  if (text == nullptr) return remove(configMap.ns);
  Asked& asked = asked_[configMap.ns];
  if (asked.text == *text) return;
  if (const std::string id = status::idOfQuestion(*text); asked.id != id) {
    asked = {.id = id, .uid = configMap.uid};
  } else if (asked.text.empty()) {
    return;
  }
  asked.text = *text;
  asked.confirmation = status::confirmationOf(*text);
  asked.answerer.reset();
}

void Questions::setAnswerable(const std::string& ns, bool answerable, bool textRejected) {
  const auto found = asked_.find(ns);
  if (found == asked_.end()) return;
  found->second.answerable = answerable;
  found->second.textRejected = textRejected;
  if (!answerable) found->second.answerer.reset();
}

std::optional<model::Instant> Questions::dueAt(const Entry& entry) const {
  const auto& [ns, asked] = entry;
  if (asked.text.empty() || !asked.answerable) return std::nullopt;
  if (asked.answerer) return restUntil_;
  const auto account = accounts_.find(ns);
  const model::Instant earliest =
      std::max({restUntil_, nextStart_, asked.awaitsConfirmation() ? asked.challengeEndsAt : restUntil_});
  if (account == accounts_.end()) return earliest;
  if (account->second.writing) return std::nullopt;
  return std::max(earliest, account->second.nextStart);
}

std::optional<model::Instant> Questions::nextDue() const {
  std::optional<model::Instant> next;
  for (const Entry& entry : asked_) {
    if (const auto due = dueAt(entry); due && (!next || *due < *next)) next = due;
  }
  return next;
}

double Questions::costOf(const std::string& ns) const {
  const auto found = accounts_.find(ns);
  return found == accounts_.end() ? 0 : found->second.costAt(context_.now());
}

void Questions::charge(const std::string& ns, model::Duration work) {
  const model::Instant now = context_.now();
  Account& account = accounts_[ns];
  account.cost = account.costAt(now) + static_cast<double>(work.count());
  account.chargedAt = now;
}

void Questions::answerDue() {
  const model::Instant started = context_.now();
  if (started < restUntil_) return;
  Entry* next = nullptr;
  double least = 0;
  for (Entry& entry : asked_) {
    const auto due = dueAt(entry);
    if (!due || *due > started) continue;
    const bool overdue = entry.second.answerer && started >= entry.second.startedAt + kLongestAnswering;
    const double cost = overdue ? -1 : costOf(entry.first);
    if (next != nullptr && cost >= least) continue;
    next = &entry;
    least = cost;
  }
  if (next == nullptr) return;
  work(next->first, next->second);
  const model::Duration took = std::max(context_.now() - started, model::Duration(1));
  next->second.work += took;
  charge(next->first, took);
  restUntil_ = context_.now() + kRestPerQuestionWork * took;
}

void Questions::makeRoom() {
  std::erase_if(accounts_, [now = context_.now()](const auto& entry) {
    return !entry.second.writing && entry.second.costAt(now) < 1;
  });
  std::vector<Entry*> open;
  for (Entry& entry : asked_) {
    if (entry.second.answerer) open.push_back(&entry);
  }
  if (open.size() < kMostOpenInquiries) return;
  auto& [ns, asked] = *std::ranges::max(open, {}, [&](const Entry* entry) { return costOf(entry->first); });
  carryOut(ns, asked, asked.answerer->finish());
}

void Questions::work(const std::string& ns, Asked& asked) {
  const model::Instant started = context_.now();
  if (!asked.answerer) {
    nextStart_ = started + kGapBetweenInquiries;
    if (asked.awaitsConfirmation()) {
      return send(ns, asked, {asked.id, "the question was not confirmed in time, so the service has dropped it"});
    }
    auto question = status::decodeQuestion(asked.text);
    if (!question) {
      return send(ns, asked, {asked.id, "the service cannot read the question: " + question.error().message});
    }
    question->textRejected = asked.textRejected;
    makeRoom();
    asked.answerer = std::make_unique<plan::Answerer>(context_.engine, context_.settings, ns, std::move(*question));
    asked.startedAt = started;
  }
  bool more = asked.work < kMostWorkPerQuestion && started < asked.startedAt + kLongestAnswering;
  while (more && context_.now() < started + kQuestionSlice) more = asked.answerer->advance();
  if (!more) carryOut(ns, asked, asked.answerer->finish());
}

void Questions::carryOut(const std::string& ns, Asked& asked, plan::Answer answer) {
  if (answer.patches.empty()) return send(ns, asked, answer);
  asked.answerer.reset();
  if (!asked.mayChangeNodesAt(context_.now())) return challenge(ns, asked);
  charge(ns, kChargePerAnswer);
  Account& account = accounts_.at(ns);
  account.writing = true;
  // The watch may not have told yet that the question was taken back.
  account.rereading =
      kube::list<model::ConfigMap>(context_.client, {.ns = ns, .name = context_.settings.configName},
                                   [this, ns, text = asked.text, answer = std::move(answer)](const auto& stored) {
                                     patchIfStillAsked(ns, text, answer, stored);
                                   });
}

// An asker that was killed or cut off cannot take its question back, but neither can it repeat a new challenge.
void Questions::challenge(const std::string& ns, Asked& asked) {
  std::random_device random;
  asked.challenge = fmt::format("{:08x}{:08x}", random(), random());
  asked.challengeEndsAt = context_.now() + status::kChallengeLife;
  charge(ns, kChargePerAnswer);
  accounts_.at(ns).writing = true;
  const auto startsNow = [this, ns, text = asked.text] {
    Asked* current = findAsked(ns, text);
    if (current != nullptr) current->challengeEndsAt = context_.now() + status::kChallengeLife;
    return current != nullptr;
  };
  const auto done = [this, ns, id = asked.id, text = asked.text](const model::Outcome& outcome) {
    if (outcome.kind != model::Outcome::Kind::Done) {
      if (Asked* current = findAsked(ns, text)) current->challenge.clear();
      return sent(ns, id, outcome);
    }
    Account& account = accounts_.at(ns);
    account.writing = false;
    account.nextStart = std::max(account.nextStart, context_.now() + kGapBetweenOwnInquiries);
    context_.tell();
  };
  context_.writer.annotateConfigMap(
      ns, context_.settings.configName, asked.uid,
      {{std::string(model::names::kAnswer), status::encodeChallenge(asked.id, asked.challenge)}}, lifetime_.guard(done),
      startsNow);
}

Questions::Asked* Questions::findAsked(const std::string& ns, const std::string& text) {
  const auto found = asked_.find(ns);
  return found != asked_.end() && found->second.text == text ? &found->second : nullptr;
}

void Questions::patchIfStillAsked(const std::string& ns, const std::string& text, plan::Answer answer,
                                  const kube::Listed<std::vector<model::ConfigMap>>& stored) {
  using Kind = model::Outcome::Kind;
  if (!stored.error.empty()) return patched(ns, std::move(answer), {.kind = Kind::Refused, .message = stored.error});
  const bool stands = std::ranges::any_of(stored.items, [&](const model::ConfigMap& configMap) {
    const std::string* open = openQuestionOf(configMap);
    return configMap.ns == ns && open != nullptr && *open == text;
  });
  if (stands) return patchNodes(ns, text, std::move(answer));
  // The watch will bring whatever has taken its place.
  if (findAsked(ns, text) != nullptr) remove(ns);
  patched(ns, std::move(answer), {.kind = Kind::Withdrawn, .message = "the question has changed"});
}

void Questions::patchNodes(const std::string& ns, const std::string& text, plan::Answer answer) {
  struct Round {
    plan::Answer answer;
    std::size_t left = 0;
    model::Outcome worst;
  };
  const std::vector<model::NodePatch> patches = std::exchange(answer.patches, {});
  charge(ns, kChargePerAnswer * static_cast<int>(patches.size()));
  accounts_.at(ns).nextStart = context_.now() + kGapPerNodePatch * static_cast<int>(patches.size());
  const auto round = std::make_shared<Round>(Round{std::move(answer), patches.size()});
  const auto done = [this, ns, round](const model::Outcome& outcome) {
    const bool failed = outcome.kind != model::Outcome::Kind::Done && outcome.kind != model::Outcome::Kind::Gone;
    if (failed && !round->worst.lasting) round->worst = outcome;
    if (--round->left == 0) patched(ns, std::move(round->answer), round->worst);
  };
  for (const model::NodePatch& patch : patches) {
    context_.writer.patchNode(patch, lifetime_.guard(done), [this, ns, text, node = patch.node] {
      const Asked* asked = findAsked(ns, text);
      return asked != nullptr && asked->mayChangeNodesAt(context_.now()) && context_.mayAct() &&
             context_.engine.isGranted(ns, node);
    });
  }
}

// If a node has changed meanwhile, the question is worked out anew. That repeats nothing which has been done.
void Questions::patched(const std::string& ns, plan::Answer answer, const model::Outcome& worst) {
  Account& account = accounts_.at(ns);
  account.writing = false;
  context_.tell();
  const auto found = asked_.find(ns);
  if (found == asked_.end() || found->second.id != answer.id) return;
  if (worst.kind != model::Outcome::Kind::Done) {
    account.nextStart = std::max(account.nextStart, context_.now() + kGapBetweenOwnInquiries);
    if (!worst.lasting && ++found->second.failedPatches < kMostPatchRounds) return;
    answer.refusal = "the service could not write to every node: " + worst.message;
  }
  send(ns, found->second, answer);
}

void Questions::send(const std::string& ns, Asked& asked, const plan::Answer& answer) {
  asked.answerer.reset();
  charge(ns, kChargePerAnswer);
  accounts_.at(ns).writing = true;
  // While the write waits its turn, the asker may give up, or a node may leave the tenant's grant.
  const auto stillWanted = [this, ns, id = asked.id, named = answer.grantedNodes] {
    const auto found = asked_.find(ns);
    return found != asked_.end() && found->second.id == id &&
           std::ranges::all_of(named, [&](const std::string& node) { return context_.engine.isGranted(ns, node); });
  };
  const auto done = [this, ns, id = asked.id](const model::Outcome& outcome) { sent(ns, id, outcome); };
  context_.writer.annotateConfigMap(ns, context_.settings.configName, asked.uid,
                                    {{std::string(model::names::kAnswer), status::encode(answer)}},
                                    lifetime_.guard(done), stillWanted);
}

void Questions::sent(const std::string& ns, const std::string& id, const model::Outcome& outcome) {
  using Kind = model::Outcome::Kind;
  const bool failed = outcome.kind == Kind::Refused || outcome.kind == Kind::Unknown;
  if (failed)
    context_.faults.report("answer", "cannot write draino/answer", {{"tenant", ns}, {"error", outcome.message}});
  Account& account = accounts_.at(ns);
  account.writing = false;
  account.nextStart = std::max(account.nextStart, context_.now() + (failed ? kAnswerRetry : kGapBetweenOwnInquiries));
  if (const auto found = asked_.find(ns); found != asked_.end() && found->second.id == id) {
    Asked& asked = found->second;
    asked.work = {};
    if (outcome.kind == Kind::Done || ++asked.failedWrites == kMostAnswerWrites) asked.text = std::string();
  }
  context_.tell();
}

}  // namespace draino::controller
