#include "draino/kube/list.hpp"

#include <algorithm>

#include "decode.hpp"
#include "protocol.hpp"

namespace draino::kube {
namespace {

constexpr int kMaxListRestarts = 2;
/// The server's count of what is still to come is trusted this far.
constexpr int kMaxReservedObjects = 200'000;
constexpr std::chrono::seconds kPageTimeout{30};

}  // namespace

/// Filled on the transport's thread, and read on the executor afterwards.
struct Lister::Page {
  void decode(const AnyKind& kind, std::string body) {
    try {
      const JsonDocument document(body);
      const Json root = document.root();
      const Json metadata = root["metadata"];
      // Some other JSON must not pass for an empty list.
      if (!root.has("items")) throw Malformed("the reply is not a list");
      resourceVersion = metadata["resourceVersion"].nonEmptyText();
      continueToken = metadata["continue"].text();
      remaining = static_cast<std::size_t>(std::clamp(metadata["remainingItemCount"].int32(), 0, kMaxReservedObjects));
      items = kind.newBatch();
      count = root["items"].size();
      root["items"].forEach([&](const Json& object) { decodeInto(*items, kind.resource, object); });
    } catch (const Malformed& malformed) {
      error = malformed.what();
    }
  }

  std::unique_ptr<Batch> items;
  std::size_t count = 0;
  std::size_t remaining = 0;
  std::string resourceVersion;
  std::string continueToken;
  std::string error;
};

Lister::Lister(Client& client, AnyKind kind, Scope scope, std::function<void(Result)> done, ListProgress progress,
               PageTaker takePage)
    : client_(client),
      kind_(std::move(kind)),
      scope_(std::move(scope)),
      done_(std::move(done)),
      progress_(std::move(progress)),
      takePage_(std::move(takePage)),
      pageSize_(kind_.resource.pageSize) {
  startOver();
}

void Lister::startOver() {
  result_ = {kind_.newBatch()};
  count_ = 0;
  continueToken_.clear();
  requestPage();
}

void Lister::requestPage() {
  std::string target = scopedTarget(kind_.resource, scope_);
  addParameter(target, "limit", std::to_string(pageSize_));
  if (!continueToken_.empty()) addParameter(target, "continue", continueToken_);
  const auto page = std::make_shared<Page>();
  client_.send({.verb = "list",
                .resource = std::string(kind_.resource.plural),
                .http = {"GET", std::move(target)},
                .timeout = kPageTimeout,
                .maxReplyBytes = kMaxPageBytes,
                .stillWanted = [alive = lifetime_.witness()] { return !alive.expired(); },
                .digest = [page, kind = kind_](std::string body) { page->decode(kind, std::move(body)); }},
               lifetime_.guard([this, page](const Reply& reply) { onPage(reply, *page); }));
}

void Lister::onPage(const Reply& reply, Page& page) {
  if (reply.kind == Reply::Kind::TooLarge && pageSize_ > 1) {
    pageSize_ = std::max<std::size_t>(pageSize_ / 4, 1);
    return requestPage();
  }
  if (reply.status == 410 && !continueToken_.empty() && restarts_++ < kMaxListRestarts) return startOver();
  if (!reply.ok()) return finish(reply.message, reply.status);
  if (!continueToken_.empty() && page.continueToken == continueToken_) page.error = "the server repeats a page";
  if (!page.error.empty()) return finish(failureLine("list", kind_.resource.plural, page.error), 0);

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
  requestPage();
}

void Lister::finish(std::string error, int status) {
  if (!error.empty()) result_ = {kind_.newBatch(), "", std::move(error), status};
  std::exchange(done_, nullptr)(std::move(result_));
}

}  // namespace draino::kube
