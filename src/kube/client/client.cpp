#include "draino/kube/client.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "client/call.hpp"
#include "client/protocol.hpp"
#include "client/token_bucket.hpp"
#include "draino/kube/fair_queue.hpp"

namespace draino::kube {
namespace {

constexpr int kAttemptsWhenThrottled = 3;

std::string ownerOf(const Request& request) {
  return request.ns.empty() ? request.verb + ' ' + request.resource : request.ns;
}

}  // namespace

class Client::Impl {
  struct Job {
    Request request;
    Client::Callback done;
    int attempts = 0;
  };

  struct Flight {
    Job job;
    model::Instant sentAt;
    std::unique_ptr<Call> call;
  };

  /// The requests of one priority.
  struct Lane {
    FairQueue<Job> queue;
    /// The part of the rate that is this lane's, however busy the others are.
    TokenBucket ownShare;
    /// How much of the burst it leaves unspent when it goes past that share.
    int reserve = 0;
    model::Instant pausedUntil = model::Instant::min();
    std::list<Flight> flights;
  };

  enum class Share : bool { Own, Spare };

  /// In the order of Priority.
  static std::array<Lane, 5> makeLanes(const ClientOptions& options, model::Instant now) {
    const int burst = std::max(options.burst, 0);
    const TokenBucket share(options.qps / 10, burst / 40, now);
    const std::size_t queued = options.maxQueued;
    const auto lane = [&](FairLimits limits, int reserve) { return Lane{FairQueue<Job>(limits), share, reserve}; };
    return {lane({.slots = options.maxInFlight, .sharedSlots = SIZE_MAX, .waiting = 4 * queued}, 0),
            lane({.slots = 16, .sharedSlots = 16, .waiting = 4 * queued}, burst / 4),
            lane({.slots = 128, .sharedSlots = 64, .waiting = queued}, burst / 4),
            lane({.slots = 16, .sharedSlots = 8, .waiting = queued}, burst / 2),
            lane({.slots = 16, .sharedSlots = 8, .waiting = queued}, burst / 2)};
  }

 public:
  Impl(Executor& executor, Transport& transport, ClientOptions options)
      : executor(executor),
        transport(transport),
        bucket_(options.qps, options.burst, executor.now().steady),
        lanes_(makeLanes(options, executor.now().steady)),
        observer_(std::move(options.observer)),
        acceptsGzip_(options.acceptsGzip),
        requestTimeout_(options.requestTimeout),
        wake_(executor) {}

  void enqueue(Job job) {
    job.request.http.acceptsGzip = acceptsGzip_;
    job.request.timeout = requestTimeout_.value_or(job.request.timeout);
    Lane& lane = laneOf(job.request.priority);
    const std::string owner = ownerOf(job.request);
    if (auto dropped = lane.queue.push(owner, std::move(job))) {
      decline(std::move(*dropped), Reply::Kind::NotSent, "too many requests are waiting");
    }
    dispatch();
  }

  void observe(const Observation& observation) const {
    if (observer_) observer_(observation);
  }

  Executor& executor;
  Transport& transport;

 private:
  Lane& laneOf(Priority priority) { return lanes_.at(static_cast<std::size_t>(priority)); }

  void dispatch() {
    const model::Instant now = executor.now().steady;
    model::Instant next = model::Instant::max();
    for (const Share share : {Share::Own, Share::Spare}) {
      for (Lane& lane : lanes_) next = std::min(next, dispatchLane(lane, share, now));
    }
    wake_.cancel();
    if (next != model::Instant::max()) wake_.at(next, [this] { dispatch(); });
  }

  /// Sends what the lane may, and returns when time alone will let it send more.
  model::Instant dispatchLane(Lane& lane, Share share, model::Instant now) {
    while (lane.queue.ready()) {
      const model::Duration wait = share == Share::Own ? std::max(lane.ownShare.wait(now, 0), bucket_.wait(now, 0))
                                                       : bucket_.wait(now, lane.reserve);
      const model::Instant ready = std::max(lane.pausedUntil, now + wait);
      if (ready > now) return ready;
      Job job = lane.queue.take();
      if (job.request.stillWanted && !job.request.stillWanted()) {
        lane.queue.release(ownerOf(job.request));
        decline(std::move(job), Reply::Kind::Withdrawn, "withdrawn before it was sent");
        continue;
      }
      if (share == Share::Own) lane.ownShare.take();
      launch(lane, std::move(job), now);
    }
    return model::Instant::max();
  }

  void launch(Lane& lane, Job job, model::Instant now) {
    bucket_.take();
    ++job.attempts;
    const auto flight = lane.flights.insert(lane.flights.end(), {std::move(job), now, nullptr});
    flight->call = std::make_unique<Call>(executor, transport, flight->job.request,
                                          [this, &lane, flight](Reply reply) { land(lane, flight, std::move(reply)); });
  }

  void land(Lane& lane, std::list<Flight>::iterator flight, Reply reply) {
    const model::Instant now = executor.now().steady;
    Job job = std::move(flight->job);
    observe({job.request.verb, job.request.resource, reply.status, now - flight->sentAt});
    lane.flights.erase(flight);
    const std::string owner = ownerOf(job.request);
    lane.queue.release(owner);

    const bool senderDecides = job.request.priority == Priority::Urgent || job.request.priority == Priority::Eviction;
    const bool throttled = reply.status == 429 && !reply.denied && !senderDecides;
    if (throttled) lane.pausedUntil = std::max(lane.pausedUntil, now + throttlePause(reply.retryAfter));
    if (throttled && job.attempts < kAttemptsWhenThrottled) {
      lane.queue.putBack(owner, std::move(job));
      dispatch();
      return;
    }
    // The sender hears first, so that it can withdraw what this reply has made pointless.
    const Lifetime::Witness alive = lifetime_.witness();
    answer(job, std::move(reply));
    if (!alive.expired()) dispatch();
  }

  void decline(Job job, Reply::Kind kind, const char* cause) {
    executor.post(
        lifetime_.guard([job = std::move(job), kind, cause] { answer(job, {.kind = kind, .message = cause}); }));
  }

  static void answer(const Job& job, Reply reply) {
    if (!reply.ok()) reply.message = failureLine(job.request.verb, job.request.resource, reply.message);
    job.done(std::move(reply));
  }

  TokenBucket bucket_;
  std::array<Lane, 5> lanes_;
  Observer observer_;
  bool acceptsGzip_;
  std::optional<model::Duration> requestTimeout_;
  Timer wake_;
  Lifetime lifetime_;
};

Client::Client(Executor& executor, Transport& transport, ClientOptions options)
    : impl_(std::make_unique<Impl>(executor, transport, std::move(options))) {}

Client::~Client() = default;

void Client::send(Request request, Callback done) {
  impl_->enqueue({std::move(request), std::move(done)});
}

Executor& Client::executor() const {
  return impl_->executor;
}

Transport& Client::transport() const {
  return impl_->transport;
}

void Client::observe(const Observation& observation) const {
  impl_->observe(observation);
}

}  // namespace draino::kube
