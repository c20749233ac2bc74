#include "webhook.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/drain/report.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/text.hpp"

namespace draino::service {
namespace {

constexpr std::size_t kMostWaitingMessages = 2000;
constexpr std::size_t kMostMessageReasonBytes = 2000;
constexpr auto kMessageLife = std::chrono::hours(1);
constexpr model::Duration kFirstRetry = std::chrono::milliseconds(500);
constexpr model::Duration kLongestRetry = std::chrono::seconds(30);
constexpr model::Duration kLongestRetryAfter = std::chrono::minutes(5);

/// A chat shows this as it is, with no mention, link or markup.
std::string asChatCode(std::string_view text) {
  std::string code = "`";
  for (const char c : text) {
    switch (c) {
      case '`': code += '\''; break;
      case '&': code += "&amp;"; break;
      case '<': code += "&lt;"; break;
      case '>': code += "&gt;"; break;
      default: code += c;
    }
  }
  return code + '`';
}

/// The fault is with this message, and others may well be taken.
bool refusesTheMessage(int status) {
  return status == 400 || status == 413 || status == 422;
}

}  // namespace

std::string webhookMessage(const drain::StateChange& change, model::WallTime time) {
  const std::string reason = model::printable(change.reason, kMostMessageReasonBytes);
  const std::string policy = model::printable(change.policy);
  const std::string step = model::printable(change.step, 64);
  const std::string verb = change.state == "halted"   ? "has halted planned work"
                           : change.state == "failed" ? "has failed its turn"
                                                      : "is " + change.state;
  const std::string text =
      fmt::format("Node {} {}{} under the policy {}: {}", asChatCode(change.node), verb,
                  step.empty() ? "" : " (" + asChatCode(step) + ')', asChatCode(policy), asChatCode(reason));
  kube::JsonWriter json;
  json.beginObject().field("text", text).field("id", change.id).field("time", model::formatTimestamp(time));
  json.field("node", change.node).field("policy", policy).field("state", change.state);
  return json.field("step", step).field("reason", reason).endObject().take();
}

model::Result<std::string> Webhook::readAddress(const std::string& file) {
  std::optional<std::string> text = kubeconfig::rereadText(file);
  if (!text) return model::Error{model::printable(file) + " is missing, empty or unreadable"};
  return std::move(*text);
}

Webhook::Webhook(std::string addressFile, JsonLog& log)
    : addressFile_(std::move(addressFile)),
      log_(log),
      queue_({.slots = 1, .sharedSlots = 1, .waiting = kMostWaitingMessages}),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

Webhook::~Webhook() = default;

void Webhook::send(const drain::StateChange& change, model::WallTime time) {
  const std::string tenant(drain::tenantOf(change.policy));
  Message message{tenant, webhookMessage(change, time), std::chrono::steady_clock::now() + kMessageLife};
  const std::lock_guard lock(mutex_);
  ++(queue_.push(tenant, std::move(message)) ? counts_.dropped : counts_.waiting);
  changed_.notify_one();
}

WebhookCounts Webhook::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

void Webhook::work(const std::stop_token& stop) {
  model::Duration backoff = kFirstRetry;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return queue_.ready(); })) {
    Message message = queue_.take();
    const std::string tenant = message.tenant;
    std::optional<WebReply> reply;
    if (std::chrono::steady_clock::now() < message.expiresAt) {
      lock.unlock();
      reply = attempt(message.json);
      report(reply->problem);
      lock.lock();
    }
    queue_.release(tenant);
    const bool failed = reply && !reply->problem.empty();
    if (failed) ++counts_.failed;
    if (failed && !refusesTheMessage(reply->status)) {
      queue_.putBack(tenant, std::move(message));
      changed_.wait_for(lock, stop, std::clamp(reply->retryAfter, backoff, kLongestRetryAfter), [] { return false; });
      if (stop.stop_requested()) return;
      backoff = std::min(2 * backoff, kLongestRetry);
      continue;
    }
    --counts_.waiting;
    ++(reply && !failed ? counts_.delivered : counts_.dropped);
    backoff = kFirstRetry;
  }
}

WebReply Webhook::attempt(const std::string& json) {
  auto address = readAddress(addressFile_);
  if (!address) return {.problem = address.error().message};
  if (!client_ || *address != address_) {
    auto client = WebClient::to(*address);
    if (!client) return {.problem = client.error().message};
    client_ = std::move(*client);
    address_ = std::move(*address);
  }
  return client_->post(json);
}

void Webhook::report(const std::string& problem) {
  if (std::exchange(lastProblem_, problem) == problem) return;
  log_.write(problem.empty() ? controller::Level::Info : controller::Level::Error,
             problem.empty() ? "the webhook takes messages again" : "the webhook fails: " + problem);
}

}  // namespace draino::service
