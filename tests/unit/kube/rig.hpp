#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <string>
#include <vector>

#include "draino/kube/client.hpp"
#include "support/scripted_transport.hpp"
#include "support/virtual_executor.hpp"

namespace draino::kube {

using namespace std::chrono_literals;
using Sent = test::ScriptedTransport::Sent;

/// Virtual time, a scripted server, and a journal of what the code under test told its owner.
struct Rig {
  /// Answers the latest request, and lets that take effect.
  void reply(int status, std::string_view body, model::Duration retryAfter = {}) {
    transport.last().reply(status, body, retryAfter);
    executor.settle();
  }
  /// Lets time pass until another request is sent, and says how long that took.
  model::Duration untilNextRequest() {
    const model::Instant start = executor.now().steady;
    for (const std::size_t before = transport.sent.size(); transport.sent.size() == before;) {
      if (executor.step()) continue;
      REQUIRE(executor.nextDue());
      executor.skip(*executor.nextDue() - executor.now().steady);
    }
    return executor.now().steady - start;
  }
  /// What has been noted since the last call.
  std::string told() { return fmt::to_string(fmt::join(std::exchange(journal, {}), "; ")); }

  test::VirtualExecutor executor;
  test::ScriptedTransport transport;
  std::vector<std::string> journal;
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace draino::kube
