#include "network.hpp"

#include "draino/kube/lifetime.hpp"

namespace draino::sim {
namespace {

using End = kube::HttpEnd::Kind;

constexpr Duration kConfigReadGap = 250ms;
constexpr Duration kShortestHeartbeatTimeout = 60s;

enum class Fault : std::uint8_t { None, NotSent, Mute, LostReply, Repeated, Delayed, Throttled, Failed, FailedLate };

Fault rollFault(Stage& stage, const Target& target, bool writes) {
  static const std::array<const char*, 9> kNames{
      "",    "refused connection", "mute connection", "lost reply", "repeated request", "delayed request", "429",
      "5xx", "5xx after the write"};
  // Reads are many, and a replica that can never read does nothing worth checking.
  const bool matters = writes && target.resource != "leases";
  if (!stage.dice.chance(matters ? stage.weather.faultPercent : stage.weather.faultPercent / 5)) return Fault::None;
  const auto fault = static_cast<std::size_t>(stage.dice.between(1, kNames.size() - 1));
  stage.note(kNames.at(fault), fmt::format("{} {} {}", target.resource, target.name, target.subresource));
  return static_cast<Fault>(fault);
}

bool unreadable(const Stage& stage, const std::string& resource) {
  const auto found = stage.weather.unreadableUntil.find(resource);
  return found != stage.weather.unreadableUntil.end() && stage.now() < found->second;
}

void answer(const kube::HttpReceiver& receiver, const Response& response) {
  receiver.head({response.status});
  receiver.data(response.body);
  receiver.end({});
}

}  // namespace

/// A request that is on its way reaches the server even if its sender has given up, or has died.
class Network::Call final : public kube::Exchange {
 public:
  Call(Network& network, Target target, kube::HttpRequest request, kube::HttpReceiver receiver)
      : network_(network),
        target_(target),
        receiver_(std::move(receiver)),
        timer_(target.resource == "leases" ? network.leaseLoop_ : network.executor_) {
    Stage& stage = network.stage_;
    const bool writes = request.method != "GET";
    Sender sender = writes ? network.sender() : Sender{};
    network.server_.sent(sender, target, request);
    const Fault fault = network.server_.feedOf(target.resource) != nullptr || !target.name.empty() || writes
                            ? rollFault(stage, target, writes)
                            : Fault::None;
    if (fault == Fault::Mute) stage.muteRequestUntil = stage.now() + 40s;
    if (fault == Fault::Mute) return;
    if (fault == Fault::NotSent || stage.now() < stage.weather.awayUntil) {
      timer_.after(1ms, [this] { receiver_.end({End::NotSent, "connection refused"}); });
    } else if (fault == Fault::Throttled) {
      reply(refusal(429, "too many requests"));
    } else if (fault == Fault::Failed || (!writes && unreadable(stage, target.resource))) {
      reply(refusal(503, "unavailable"));
    } else {
      travel(fault, [&server = network.server_, sender = std::move(sender), target = std::move(target),
                     request = std::move(request)] { return server.handle(sender, target, request); });
    }
  }

  void resume() override {}

 private:
  void travel(Fault fault, std::function<Response()> handle) {
    Stage& stage = network_.stage_;
    // The server drops a write once its timeout of 40 s has passed.
    const Duration way = fault == Fault::Delayed ? stage.dice.wait(200ms, 39s) : stage.dice.wait(1ms, 20ms);
    const bool cutEarly = fault == Fault::Delayed && stage.dice.chance(50);
    if (cutEarly) cut();
    stage.after(way, [this, alive = lifetime_.witness(), fault, cutEarly, handle = std::move(handle), &stage,
                      restoredIn = stage.restoredIn] {
      if (stage.restoredIn != restoredIn) return alive.expired() || cutEarly ? void() : cut();
      if (fault == Fault::Repeated) handle();
      Response response = handle();
      if (alive.expired() || cutEarly) return;
      if (fault == Fault::LostReply) return cut();
      network_.served(target_, response);
      reply(fault == Fault::FailedLate ? refusal(500, "etcd timed out") : std::move(response));
    });
  }

