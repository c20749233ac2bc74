#include "draino/service/run.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <future>
#include <random>
#include <thread>

#include "alertmanager.hpp"
#include "draino/controller/controller.hpp"
#include "draino/http/connect.hpp"
#include "draino/http/post.hpp"
#include "draino/kube/event_loop.hpp"
#include "draino/kube/list.hpp"
#include "draino/kube/watchdog.hpp"
#include "json_log.hpp"
#include "metrics.hpp"
#include "probe_server.hpp"
#include "webhook.hpp"

namespace draino::service {
namespace {

using controller::Level;

// A server that does not compress may send a whole page as one chunk, which the transport gathers before any limit on
// pages applies.
constexpr std::size_t kMaxChunkBytes = kube::kMaxObjectBytes + (std::size_t{1} << 20);
constexpr auto kScrapePatience = std::chrono::seconds(5);
// Short, as the process cannot end while the poller waits for a loop that has stopped.
constexpr auto kPollerPatience = std::chrono::seconds(1);
constexpr auto kExitWithin = std::chrono::milliseconds(1800);

class LogAndCount final : public controller::Telemetry {
 public:
  LogAndCount(JsonLog& log, Metrics& metrics, std::optional<Webhook>& webhook)
      : log_(log), metrics_(metrics), webhook_(webhook) {}

  void log(Level level, std::string_view message, const controller::Fields& fields) override {
    log_.write(level, message, fields);
  }
  void noticed(const drain::Notice& notice) override { metrics_.count(notice); }
  void stateChanged(const drain::StateChange& change) override {
    if (webhook_) webhook_->send(change, std::chrono::floor<model::Duration>(std::chrono::system_clock::now()));
  }
  void requested(const kube::Observation& request) override {
    metrics_.count(request);
    if (!log_.wants(Level::Debug)) return;
    log_.write(Level::Debug, "request",
               {{"verb", std::string(request.verb)},
                {"resource", std::string(request.resource)},
                {"status", std::to_string(request.status)},
                {"took", model::formatDuration(request.took)}});
  }
  void tenantPresent(const std::string& ns, bool present) override { metrics_.setTenant(ns, present); }

