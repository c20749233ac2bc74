#include "draino/kube/elector.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <limits>

#include "client/jitter.hpp"
#include "client/protocol.hpp"
#include "client/version.hpp"
#include "draino/kube/lifetime.hpp"
#include "draino/model/text.hpp"
#include "election/lease_requests.hpp"

namespace draino::kube {

/// Makes one attempt at a time: a read, unless it holds the latest version, and then a conditional write. Whatever the
/// owner is told is posted, so that no callback runs in the middle of a step.
class Elector::Impl {
 public:
  Impl(Executor& executor, Transport& transport, ElectorOptions options, ElectorCallbacks callbacks)
      : executor_(executor),
        options_(std::move(options)),
        callbacks_(std::move(callbacks)),
        client_(executor, transport, {.qps = 0, .observer = options_.observer}),
        jitter_(options_.seed, options_.identity),
        next_(executor),
        deadline_(executor) {
    attempt();
  }

  bool mayWrite() const { return !released_ && now() < leadUntil_.load(); }

  void publish(model::Labels annotations, std::function<void(bool)> done) {
    executor_.post(lifetime_.guard([this, entry = Publication{std::move(annotations), std::move(done)}] {
      publications_.push_back(entry);
      if (!leading_) return settlePublications(publications_.size(), false);
      if (next_.armed() && current_) attempt();
    }));
  }

  void release(std::function<void()> done) {
    released_ = true;
    executor_.post(lifetime_.guard([this, done = std::move(done)] {
      onReleased_ = done;
      releasing_ = true;
      conflicts_ = 0;
      if (!mayHold_) return finishRelease();
      deadline_.after(options_.releaseTimeout, [this] { finishRelease(); });
      attempt();
    }));
  }

 private:
  struct Publication {
    model::Labels annotations;
    std::function<void(bool)> done;
  };

  model::Instant now() const { return executor_.now().steady; }

  void attempt() {
    next_.cancel();
    attempt_.revoke();
    if (leading_ && !releasing_ && now() >= leadUntil_.load()) return stepDown();
    attemptedAt_ = now();
    if (!releasing_ && options_.fit && !options_.fit()) return retryAt(nextAttempt());
    if (std::exchange(current_, false)) return store();
    send(getLeaseRequest(options_.ns, options_.name), [this](const Reply& reply) { onRead(reply); });
  }

  void onRead(const Reply& reply) {
    auto found = foundLeaseFrom(reply);
    if (!found) return onFailure(reply, found.error().message);
    const bool wentBack = *found && isOlderVersion((*found)->resourceVersion, lease_.resourceVersion);
    if (wentBack) noteStepBack(**found);
    observe(std::move(*found));
    if (wentBack && leading_ && !releasing_) return stepDown();
    const bool mayTake = now() >= othersMayLeadUntil_;
    if (lease_.holder == options_.identity && (mayTake || releasing_)) return store();
    mayHold_ = false;
    if (releasing_) return finishRelease();
    if (leading_) return stepDown();
    const model::Instant expiry = std::max(changedAt_ + term(), othersMayLeadUntil_);
    if ((lease_.holder.empty() && mayTake) || now() >= expiry) return store();
    conflicts_ = 0;
    tell(callbacks_.standingBy, model::printable(lease_.holder));
    retryAt(std::min(expiry, nextAttempt()));
  }

  model::Duration term() const { return lease_.duration.count() > 0 ? lease_.duration : options_.leaseDuration; }

  /// Whatever the restored Lease says, the holder that was last seen may not know yet.
  void noteStepBack(const Lease& found) {
    tell(callbacks_.failed, "the Lease: " + describeStepBack(lease_.resourceVersion, found.resourceVersion));
    if (!lease_.holder.empty() && lease_.holder != options_.identity) othersMayLeadUntil_ = now() + term();
  }

  /// A Lease that was deleted keeps its holder, who may not know yet, and its annotations.
  void observe(std::optional<Lease> found) {
    // After a restore, one version can name another renewal.
    const bool same = found ? found->resourceVersion == lease_.resourceVersion && found->renewTime == lease_.renewTime
                            : lease_.resourceVersion.empty();
    if (!same) changedAt_ = now();
    if (found) {
      lease_ = std::move(*found);
    } else {
      lease_.resourceVersion.clear();
    }
  }

  void store() {
    mayHold_ = true;
    send(storeLeaseRequest(options_.ns, options_.name, wantedLease()),
         [this, sentAt = now(), count = publications_.size()](const Reply& reply) { onStored(reply, sentAt, count); });
  }