  void cut() {
    timer_.after(5ms, [this] { receiver_.end({End::Cut, "connection reset"}); });
  }

  void reply(Response response) {
    timer_.after(network_.stage_.dice.wait(1ms, 30ms),
                 [this, response = std::move(response), restoredIn = network_.stage_.restoredIn] {
                   network_.stage_.restoredIn == restoredIn ? answer(receiver_, response) : cut();
                 });
  }

  Network& network_;
  Target target_;
  kube::HttpReceiver receiver_;
  kube::Timer timer_;
  kube::Lifetime lifetime_;
};

/// Delivers each event `lag_` after it happened, until it is closed, cut, or goes mute.
class Network::Watch final : public kube::Exchange {
 public:
  Watch(Network& network, Feed& feed, const Target& target, kube::HttpReceiver receiver)
      : network_(network),
        stage_(network.stage_),
        feed_(feed),
        resource_(target.resource),
        receiver_(std::move(receiver)),
        version_(std::stoull(target.query.at("resourceVersion")) + stage_.setback),
        lag_(stage_.dice.wait(1ms, 20ms + stage_.weather.longestWatchLag)),
        next_(network.executor_),
        closing_(network.executor_),
        listener_(feed.listeners.insert(feed.listeners.end(), [this] { awaitEvent(); })),
        connection_(stage_.connections.insert(stage_.connections.end(), [this] { drop(); })) {
    // With no outage and no step back, only the Lease can tell of the restore.
    const bool noticeable = stage_.restoreHadOutage || version_ > stage_.latest;
    const bool lost = noticeable && version_ > stage_.restoredIn && stage_.restoredIn > 0 &&
                      network.self_.seen[resource_] < stage_.restoredIn &&
                      !network.listedSinceRestore_.contains(resource_);
    network.self_.watchesLostHistory.erase(resource_);
    if (lost) network.self_.watchesLostHistory.insert(resource_);
    if (resource_ == "nodes" && version_ > network.self_.seen[resource_]) {
      if (network.self_.nodesListedIn == 0) network.self_.firstNodesListedAt = stage_.now();
      network.self_.nodesListedIn = version_;
    }
    network.delivered(resource_, version_);
    const std::chrono::seconds length(std::stoi(target.query.at("timeoutSeconds")));
    closing_.after(5ms, [this, length] { open(length); });
  }
  ~Watch() override {
    feed_.listeners.erase(listener_);
    stage_.connections.erase(connection_);
  }

  void resume() override {}

 private:
  void drop() {
    stop();
    closing_.after(1ms, [this] { receiver_.end({End::Cut, "connection reset"}); });
  }

  void open(Duration length) {
    if (stage_.now() < stage_.weather.awayUntil) return receiver_.end({End::NotSent, "connection refused"});
    if (unreadable(stage_, resource_)) return answer(receiver_, refusal(503, "unavailable"));
    receiver_.head({200});
    if (version_ < stage_.compacted) {
      stage_.note("410", network_.self_.replica + " watches " + resource_);
      receiver_.data(fmt::format("{{\"type\":\"ERROR\",\"object\":{}}}\n", refusal(410, "too old").body));
      return receiver_.end({});
    }
    flowing_ = resource_ != "heartbeats" || stage_.now() >= stage_.weather.deadHeartbeatWatchUntil;
    if (flowing_) pump();
    if (!stage_.dice.chance(stage_.weather.faultPercent / 4)) return closing_.after(length, [this] { close(); });
    closing_.after(stage_.dice.wait(1s, length), [this] {
      const bool mute = stage_.dice.chance(50);
      stage_.note(mute ? "mute watch" : "cut watch", network_.self_.replica + ' ' + resource_);
      stop();
      if (!mute) receiver_.end({End::Cut, "connection reset"});
    });
  }

