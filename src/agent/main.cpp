#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "agent.hpp"
#include "draino/http/connect.hpp"
#include "draino/kube/event_loop.hpp"
#include "draino/model/text.hpp"
#include "log.hpp"
#include "machine.hpp"

namespace draino::agent {
namespace {

int fail(const std::string& cause) {
  log("error", cause);
  return 1;
}

int serve(const Settings& settings) {
  if (readBootId(settings).empty()) return fail("--boot-id-file: cannot read " + model::quote(settings.bootIdFile));
  const auto connection = kubeconfig::load({.path = settings.kubeconfig});
  if (!connection) return fail(connection.error().message);
  const auto transport = http::connect(*connection);
  if (!transport) return fail(transport.error().message);

  // It holds nothing that must be saved.
  for (const int stop : {SIGTERM, SIGINT}) std::signal(stop, [](int /*signal*/) { std::_Exit(0); });
  kube::EventLoop loop;
  kube::Client client(loop, **transport);
  Agent agent(client, settings);
  loop.run();
  return 0;
}

}  // namespace
}  // namespace draino::agent

int main(int count, char** words) try {
  const auto settings = draino::agent::parseSettings({words + 1, words + count});
  if (!settings) {
    fmt::print(stderr, "draino-agent: {}\n", settings.error().message);
    return 2;
  }
  if (settings->printAndExit.empty()) return draino::agent::serve(*settings);
  fmt::print("{}", settings->printAndExit);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "draino-agent: %s\n", error.what());
  return 1;
}
