#include "draino/kube/informer.hpp"

#include <algorithm>

#include "client/jitter.hpp"
#include "client/protocol.hpp"
#include "client/version.hpp"
#include "informer/watch.hpp"

namespace draino::kube {
namespace {

constexpr std::chrono::seconds kShortestWatch{30};
constexpr std::chrono::seconds kLongestWatch{38};
/// A watch that is reopened after a break first brings what was missed, or a 410. It gets this long to do so.
constexpr model::Duration kCatchUpTime{250};
/// A watch that lasted this long shows that the server is well.
constexpr std::chrono::seconds kSoundWatch{2};
constexpr model::Duration kFirstBackoff{200};
constexpr model::Duration kLongestBackoff{4000};
constexpr std::chrono::minutes kUnservedPause{5};
constexpr std::chrono::seconds kLongestRefresh{5};

}  // namespace

/// Always in one of four states: listing (`lister_`), watching (`watch_`), checking the version, or pausing (`timer_`).
/// Each state is entered before the output is told, since the output may resync or destroy the informer.
class Reflector::Impl {
 public:
  Impl(Client& client, AnyKind kind, InformerOptions options, Output output)
      : client_(client),
        kind_(std::move(kind)),
        scope_(std::move(options.scope)),
        mostEmptyWatches_(options.mostEmptyWatches),
        output_(std::make_shared<const Output>(std::move(output))),
        jitter_(options.seed, kind_.resource.plural),
        confirmedAt_(now()),
        pageSize_(kind_.resource.pageSize),
        timer_(client.executor()) {
    listFrom(options.firstList);
  }

  void resync() {
    // In this order, since sending a request also sends the writes that are queued and still wanted.
    setLive(false);
    startListing();
  }

  void refresh() {
    startListing();
    timer_.after(kLongestRefresh, [this] { setLive(false); });
  }

  bool mayPredateStart() const { return listingCache_ || isOlderVersion(version_, storedVersion_); }
  bool served() const { return !unserved_; }
  model::Instant confirmedAt() const { return confirmedAt_; }

 private:
  model::Instant now() const { return client_.executor().now().steady; }

  void leaveState() {
    lister_.reset();
    watch_.reset();
    timer_.cancel();
    state_.revoke();
  }

  void startListing() { listFrom(ListFrom::Storage); }

  void listFrom(ListFrom from) {
    leaveState();
    listingCache_ = from == ListFrom::CacheIfLong;
    emptyWatches_ = 0;
    AnyKind kind = kind_;
    kind.resource.pageSize = pageSize_;
    lister_ = std::make_unique<Lister>(
        client_, std::move(kind), scope_, [this](Lister::Result result) { onListed(result); }, ListProgress(),
        output_->page, from);
  }

  void startWatching() {
    leaveState();
    openedAt_.reset();
    ++emptyWatches_;
    const auto length = std::chrono::round<std::chrono::seconds>(jitter_.between(kShortestWatch, kLongestWatch));
    watch_ = std::make_unique<Watch>(
        client_, kind_, scope_, version_, length,
        Watch::Listener{[this] { onOpened(); }, [this](WatchEvents& events) { onEvents(events); },
                        [this](const WatchEnd& end) { onEnded(end); }});
  }

  void startChecking() {
    leaveState();
    readVersion(client_, kind_.resource, scope_, state_, [this](const Reply& reply, const std::string& version) {
      if (isOlderVersion(version, version_)) return onStepBack(version_, version);
      if (!version.empty()) return startWatching();
      // A server that was away may come back with another history, and have passed the old version by then.
      pause(nextBackoff(), reply.status == 429 ? &Impl::startChecking : &Impl::startListing);
      reportFailure(reply.ok() ? failureLine("list", kind_.resource.plural, "the reply has no version")
                               : reply.message);
    });
  }

  /// Beside the next watch, so that no event waits for it.
  void checkEmptyWatch() {
    const auto compare = [this, reached = version_](const Reply& /*reply*/, const std::string& version) {
      if (isOlderVersion(version, reached)) onStepBack(reached, version);
    };
    readVersion(client_, kind_.resource, scope_, state_, compare);
  }

  void onStepBack(std::string_view from, std::string_view to) {
    const std::string message = failureLine("watch", kind_.resource.plural, describeStepBack(from, to));
    pause(nextBackoff(), &Impl::startListing);
    reportFailure(message);
  }

  void pause(model::Duration wait, void (Impl::*next)()) {
    leaveState();
    timer_.after(wait, [this, next] { (this->*next)(); });
  }

  void onListed(Lister::Result& result) {
    listingCache_ = false;
    if (result.status == 404 && output_->notServed) return onUnserved();
    if (!result.error.empty()) {
      if (result.cutShort) pageSize_ = std::max<std::size_t>(pageSize_ / 4, 1);
      pause(nextBackoff(), &Impl::startListing);
      return reportFailure(result.error, result.status);
    }
    unserved_ = false;
    pageSize_ = kind_.resource.pageSize;
    version_ = result.resourceVersion;
    storedVersion_ = result.storedVersion;
    confirmedAt_ = now();
    startWatching();
    // After a list that may be behind, the watch first has its time to catch up.
    if (tellUnreadable(*result.items) && tell(&Output::replace, *result.items) && !mayPredateStart()) setLive(true);
  }

