#include "draino/controller/controller.hpp"

#include <atomic>
#include <chrono>
#include <optional>

#include "announce.hpp"
#include "caches.hpp"
#include "draino/kube/elector.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kube/watchdog.hpp"
#include "draino/model/names.hpp"
#include "handover_copy.hpp"
#include "pod_reads.hpp"

namespace draino::controller {
namespace {

// So that the next leader's first list shows them.
constexpr model::Duration kWaitForWrites = std::chrono::milliseconds(400);

std::optional<model::Instant> earlier(std::optional<model::Instant> a, std::optional<model::Instant> b) {
  return a && (!b || *a < *b) ? a : b;
}

std::string encodeFlags(const std::vector<std::string>& args) {
  return kube::JsonWriter().beginObject().field("version", 1).array("args", args).endObject().take();
}

}  // namespace

class Controller::Impl {
  /// A callback for any thread, which runs `handler` on the loop if the controller still lives.
  template <class Handler>
  auto onLoop(Handler handler) {
    return [&loop = context_.loop, guarded = lifetime_.guard(std::move(handler))](auto... arguments) {
      loop.post([handle = guarded, arguments...]() mutable { handle(arguments...); });
    };
  }

 public:
  Impl(kube::Executor& loop, kube::Executor& leaseLoop, kube::Transport& transport, Telemetry& telemetry,
       const options::ServiceOptions& options, Identity identity)
      : settings_(options.settings),
        flags_(encodeFlags(options.settingsArgs)),
        seed_(identity.seed),
        faults_(telemetry, loop),
        engine_(drain::Engine::create(settings_, std::move(identity.pod), loop.now())),
        client_(loop, transport,
                {.qps = options.kubeApiQps,
                 .burst = options.kubeApiBurst,
                 .observer = observer(telemetry),
                 .acceptsGzip = false}),
        writer_(client_, {.mayWrite = [this] { return leading_ && elector_.mayWrite(); }, .seed = seed_}),
        context_{settings_,
                 loop,
                 client_,
                 writer_,
                 telemetry,
                 faults_,
                 *engine_,
                 [this]() -> drain::Engine& { return tell(); },
                 [this] { return mayAct(); }},
        timer_(loop),
        watchdog_(
            leaseLoop, [this](kube::Executor::Task task) { pingLoop(std::move(task)); }, onLoop([this] { tell(); })),
        elector_(leaseLoop, transport,
                 {.ns = settings_.ownNamespace,
                  .name = settings_.installation,
                  .identity = std::move(identity.name),
                  .leaseDuration = options.leaseDuration,
                  .renewDeadline = options.renewDeadline,
                  .retryPeriod = options.retryPeriod,
                  .seed = seed_,
                  .observer = observer(telemetry),
                  .fit = [this] { return !stuck(); }},
                 {.started = onLoop([this](const model::Labels& annotations) { lead(annotations); }),
                  .stopped = onLoop([this] { standDown(); }),
                  .standingBy = onLoop([this](const std::string& holder) { standBy(holder); }),
                  .failed = onLoop([this](const std::string& message) { electionFailed(message); })}) {}

  bool synced() const { return synced_; }
  bool stuck() const { return watchdog_.stuck(); }

  Overview overview() const {
    Overview overview{.leading = leading_, .tenants = tenants_.verdicts(), .cluster = engine_->clusterReport()};
    if (caches_) overview.staleFor = caches_->staleFor();
    if (!leading_) return overview;
    overview.nodes = engine_->nodeReports();
    overview.rolls = engine_->rollReports();
    return overview;
  }

  std::vector<drain::AlertQuery> alertQueries() const {
    return leading_ ? engine_->alertQueries() : std::vector<drain::AlertQuery>();
  }
  void alertsAnswered(drain::AlertQuery query, model::AlertAnswer answer) {
    tell().alertsAnswered(std::move(query), std::move(answer));
  }
  void wakeAll() { tell().wakeAll(); }

  void shutDown(std::function<void()> done) {
    stopping_ = true;
    released_ = std::move(done);
    timer_.after(writesInFlight_ == 0 ? model::Duration::zero() : kWaitForWrites, [this] { release(); });
  }

 private:
  static kube::Observer observer(Telemetry& telemetry) {
    return [&telemetry](const kube::Observation& request) { telemetry.requested(request); };
  }

