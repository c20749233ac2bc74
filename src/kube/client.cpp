#include "draino/kube/client.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <list>

#include "call.hpp"
#include "protocol.hpp"
#include "token_bucket.hpp"

namespace draino::kube {
namespace {

constexpr int kAttemptsWhenThrottled = 3;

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
    std::size_t maxInFlight = 0;
    std::size_t maxQueued = SIZE_MAX;
    int reserve = 0;
    model::Instant pausedUntil = model::Instant::min();
    std::deque<Job> queue;
    std::list<Flight> flights;
  };

 public:
  Impl(Executor& executor, Transport& transport, ClientOptions options)
      : executor(executor),
        transport(transport),
        observer_(std::move(options.observer)),
        bucket_(options.qps, options.burst, executor.now().steady),
        wake_(executor) {
    laneOf(Priority::Urgent).maxInFlight = options.maxInFlight;
    laneOf(Priority::Read).maxInFlight = 8;
    for (const Priority low : {Priority::Status, Priority::Event}) {
      Lane& lane = laneOf(low);
      lane.maxInFlight = 4;
      lane.maxQueued = options.maxQueued;
      lane.reserve = std::max(options.burst, 0) / 2;
    }
  }

  void enqueue(Job job) {
    Lane& lane = laneOf(job.request.priority);
    if (lane.queue.size() >= lane.maxQueued) {
      decline(std::move(job), Reply::Kind::NotSent, "too many requests are waiting");
      return;
    }
    lane.queue.push_back(std::move(job));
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
    for (Lane& lane : lanes_) next = std::min(next, dispatchLane(lane, now));
    wake_.cancel();
    if (next != model::Instant::max()) wake_.at(next, [this] { dispatch(); });
  }

  /// Sends what the lane may, and returns when time alone will let it send more.
  model::Instant dispatchLane(Lane& lane, model::Instant now) {
    while (!lane.queue.empty() && lane.flights.size() < lane.maxInFlight) {
      const model::Instant ready = std::max(lane.pausedUntil, now + bucket_.wait(now, lane.reserve));
      if (ready > now) return ready;
      Job job = std::move(lane.queue.front());
      lane.queue.pop_front();
      if (job.request.stillWanted && !job.request.stillWanted()) {
        decline(std::move(job), Reply::Kind::Withdrawn, "withdrawn before it was sent");
      } else {
        launch(lane, std::move(job), now);
      }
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

    const bool throttled = reply.status == 429 && job.request.priority != Priority::Urgent;
    if (throttled) lane.pausedUntil = std::max(lane.pausedUntil, now + throttlePause(reply.retryAfter));
    if (throttled && job.attempts < kAttemptsWhenThrottled) {
      lane.queue.push_front(std::move(job));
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

  Observer observer_;
  TokenBucket bucket_;
  std::array<Lane, 4> lanes_;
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