  Lease wantedLease() const {
    Lease lease = lease_;
    lease.renewTime = executor_.now().wall;
    if (lease.holder != options_.identity) {
      lease.acquireTime = lease.renewTime;
      const bool countable = lease.transitions < std::numeric_limits<std::int32_t>::max();
      if (!lease.resourceVersion.empty() && countable) ++lease.transitions;
    }
    lease.holder = releasing_ ? "" : options_.identity;
    lease.duration = options_.leaseDuration;
    for (const Publication& publication : publications_) {
      for (const auto& [key, value] : publication.annotations) lease.annotations.set(key, value);
    }
    return lease;
  }

  void onStored(const Reply& reply, model::Instant sentAt, std::size_t published) {
    // Someone wrote first, or this very write arrived twice. A read tells which.
    if (reply.status == 409 && ++conflicts_ == 1) return attempt();
    auto stored = leaseFrom(reply);
    if (!stored) return onFailure(reply, stored.error().message);
    conflicts_ = 0;
    observe(std::move(*stored));
    settlePublications(published, true);
    if (releasing_) return finishRelease();
    if (leading_ && now() >= leadUntil_.load()) return stepDown();
    if (now() >= sentAt + options_.renewDeadline) return attempt();
    lead(sentAt + options_.renewDeadline);
    retryAt(publications_.empty() ? sentAt + options_.retryPeriod : now());
  }

  void lead(model::Instant until) {
    current_ = true;
    leadUntil_ = until;
    deadline_.at(until, [this] { stepDown(); });
    if (!std::exchange(leading_, true)) tell(callbacks_.started, lease_.annotations);
  }

  void stepDown() {
    leadUntil_ = model::Instant::min();
    leading_ = current_ = false;
    deadline_.cancel();
    attempt_.revoke();
    settlePublications(publications_.size(), false);
    tell(callbacks_.stopped);
    retryAt(now());
  }

  void onFailure(const Reply& reply, const std::string& message) {
    if (releasing_) return finishRelease();
    conflicts_ = 0;
    tell(callbacks_.failed, message);
    if (!leading_) tell(callbacks_.standingBy, std::string());
    retryAt(reply.status == 429 ? now() + throttlePause(reply.retryAfter) : nextAttempt());
  }

  void finishRelease() {
    next_.cancel();
    deadline_.cancel();
    attempt_.revoke();
    leading_ = current_ = false;
    settlePublications(publications_.size(), false);
    post(std::exchange(onReleased_, nullptr));
  }

  void settlePublications(std::size_t count, bool stored) {
    for (; count > 0; --count, publications_.pop_front()) post(publications_.front().done, stored);
  }

  model::Instant nextAttempt() {
    return attemptedAt_ + jitter_.between(options_.retryPeriod * 4 / 5, options_.retryPeriod);
  }

  void retryAt(model::Instant due) {
    next_.at(due, [this] { attempt(); });
  }

  template <class Handler>
  void send(Request request, Handler handler) {
    request.priority = Priority::Urgent;
    // Short enough that a silent connection leaves time to try another.
    request.timeout = options_.renewDeadline / 3;
    request.stillWanted = [alive = attempt_.witness()] { return !alive.expired(); };
    client_.send(std::move(request), attempt_.guard(std::move(handler)));
  }

  template <class Callback, class... Arguments>
  void post(Callback callback, Arguments... arguments) {
    if (callback) executor_.post(lifetime_.guard([=] { callback(arguments...); }));
  }

  template <class Callback, class... Arguments>
  void tell(Callback callback, Arguments... arguments) {
    executor_.post(lifetime_.guard([=, this] {
      if (!released_) callback(arguments...);
    }));
  }

  Executor& executor_;
  const ElectorOptions options_;
  const ElectorCallbacks callbacks_;
  Client client_;
  Jitter jitter_;

  std::atomic<model::Instant> leadUntil_{model::Instant::min()};
  std::atomic<bool> released_ = false;

  /// As last seen, and when it was first seen so.
  Lease lease_;
  model::Instant changedAt_;
  model::Instant othersMayLeadUntil_ = model::Instant::min();
  /// `lease_` is the reply to our last write, so that the next needs no read.
  bool current_ = false;
  /// A write of ours may have made us the holder.
  bool mayHold_ = false;
  bool leading_ = false;
  bool releasing_ = false;
  int conflicts_ = 0;
  model::Instant attemptedAt_;
  std::deque<Publication> publications_;
  std::function<void()> onReleased_;

  Timer next_;
  Timer deadline_;
  Lifetime attempt_;
  const Lifetime lifetime_;
};

Elector::Elector(Executor& executor, Transport& transport, ElectorOptions options, ElectorCallbacks callbacks)
    : impl_(std::make_unique<Impl>(executor, transport, std::move(options), std::move(callbacks))) {}

Elector::~Elector() = default;

bool Elector::mayWrite() const {
  return impl_->mayWrite();
}

void Elector::publish(model::Labels annotations, std::function<void(bool)> done) {
  impl_->publish(std::move(annotations), std::move(done));
}

void Elector::release(std::function<void()> done) {
  impl_->release(std::move(done));
}

}  // namespace draino::kube