  drain::Engine& tell() {
    if (!std::exchange(reconcilePosted_, true)) context_.loop.post(lifetime_.guard([this] { reconcile(); }));
    engine_->setTime(context_.loop.now());
    // What was on its way during a pause arrives before the pass that deals with it.
    if (wasPaused()) engine_->setHeartbeatsLive(false);
    return *engine_;
  }

  /// On the Lease's thread.
  void pingLoop(kube::Executor::Task pong) {
    onLoop([this, pong = std::move(pong)] {
      if (stuck()) dealWithStall();
      currentAtLastPing_ = caches_ && caches_->current();
      pong();
    })();
  }

  void dealWithStall() {
    context_.telemetry.log(Level::Warning, "the loop was stuck", {});
    // If it was taking in a list, another would only get it stuck again.
    if (currentAtLastPing_) caches_->resyncAfterPause();
    tell();
  }

  bool wasPaused() const { return watchdog_.pauses() > pausesDealtWith_; }

  void dealWithPause() {
    const std::uint64_t pauses = watchdog_.pauses();
    context_.telemetry.log(Level::Warning, "the process was paused; listing everything afresh", {});
    if (caches_) caches_->resyncAfterPause();
    pausesDealtWith_ = pauses;
  }

  // The caches start after the first election, so that a process that leads from the start lists only once.
  void startCaches() {
    if (!caches_) caches_.emplace(context_, tenants_, conditions_, repairCalls_, seed_);
  }

  void lead(const model::Labels& annotations) {
    context_.telemetry.log(Level::Info, "leading", {});
    faults_.clear("election");
    leading_ = true;
    holder_.clear();
    tenants_.setLeading(true);
    if (!annotations.has(model::names::kFlags, flags_))
      elector_.publish({{std::string(model::names::kFlags), flags_}}, {});
    if (caches_) caches_->resync();
    startCaches();

    if (const std::string* text = annotations.find(model::names::kHandover)) {
      const auto stored = kube::decodeHandover(*text);
      if (stored) return takeOver(*stored);
      faults_.report("handover", "the Lease's draino/handover cannot be read: " + stored.error().message);
    }
    handoverCopy_.read([this](const model::Handover& copy) {
      takeOver(copy);
      if (copy != model::Handover()) publish(copy);
    });
  }

  void takeOver(const model::Handover& handover) {
    tookOver_ = true;
    // What becomes of a turn is published with no recheck, and must not go by pods from the server's cache.
    if (!handover.turns.empty()) caches_->ruleOutOldPods();
    tell().takeOver(handover);
    handoverCopy_.store(handover);
  }

  void publish(const model::Handover& handover) {
    elector_.publish({{std::string(model::names::kHandover), kube::encodeHandover(handover)}},
                     onLoop([this, handover](bool stored) {
                       if (stored) tell().handoverSaved(handover);
                     }));
    handoverCopy_.store(handover);
  }

  void standDown() {
    context_.telemetry.log(Level::Warning, "no longer leading", {});
    leading_ = tookOver_ = false;
    handoverCopy_.stop();
    tenants_.setLeading(false);
  }

  void standBy(const std::string& holder) {
    if (!holder.empty() && std::exchange(holder_, holder) != holder) {
      context_.telemetry.log(Level::Info, "standing by", {{"leader", holder}});
    }
    startCaches();
  }

  void electionFailed(const std::string& message) {
    faults_.report("election", message);
    startCaches();
  }

  bool viewIsCurrent() const { return caches_ && caches_->current() && !wasPaused() && !stuck(); }
  bool mayAct() const { return tookOver_ && !stopping_ && elector_.mayWrite() && viewIsCurrent(); }

  void reconcile() {
    if (wasPaused()) dealWithPause();
    tenants_.readDue();
    // Until the first lists are in, a node would look orphaned only because its policy is still on its way.
    if (!synced_ && caches_ && caches_->current() && tenants_.firstListRead()) {
      synced_ = true;
      context_.telemetry.log(Level::Info, "caches synced",
                             {{"nodes", std::to_string(engine_->clusterReport().nodes)},
                              {"tenants", std::to_string(tenants_.verdicts().size())}});
    }
    if (synced_) caches_->watchHeartbeats(engine_->needsHeartbeats());
    reconcilePosted_ = false;
    if (stopping_) return;
    std::optional<model::Instant> wake = tenants_.nextRead();
    if (synced_) {
      const bool acting = mayAct();
      engine_->setTime(context_.loop.now());
      const drain::Actions actions = engine_->reconcile(acting);
      carryOut(actions);
      tenants_.reportsChanged(actions.changedTenants);
      wake = earlier(wake, actions.wakeAt);
      if (acting) {
        tenants_.writeDue();
        conditions_.writeDue();
        wake = earlier(wake, earlier(tenants_.nextWrite(), conditions_.nextWrite()));
      }
    }
    wake ? timer_.at(*wake, [this] { reconcile(); }) : timer_.cancel();
  }