  void onUnserved() {
    pause(kUnservedPause, &Impl::startListing);
    confirmedAt_ = now();
    const bool known = std::exchange(unserved_, true);
    if (known && live_) return;
    if (!known && !tell(&Output::notServed)) return;
    if (tell(&Output::replace, *kind_.newBatch())) setLive(true);
  }

  void onOpened() {
    openedAt_ = now();
    if (!live_) timer_.after(kCatchUpTime, [this] { setLive(true); });
  }

  void onEvents(WatchEvents& events) {
    if (isOlderVersion(events.resourceVersion, version_)) return onStepBack(version_, events.resourceVersion);
    if (!tellUnreadable(*events.objects)) return;
    for (std::size_t index = 0; index < events.removed.size(); ++index) {
      if (!tell(&Output::change, *events.objects, index, static_cast<bool>(events.removed[index]))) return;
    }
    if (events.resourceVersion.empty()) return;
    version_ = events.resourceVersion;
    confirmedAt_ = now();
    emptyWatches_ = 0;
  }

  void onEnded(const WatchEnd& end) {
    const bool sound = openedAt_ && now() - *openedAt_ >= kSoundWatch;
    if (sound) backoff_ = kFirstBackoff;
    if (sound && end.kind == WatchEnd::Kind::Closed) return renewWatch();

    const model::Duration wait = end.status == 429 ? throttlePause(end.retryAfter) : model::Duration::zero();
    pause(wait + nextBackoff(), end.kind == WatchEnd::Kind::Unusable ? &Impl::startListing : &Impl::startChecking);
    const bool routine = end.status == 410 || (end.status == 404 && output_->notServed);
    if (routine) {
      setLive(false);
    } else {
      const std::string cause = end.kind == WatchEnd::Kind::Closed ? "the server closed the watch at once" : end.cause;
      reportFailure(failureLine("watch", kind_.resource.plural, cause), end.status);
    }
  }

  void renewWatch() {
    if (emptyWatches_ >= mostEmptyWatches_) return refresh();
    const bool empty = emptyWatches_ > 0;
    startWatching();
    if (empty) checkEmptyWatch();
  }

  bool tellUnreadable(const Batch& batch) {
    return batch.unreadable.empty() || !output_->unreadable || tell(&Output::unreadable, batch.unreadable);
  }

  model::Duration nextBackoff() {
    const model::Duration most = std::exchange(backoff_, std::min(backoff_ * 2, kLongestBackoff));
    return jitter_.between(most / 2, most);
  }

  void reportFailure(const std::string& message, int status = 0) {
    if (setLive(false) && tell(&Output::failed, message) && status == 403 && output_->forbidden)
      tell(&Output::forbidden);
  }

  bool setLive(bool live) { return std::exchange(live_, live) == live || tell(&Output::live, live); }

  /// False if the output resynced or destroyed the informer, which must then not be touched.
  template <class Function, class... Arguments>
  bool tell(Function Output::*function, Arguments&&... arguments) {
    const Lifetime::Witness sameState = state_.witness();
    const std::shared_ptr<const Output> output = output_;
    ((*output).*function)(std::forward<Arguments>(arguments)...);
    return !sameState.expired();
  }

  Client& client_;
  AnyKind kind_;
  Scope scope_;
  int mostEmptyWatches_;
  std::shared_ptr<const Output> output_;
  Jitter jitter_;

  std::string version_;
  /// Listed::storedVersion of the last list.
  std::string storedVersion_;
  bool listingCache_ = false;
  model::Instant confirmedAt_;
  std::size_t pageSize_;
  /// Since the last list, event or bookmark, the present watch included.
  int emptyWatches_ = 0;
  bool live_ = false;
  bool unserved_ = false;
  model::Duration backoff_ = kFirstBackoff;
  std::optional<model::Instant> openedAt_;

  std::unique_ptr<Lister> lister_;
  std::unique_ptr<Watch> watch_;
  Timer timer_;
  Lifetime state_;
};

Reflector::Reflector(Client& client, AnyKind kind, InformerOptions options, Output output)
    : impl_(std::make_unique<Impl>(client, std::move(kind), std::move(options), std::move(output))) {}

Reflector::~Reflector() = default;

void Reflector::resync() {
  impl_->resync();
}

void Reflector::refresh() {
  impl_->refresh();
}

bool Reflector::mayPredateStart() const {
  return impl_->mayPredateStart();
}

bool Reflector::served() const {
  return impl_->served();
}

model::Instant Reflector::confirmedAt() const {
  return impl_->confirmedAt();
}

}  // namespace draino::kube