 private:
  JsonLog& log_;
  Metrics& metrics_;
  std::optional<Webhook>& webhook_;
};

std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

controller::Identity identify(const kubeconfig::Connection& connection) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  // A pod's host name is its name, unless its spec says otherwise.
  const std::string name = environment("POD_NAME").value_or(host.data());
  std::random_device device;
  const std::uint64_t seed = std::uniform_int_distribution<std::uint64_t>()(device);
  return {fmt::format("{}_{:016x}", name, seed),
          {environment("POD_NAMESPACE").value_or(connection.defaultNamespace), name},
          seed};
}

controller::Fields summary(const options::ServiceOptions& options, const kubeconfig::Connection& connection) {
  const policy::Settings& settings = options.settings;
  const auto orNone = [](const std::string& text) { return text.empty() ? "none" : text; };
  return {{"version", DRAINO_VERSION},
          {"server", connection.server.url()},
          {"credentials", connection.source},
          {"lease", settings.ownNamespace + '/' + settings.installation},
          {"configName", orNone(settings.configName)},
          {"defaultGrant", orNone(settings.defaultAllowedNodes)},
          {"webhook", options.webhookUrlFile.empty() ? "none" : "on"},
          {"platformPolicy", settings.platform ? "on" : "none"},
          {"dryRun", settings.defaults.dryRun ? "true" : "false"},
          {"flags", fmt::format("{}", fmt::join(options.settingsArgs, " "))}};
}

/// From another thread. Empty if the loop does not get to it in time.
template <class Read>
auto readOnLoop(kube::EventLoop& loop, model::Duration patience, Read read) -> std::optional<decltype(read())> {
  const auto task = std::make_shared<std::packaged_task<decltype(read())()>>(std::move(read));
  auto answer = task->get_future();
  loop.post([task] { (*task)(); });
  if (answer.wait_for(patience) != std::future_status::ready) return std::nullopt;
  return answer.get();
}

Page scrape(kube::EventLoop& loop, const controller::Controller& controller, const Metrics& metrics,
            const std::optional<Webhook>& webhook) {
  const auto overview = readOnLoop(loop, kScrapePatience, [&controller] { return controller.overview(); });
  if (!overview) return {503, "the loop is busy\n"};
  return {200, metrics.render(*overview, webhook ? webhook->counts() : WebhookCounts()),
          "text/plain; version=0.0.4; charset=utf-8"};
}

AlertPoller::Core alertsOf(kube::EventLoop& loop, controller::Controller& controller) {
  return {[&] {
            return readOnLoop(loop, kPollerPatience, [&controller] { return controller.alertQueries(); })
                .value_or(std::vector<drain::AlertQuery>());
          },
          [&](drain::AlertQuery query, model::AlertAnswer answer) {
            loop.post([&controller, query = std::move(query), answer = std::move(answer)] {
              controller.alertsAnswered(query, answer);
            });
          }};
}

model::Result<AlertmanagerAddress> connectAlertmanager(const options::ServiceOptions& options) {
  if (!options.alertmanagerUrl.empty() && !options.alertmanagerUrlFile.empty()) {
    return model::Error{"give --alertmanager-url or --alertmanager-url-file, not both"};
  }
  AlertmanagerAddress address(options.alertmanagerUrl, options.alertmanagerUrlFile);
  if (address.isSet()) {
    if (const auto client = address.client(); !client) return client.error();
  } else if (!options.settings.defaults.holdOnAlerts.empty()) {
    return model::Error{"--hold-on-alert needs --alertmanager-url"};
  }
  return address;
}

std::optional<model::Error> checkWebhook(const std::string& file) {
  if (file.empty()) return std::nullopt;
  const auto address = Webhook::readAddress(file);
  const auto client = address ? WebClient::to(*address) : address.error();
  return client ? std::nullopt : std::optional(model::Error{"--webhook-url-file: " + client.error().message});
}

sigset_t stopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

/// Calls `stop` on SIGTERM or SIGINT, and then ends the process if it has not wound down in time.
class StopSignal {
 public:
  explicit StopSignal(std::function<void()> stop)
      : thread_([this, stop = std::move(stop)] {
          const sigset_t signals = stopSignals();
          int received = 0;
          sigwait(&signals, &received);
          stop();
          if (woundDown_.get_future().wait_for(kExitWithin) != std::future_status::ready) std::_Exit(0);
        }) {}
  /// Only after the signal.
  ~StopSignal() {
    woundDown_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> woundDown_;
  std::thread thread_;
};

int fail(JsonLog& log, const model::Error& error) {
  log.write(Level::Error, error.message);
  return 1;
}

int serve(const options::ServiceOptions& options) {
#ifdef M_ARENA_MAX
  // One thread decodes what another keeps. With a heap each, neither could use what the other has freed.
  mallopt(M_ARENA_MAX, 1);
#endif
  JsonLog log(options.debug);
  for (const std::string& warning : options.warnings) log.write(Level::Warning, warning);
  const auto connection = kubeconfig::load({.path = options.kubeconfig, .master = options.master});
  if (!connection) return fail(log, connection.error());
  auto alertmanager = connectAlertmanager(options);
  if (!alertmanager) return fail(log, alertmanager.error());
  if (const auto fault = checkWebhook(options.webhookUrlFile)) return fail(log, *fault);

  // Every thread inherits this, which leaves the signals to StopSignal.
  const sigset_t signals = stopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // First, so that its time limit covers the destruction of all the rest.
  std::optional<StopSignal> stopSignal;
  kube::EventLoop loop;
  kube::EventLoop leaseLoop;
  auto transport = http::connect(*connection, {.maxChunkBytes = kMaxChunkBytes});
  if (!transport) return fail(log, transport.error());
  Metrics metrics;
  std::optional<Webhook> webhook;
  if (!options.webhookUrlFile.empty()) webhook.emplace(options.webhookUrlFile, log);
  LogAndCount telemetry(log, metrics, webhook);
  controller::Controller controller(loop, leaseLoop, **transport, telemetry, options, identify(*connection));

  http::postToIoThread([] { pthread_setname_np(pthread_self(), "draino-io"); });
  const kube::Watchdog ioWatchdog(leaseLoop, http::postToIoThread);

  const auto health = [&]() -> Page {
    if (ioWatchdog.stuck()) return {500, "the I/O thread is stuck\n"};
    if (leaseLoop.busyFor() >= kube::kStuckAfter) return {500, "the Lease's thread is stuck\n"};
    return controller.stuck() ? Page{500, "the loop is stuck\n"} : Page{200, "ok\n"};
  };
  const auto readiness = [&] {
    if (const Page page = health(); page.status != 200) return Page{503, page.body};
    return controller.synced() ? Page{200, "ok\n"} : Page{503, "the caches are not synced yet\n"};
  };
  ProbeServer server({{"/healthz", health},
                      {"/readyz", readiness},
                      {"/metrics", [&] { return scrape(loop, controller, metrics, webhook); }}});
  const auto port = server.listen(options.listenHost, options.listenPort);
  if (!port) return fail(log, port.error());

  controller::Fields fields = summary(options, *connection);
  fields.emplace_back("port", std::to_string(*port));
  log.write(Level::Info, "starting", fields);
  stopSignal.emplace([&] {
    log.write(Level::Info, "stopping");
    loop.post([&] { controller.shutDown([&] { loop.stop(); }); });
  });
  const AlertPoller alertPoller(std::move(*alertmanager), options.alertmanagerWarmUp, alertsOf(loop, controller));
  std::thread renewing([&] { leaseLoop.run(); });
  loop.run();
  leaseLoop.stop();
  renewing.join();
  return 0;
}

}  // namespace

int run(const std::vector<std::string>& args) {
  const auto options = options::parseServiceOptions(args, environment);
  if (!options) {
    fmt::print(stderr, "draino: {}\n", options.error().message);
    return 2;
  }
  if (options->printAndExit.empty()) return serve(*options);
  fmt::print("{}", options->printAndExit);
  return 0;
}

}  // namespace draino::service
