#include "informer/list_cached.hpp"

#include "client/protocol.hpp"
#include "client/version.hpp"
#include "informer/list_page.hpp"

namespace draino::kube {
namespace {

constexpr std::chrono::seconds kCachedListTimeout{60};

}  // namespace

CachedList::CachedList(Client& client, const AnyKind& kind, Scope scope, std::string storedVersion, PageTaker takePage,
                       Done done)
    : client_(client),
      resource_(kind.resource),
      scope_(std::move(scope)),
      storedVersion_(std::move(storedVersion)),
      takePage_(std::move(takePage)),
      done_(std::move(done)) {
  std::string target = scopedTarget(resource_, scope_);
  addParameter(target, "resourceVersion", "0");
  const auto page = std::make_shared<ListPage>(kind);
  const auto handOverStart = [page, newBatch = kind.newBatch, &executor = client.executor(),
                              deliver = lifetime_.guard([this](Batch& some) { take(some); })](std::string_view start) {
    const std::size_t taken = page->decodeStart(start);
    if (taken == 0) return taken;
    const std::shared_ptr<Batch> decoded = std::exchange(page->items, newBatch());
    executor.post([deliver = deliver, decoded]() mutable { deliver(*decoded); });
    return taken;
  };
  client_.send({.verb = "list",
                .resource = std::string(resource_.plural),
                .http = readRequest(resource_, std::move(target)),
                .timeout = kCachedListTimeout,
                .maxReplyBytes = kMaxPageBytes,
                .stillWanted = [alive = lifetime_.witness()] { return !alive.expired(); },
                .digest = [page](std::string body) { page->decode(std::move(body)); },
                .digestStart = handOverStart},
               lifetime_.guard([this, page](const Reply& reply) { onReply(reply, *page); }));
}

void CachedList::take(Batch& page) {
  if (read_.unreadable.empty()) read_.unreadable = page.unreadable;
  takePage_(page, std::exchange(first_, false));
}

void CachedList::onReply(const Reply& reply, ListPage& rest) {
  const auto finish = [this](bool usable) {
    std::exchange(done_, nullptr)(usable ? std::optional(read_) : std::nullopt);
  };
  if (!reply.ok() || !rest.error.empty() || !rest.continueToken.empty() || !versionNumber(rest.resourceVersion)) {
    return finish(false);
  }
  take(*rest.items);
  read_.resourceVersion = rest.resourceVersion;
  if (!isOlderVersion(storedVersion_, read_.resourceVersion)) return finish(true);
  // A server that ran on through a restore of etcd has a cache that is ahead of it, and of another history.
  readVersion(client_, resource_, scope_, lifetime_, [this, finish](const Reply& /*reply*/, const std::string& stored) {
    finish(versionNumber(stored) && !isOlderVersion(stored, read_.resourceVersion));
  });
}

}  // namespace draino::kube
