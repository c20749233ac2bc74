#include "handover_copy.hpp"

#include "draino/kube/annotations.hpp"
#include "draino/kube/lease.hpp"
#include "draino/model/names.hpp"

namespace draino::controller {
namespace {

constexpr const char* kCopyFault = "the handover's copy";
constexpr model::Duration kCopyRetry = std::chrono::seconds(2);

}  // namespace

void HandoverCopy::read(std::function<void(model::Handover)> done) {
  const auto answered = [this, done = std::move(done)](const kube::Reply& reply) {
    const kube::FoundLease found = kube::foundLeaseFrom(reply);
    if (!found) context_.faults.report(kCopyFault, found.error().message);
    if (!found && reply.status != 403) return retry_.after(kCopyRetry, [this, done] { read(done); });
    const std::string* text = found && *found ? (*found)->annotations.find(model::names::kHandover) : nullptr;
    if (text == nullptr) return done({});
    auto handover = kube::decodeHandover(*text);
    if (!handover)
      context_.faults.report(kCopyFault, "the Lease " + name() + " cannot be read: " + handover.error().message);
    done(handover ? std::move(*handover) : model::Handover());
  };
  context_.client.send(kube::getLeaseRequest(context_.settings.ownNamespace, name()), term_.guard(answered));
}

void HandoverCopy::store(const model::Handover& handover) {
  // An installation that does no planned work needs no second Lease.
  if (!wanted_ && handover.rolls.empty() && handover.turns.empty()) return;
  wanted_ = {.rolls = handover.rolls, .turns = handover.turns, .controlPlaneNodes = handover.controlPlaneNodes};
  if (!sending_ && !retry_.armed() && wanted_ != stored_) send(true);
}

void HandoverCopy::send(bool exists) {
  using Kind = model::Outcome::Kind;
  sending_ = true;
  const model::Labels annotations({{std::string(model::names::kHandover), kube::encodeHandover(*wanted_)}});
  const auto request = exists ? kube::annotateLeaseRequest : kube::createLeaseRequest;
  const auto done = [this, exists, sent = wanted_](const model::Outcome& outcome) {
    sending_ = false;
    if (outcome.kind == Kind::Gone && exists) return send(false);
    if (outcome.kind == Kind::Done) {
      stored_ = sent;
      return wanted_ == stored_ ? void() : send(true);
    }
    stored_.reset();
    if (outcome.kind != Kind::Withdrawn && outcome.kind != Kind::Conflict)
      context_.faults.report(kCopyFault, "rolls would not outlast the loss of the Lease: " + outcome.message);
    retry_.after(outcome.lasting ? std::chrono::minutes(10) : kCopyRetry, [this] { send(true); });
  };
  context_.writer.send(request(context_.settings.ownNamespace, name(), annotations), term_.guard(done));
}

void HandoverCopy::stop() {
  term_.revoke();
  retry_.cancel();
  wanted_ = stored_ = std::nullopt;
  sending_ = false;
}

}  // namespace draino::controller