  void awaitEvent() {
    const auto waiting = feed_.after(version_);
    if (flowing_ && !next_.armed() && !waiting.empty()) next_.at(waiting.front().at + lag_, [this] { pump(); });
  }

  void pump() {
    std::string chunk;
    for (const Feed::Event& event : feed_.after(version_)) {
      if (event.at + lag_ > stage_.now()) break;
      chunk += fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", event.type, event.json);
      version_ = event.version;
    }
    if (!chunk.empty()) {
      if (lag_ > 1s) ++stage_.result.counts["lagging watch"];
      network_.delivered(resource_, version_);
      receiver_.data(chunk);
    }
    awaitEvent();
  }

  void close() {
    // Some servers send no bookmark for a kind in which nothing happens.
    const bool bookmark = flowing_ && version_ <= stage_.latest && stage_.weather.bookmarks;
    stop();
    if (bookmark && feed_.after(version_).empty()) {
      network_.delivered(resource_, stage_.latest);
      receiver_.data(fmt::format(R"({{"type":"BOOKMARK","object":{{"metadata":{{"resourceVersion":"{}"}}}}}}{})",
                                 stage_.latest - stage_.setback, '\n'));
    }
    receiver_.end({});
  }

  void stop() {
    flowing_ = false;
    next_.cancel();
  }

  Network& network_;
  Stage& stage_;
  Feed& feed_;
  std::string resource_;
  kube::HttpReceiver receiver_;
  Version version_;
  Duration lag_;
  bool flowing_ = false;
  kube::Timer next_;
  kube::Timer closing_;
  std::list<std::function<void()>>::iterator listener_;
  std::list<std::function<void()>>::iterator connection_;
};

std::unique_ptr<kube::Exchange> Network::send(kube::HttpRequest request, kube::HttpReceiver receiver) {
  Target target(request.target);
  if (target.query.contains("watch")) {
    return std::make_unique<Watch>(*this, *server_.feedOf(target.resource), target, std::move(receiver));
  }
  if (request.method != "GET" && (target.resource == "nodes" || target.resource == "pods")) onAction();
  return std::make_unique<Call>(*this, std::move(target), std::move(request), std::move(receiver));
}

void Network::delivered(const std::string& resource, Version version) {
  if (self_.watchesLostHistory.contains(resource) || version < self_.seen[resource]) return;
  self_.seen[resource] = version;
  if (resource != "configmaps") return;
  if (self_.configMapsRead == 0) self_.configMapsRead = version;
  freshConfigMaps_.emplace_back(stage_.now(), version);
}

void Network::served(const Target& target, const Response& response) {
  if (response.status != 200 || server_.feedOf(target.resource) == nullptr) return;
  if (const std::string node = target.nodeOfPods(); !node.empty()) {
    if (!target.query.contains("continue")) self_.podsRead[node] = {stage_.now(), stage_.latest};
    return;
  }
  if (target.resource == "configmaps" && !target.ns.empty()) return;
  // A list of one object asks only for the version, unless many lists have failed.
  const bool whole = target.name.empty() && valueOf(target.query, "limit") != "1";
  if (whole && stage_.restoredIn > 0) listedSinceRestore_.insert(target.resource);
  if (target.resource != "heartbeats") return;
  for (const auto& [node, lease] : stage_.heartbeats.all()) {
    const bool silent = lease->renewedAt + kShortestHeartbeatTimeout <= stage_.now();
    if (silent && (whole || target.name == node)) self_.readSilent[node] = lease->version;
  }
}

Sender Network::sender() {
  self_.sentAt = stage_.now();
  self_.serial = ++stage_.writesSent;
  while (!freshConfigMaps_.empty() && freshConfigMaps_.front().first + kConfigReadGap < self_.sentAt) {
    self_.configMapsRead = freshConfigMaps_.front().second;
    freshConfigMaps_.pop_front();
  }
  return self_;
}

}  // namespace draino::sim
