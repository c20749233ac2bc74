#include "informer/list_whole.hpp"

#include "client/protocol.hpp"

namespace draino::kube {
namespace {

/// The server ends any request after a minute, unless its admin allows more.
constexpr std::chrono::minutes kWholeListTimeout{5};
constexpr std::size_t kMaxListRefusalBytes = std::size_t{64} << 10;

}  // namespace

/// The half that runs on the transport's threads. It leaves the page alone once it has handed over the reply.
class WholeList::Reader {
 public:
  Reader(Executor& executor, std::shared_ptr<ListPage> page, Client::Callback deliver)
      : executor_(executor), page_(std::move(page)), splitter_(*page_), deliver_(std::move(deliver)) {}

  void head(HttpHead head) { reply_.status = head.status; }

  bool data(std::string_view bytes) {
    if (!deliver_) return false;
    if (!reply_.ok()) {
      refusal_ += bytes.substr(0, kMaxListRefusalBytes - refusal_.size());
    } else if (!splitter_.feed(bytes)) {
      handOver(reply_);
    }
    return static_cast<bool>(deliver_);
  }

  void end(const HttpEnd& end) {
    if (!deliver_) return;
    if (end.kind != HttpEnd::Kind::Complete) return handOver({.kind = Reply::Kind::Lost, .message = end.message});
    if (reply_.ok()) {
      splitter_.finish();
    } else {
      reply_.message = describeStatus(reply_.status, refusal_);
    }
    handOver(reply_);
  }

 private:
  void handOver(Reply reply) {
    executor_.post([deliver = std::exchange(deliver_, nullptr), reply = std::move(reply)] { deliver(reply); });
  }

  Executor& executor_;
  std::shared_ptr<ListPage> page_;
  ListSplitter splitter_;
  Client::Callback deliver_;
  Reply reply_;
  std::string refusal_;
};

WholeList::WholeList(Client& client, const AnyKind& kind, const Scope& scope,
                     std::function<void(const Reply&, ListPage&)> done)
    : client_(client),
      done_(std::move(done)),
      page_(std::make_shared<ListPage>(kind)),
      sentAt_(client.executor().now().steady),
      deadline_(client.executor()) {
  deadline_.after(kWholeListTimeout, [this] {
    client_.transport().dropIdleConnections();
    finish({.kind = Reply::Kind::Lost, .message = "no whole reply within " + model::formatDuration(kWholeListTimeout)});
  });
  const auto reader = std::make_shared<Reader>(client.executor(), page_,
                                               lifetime_.guard([this](Reply reply) { finish(std::move(reply)); }));
  exchange_ = client.transport().send({"GET", scopedTarget(kind.resource, scope)},
                                      {[reader](HttpHead head) { reader->head(head); },
                                       [reader](std::string_view bytes) { return reader->data(bytes); },
                                       [reader](const HttpEnd& end) { reader->end(end); }});
}

void WholeList::finish(Reply reply) {
  exchange_.reset();
  deadline_.cancel();
  lifetime_.revoke();
  const std::shared_ptr<ListPage> page = page_;
  client_.observe({"list", page->resource.plural, reply.status, client_.executor().now().steady - sentAt_});
  if (!reply.ok()) reply.message = failureLine("list", page->resource.plural, reply.message);
  std::exchange(done_, nullptr)(reply, *page);
}

}  // namespace draino::kube