  void carryOut(const drain::Actions& actions) {
    // If that takes a list, each write is withdrawn by its recheck, and decided again afterwards.
    if (!actions.patches.empty() || !actions.evictions.empty() || !actions.podPatches.empty() ||
        !actions.repairCalls.empty()) {
      caches_->ruleOutOldPods();
    }
    for (const model::NodePatch& patch : actions.patches) {
      const auto send = [this, patch](kube::Writer::Done done) {
        writer_.patchNode(patch, std::move(done), recheck(patch));
      };
      patch.startsAction ? podReads_.readBefore(patch.node, reportBack(patch), send) : send(reportBack(patch));
    }
    for (const model::Eviction& eviction : actions.evictions) {
      writer_.evict(eviction, reportBack(eviction), recheck(eviction));
    }
    for (const model::PodPatch& patch : actions.podPatches) writer_.patchPod(patch, reportBack(patch), recheck(patch));
    for (const model::RepairCall& call : actions.repairCalls) {
      const auto send = [this, call](kube::Writer::Done done) {
        repairCalls_.send(call, std::move(done), recheck(call));
      };
      call.carriesOutAction() ? podReads_.readBefore(call.node, reportBack(call), send) : send(reportBack(call));
    }
    if (actions.handover) publish(*actions.handover);
    caches_->readHeartbeats(actions.heartbeatsToRead);
    for (const drain::Notice& notice : actions.notices) announce(context_, notice);
    if (!leading_) return;
    for (const drain::StateChange& change : actions.stateChanges) context_.telemetry.stateChanged(change);
  }

  template <class Write>
  kube::StillWanted recheck(const Write& write) {
    return [this, write] { return mayAct() && tell().stillWanted(write); };
  }

  template <class Write>
  kube::Writer::Done reportBack(const Write& write) {
    ++writesInFlight_;
    return [this, write](const model::Outcome& outcome) {
      tell().finished(write, outcome);
      if (--writesInFlight_ == 0 && stopping_) release();
    };
  }

  void release() {
    if (released_) elector_.release(std::exchange(released_, {}));
  }

  const policy::Settings settings_;
  const std::string flags_;
  const std::uint64_t seed_;
  std::atomic<bool> synced_ = false;
  bool leading_ = false;
  /// It leads, and has what the last leader left.
  bool tookOver_ = false;
  bool stopping_ = false;
  bool reconcilePosted_ = false;
  bool currentAtLastPing_ = false;
  std::size_t writesInFlight_ = 0;
  std::uint64_t pausesDealtWith_ = 0;
  std::string holder_;
  std::function<void()> released_;

  kube::Lifetime lifetime_;
  FaultLog faults_;
  const std::unique_ptr<drain::Engine> engine_;
  kube::Client client_;
  kube::Writer writer_;
  Context context_;
  Tenants tenants_{context_};
  NodeConditions conditions_{context_};
  RepairCalls repairCalls_{context_};
  PodReads podReads_{context_};
  HandoverCopy handoverCopy_{context_};
  std::optional<Caches> caches_;
  kube::Timer timer_;
  kube::Watchdog watchdog_;
  kube::Elector elector_;
};

Controller::Controller(kube::Executor& loop, kube::Executor& leaseLoop, kube::Transport& transport,
                       Telemetry& telemetry, const options::ServiceOptions& options, Identity identity)
    : impl_(std::make_unique<Impl>(loop, leaseLoop, transport, telemetry, options, std::move(identity))) {}

Controller::~Controller() = default;

bool Controller::synced() const {
  return impl_->synced();
}

bool Controller::stuck() const {
  return impl_->stuck();
}

Overview Controller::overview() const {
  return impl_->overview();
}

std::vector<drain::AlertQuery> Controller::alertQueries() const {
  return impl_->alertQueries();
}

void Controller::alertsAnswered(drain::AlertQuery query, model::AlertAnswer answer) {
  impl_->alertsAnswered(std::move(query), std::move(answer));
}

void Controller::wakeAll() {
  impl_->wakeAll();
}

void Controller::shutDown(std::function<void()> done) {
  impl_->shutDown(std::move(done));
}

}  // namespace draino::controller
