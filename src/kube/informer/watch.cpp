#include "informer/watch.hpp"

#include <mutex>

#include "client/protocol.hpp"

namespace draino::kube {
namespace {

constexpr std::chrono::seconds kOpenTimeout{10};
/// How long past its `timeoutSeconds` a watch may stay open before it counts as mute.
constexpr std::chrono::seconds kCloseMargin{4};
/// Of the reply, whose events the executor has yet to take.
constexpr std::size_t kMaxBacklogBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxRefusalBytes = std::size_t{64} << 10;

WatchEnd failedWatch(int status, std::string cause, model::Duration retryAfter) {
  // 410: the version is too old. 504: it is too new, as after etcd was restored. 0: an event was unreadable.
  const bool unusable = status == 0 || status == 404 || status == 410 || status == 504;
  return {unusable ? WatchEnd::Kind::Unusable : WatchEnd::Kind::Broken, std::move(cause), status, retryAfter};
}

}  // namespace

/// The half that runs on the transport's threads. It reaches the watch only through the executor.
class Watch::Reader {
 public:
  Reader(Watch& watch, const AnyKind& kind)
      : watch_(watch), alive_(watch.lifetime_.witness()), executor_(watch.client_.executor()), decoder_(kind) {}

  void head(HttpHead head) {
    head_ = head;
    if (head.protobuf) decoder_.expectProtobuf();
    tell([status = head.status](Watch& watch) { watch.onHead(status); });
  }

  bool data(std::string_view bytes) {
    if (head_.status != 200) {
      refusal_ += bytes.substr(0, kMaxRefusalBytes - refusal_.size());
      return true;
    }
    unannounced_ += bytes.size();
    auto events = std::make_shared<WatchEvents>(decoder_.feed(bytes));
    if (events->resourceVersion.empty() && !events->fault) return true;
    const std::size_t size = std::exchange(unannounced_, 0);
    const bool readOn = addBacklog(size) && !events->fault;
    tell([events = std::move(events), size](Watch& watch) { watch.onEvents(*events, size); });
    return readOn;
  }

  void end(const HttpEnd& end) {
    tell([verdict = judge(end)](Watch& watch) { watch.end(verdict); });
  }

  /// On the executor. True if the reading was paused, and should now go on.
  bool removeBacklog(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    backlog_ -= bytes;
    return backlog_ <= kMaxBacklogBytes / 2 && std::exchange(paused_, false);
  }

 private:
  bool addBacklog(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    backlog_ += bytes;
    paused_ = backlog_ > kMaxBacklogBytes;
    return !paused_;
  }

  WatchEnd judge(const HttpEnd& end) const {
    if (end.kind != HttpEnd::Kind::Complete) return {WatchEnd::Kind::Broken, end.message};
    if (head_.status != 200) return failedWatch(head_.status, describeStatus(head_.status, refusal_), head_.retryAfter);
    if (decoder_.midEvent()) return {WatchEnd::Kind::Broken, "the reply ended inside an event"};
    return {};
  }

  template <class News>
  void tell(News news) {
    executor_.post([watch = &watch_, alive = alive_, news = std::move(news)] {
      if (!alive.expired()) news(*watch);
    });
  }

  Watch& watch_;
  Lifetime::Witness alive_;
  Executor& executor_;
  WatchDecoder decoder_;
  HttpHead head_;
  std::string refusal_;
  std::size_t unannounced_ = 0;

  std::mutex mutex_;
  std::size_t backlog_ = 0;
  bool paused_ = false;
};

Watch::Watch(Client& client, const AnyKind& kind, const Scope& scope, const std::string& fromVersion,
             std::chrono::seconds length, Listener listener)
    : client_(client),
      resource_(kind.resource.plural),
      listener_(std::move(listener)),
      sentAt_(client.executor().now().steady),
      length_(length),
      deadline_(client.executor()),
      reader_(std::make_shared<Reader>(*this, kind)) {
  std::string target = scopedTarget(kind.resource, scope);
  addParameter(target, "watch", "true");
  addParameter(target, "resourceVersion", fromVersion);
  addParameter(target, "allowWatchBookmarks", "true");
  addParameter(target, "timeoutSeconds", std::to_string(length.count()));
  giveUpAt(sentAt_ + kOpenTimeout);
  exchange_ = client.transport().send(readRequest(kind.resource, std::move(target)),
                                      {[reader = reader_](HttpHead head) { reader->head(head); },
                                       [reader = reader_](std::string_view bytes) { return reader->data(bytes); },
                                       [reader = reader_](const HttpEnd& end) { reader->end(end); }});
}

void Watch::onHead(int status) {
  report(status);
  if (status != 200) return;
  // The server's clock for the watch starts about now, which can be well after the request was sent.
  const model::Instant now = client_.executor().now().steady;
  giveUpAt(now + length_ + kCloseMargin);
  const auto opened = listener_.opened;
  opened();
}

void Watch::onEvents(WatchEvents& events, std::size_t bytes) {
  const Lifetime::Witness alive = lifetime_.witness();
  const auto deliver = listener_.events;
  deliver(events);
  if (alive.expired()) return;
  if (events.fault) return end(failedWatch(events.fault->status, events.fault->message, {}));
  if (reader_->removeBacklog(bytes)) exchange_->resume();
}

void Watch::giveUpAt(model::Instant deadline) {
  deadline_.at(deadline, [this] {
    client_.transport().dropIdleConnections();
    end({WatchEnd::Kind::Broken, "the connection went silent"});
  });
}

void Watch::report(int status) {
  if (std::exchange(reported_, true)) return;
  client_.observe({"watch", resource_, status, client_.executor().now().steady - sentAt_});
}

void Watch::end(const WatchEnd& end) {
  report(0);
  exchange_.reset();
  deadline_.cancel();
  lifetime_.revoke();
  std::exchange(listener_.ended, nullptr)(end);
}

}  // namespace draino::kube
