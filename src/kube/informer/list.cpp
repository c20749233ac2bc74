#include "draino/kube/list.hpp"

#include <algorithm>

#include "client/protocol.hpp"
#include "client/version.hpp"
#include "informer/list_cached.hpp"
#include "informer/list_whole.hpp"

namespace draino::kube {
namespace {

constexpr int kMaxListRestarts = 2;
constexpr std::chrono::seconds kPageTimeout{30};
constexpr std::size_t kPagesOfLongList = 10;
constexpr std::size_t kMostPageGrowth = 16;
/// A shorter list costs the server little from etcd too.
constexpr std::size_t kShortestCachedList = 5'000;
/// The server ends any request after a minute, and an older one builds the whole reply in memory.
constexpr std::size_t kLongestCachedList = 50'000;

}  // namespace

Lister::Lister(Client& client, AnyKind kind, Scope scope, std::function<void(Result)> done, ListProgress progress,
               PageTaker takePage, ListFrom from)
    : client_(client),
      kind_(std::move(kind)),
      scope_(std::move(scope)),
      done_(std::move(done)),
      progress_(std::move(progress)),
      takePage_(std::move(takePage)),
      from_(from),
      pageSize_(kind_.resource.pageSize) {
  startOver();
}

Lister::~Lister() = default;

void Lister::startOver() {
  result_ = {kind_.newBatch()};
  count_ = 0;
  continueToken_.clear();
  if (restarts_ <= kMaxListRestarts) return requestPage();
  whole_ = std::make_unique<WholeList>(client_, kind_, scope_,
                                       [this](const Reply& reply, ListPage& page) { onPage(reply, page); });
}

void Lister::requestPage() {
  std::string target = scopedTarget(kind_.resource, scope_);
  addParameter(target, "limit", std::to_string(pageSize_));
  if (!continueToken_.empty()) addParameter(target, "continue", continueToken_);
  const auto page = std::make_shared<ListPage>(kind_);
  client_.send({.verb = "list",
                .resource = std::string(kind_.resource.plural),
                .http = readRequest(kind_.resource, std::move(target)),
                .timeout = kPageTimeout,
                .maxReplyBytes = pageSize_ > 1 ? kMaxPageBytes : kMaxObjectBytes,
                .stillWanted = [alive = lifetime_.witness()] { return !alive.expired(); },
                .digest = [page](std::string body) { page->decode(std::move(body)); },
                .digestStart = [page](std::string_view start) { return page->decodeStart(start); }},
               lifetime_.guard([this, page](const Reply& reply) { onPage(reply, *page); }));
}

void Lister::onPage(const Reply& reply, ListPage& page) {
  if (reply.kind == Reply::Kind::TooLarge && pageSize_ > 1) {
    pageSize_ = std::max<std::size_t>(pageSize_ / 4, 1);
    return requestPage();
  }
  if (reply.status == 410 && !continueToken_.empty() && restarts_++ <= kMaxListRestarts) return startOver();
  result_.cutShort = reply.kind == Reply::Kind::Lost || reply.status == 504;
  if (!reply.ok()) return finish(reply.message, reply.status);
  if (!continueToken_.empty() && page.continueToken == continueToken_) page.error = "the server repeats a page";
  if (!page.error.empty()) return finish(failureLine("list", kind_.resource.plural, page.error), 0);
  if (suitsCache(page)) return readCache(page.resourceVersion);

  if (result_.items->unreadable.empty()) result_.items->unreadable = page.items->unreadable;
  if (takePage_) {
    takePage_(*page.items, continueToken_.empty());
  } else {
    result_.items->absorb(*page.items, page.remaining);
  }
  result_.resourceVersion = std::move(page.resourceVersion);
  continueToken_ = std::move(page.continueToken);
  count_ += page.count;
  const Lifetime::Witness alive = lifetime_.witness();
  if (progress_) progress_(count_);
  if (alive.expired()) return;
  if (continueToken_.empty()) return finish("", 0);
  fitPageSize(page);
  requestPage();
}

bool Lister::suitsCache(const ListPage& first) const {
  const std::size_t total = first.count + first.remaining;
  return from_ == ListFrom::CacheIfLong && takePage_ && continueToken_.empty() && first.isProtobuf() &&
         versionNumber(first.resourceVersion) && total >= kShortestCachedList && total <= kLongestCachedList;
}

void Lister::readCache(const std::string& storedVersion) {
  from_ = ListFrom::Storage;
  const auto done = [this, storedVersion](std::optional<CachedList::Read> read) {
    cached_.reset();
    if (!read) return startOver();
    result_.items->unreadable = std::move(read->unreadable);
    result_.resourceVersion = std::move(read->resourceVersion);
    if (isOlderVersion(result_.resourceVersion, storedVersion)) result_.storedVersion = storedVersion;
    finish("", 0);
  };
  cached_ = std::make_unique<CachedList>(client_, kind_, scope_, storedVersion, takePage_, done);
}

// A few large objects must not leave the rest of a long list to tiny pages. And for each page the server walks over
// all the objects that are left, so a long list that is decoded as it arrives takes few and large ones.
void Lister::fitPageSize(const ListPage& page) {
  const std::size_t fitting = pageSize_ * (kMaxPageBytes * 3 / 4) / std::max<std::size_t>(page.heldBytes, 1);
  const std::size_t usual = kind_.resource.pageSize;
  const std::size_t share = (count_ + page.remaining) / kPagesOfLongList;
  const std::size_t most = page.isProtobuf() ? std::clamp(share, usual, usual * kMostPageGrowth) : usual;
  pageSize_ = std::clamp<std::size_t>(fitting, 1, std::min(pageSize_ * (page.isProtobuf() ? 8 : 2), most));
}

void Lister::finish(std::string error, int status) {
  if (!error.empty()) result_ = {kind_.newBatch(), "", std::move(error), status, result_.cutShort};
  std::exchange(done_, nullptr)(std::move(result_));
}

}  // namespace draino::kube
