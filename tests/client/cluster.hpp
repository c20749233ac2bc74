#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <optional>
#include <random>

#include "draino/http/connect.hpp"
#include "draino/kube/event_loop.hpp"
#include "draino/kube/list.hpp"
#include "draino/kube/writer.hpp"

namespace draino::kube {

using namespace std::chrono_literals;

inline std::unique_ptr<Transport> connectToTestCluster() {
  // Without this check, the tests would write to whichever cluster the user's own kubeconfig names.
  REQUIRE_MESSAGE(!kubeconfig::processEnvironment("DRAINO_CLUSTER_DIR").empty(), "run under scripts/with-cluster");
  auto connection = kubeconfig::load({});
  REQUIRE_MESSAGE(connection, connection.error().message);
  auto transport = http::connect(std::move(*connection));
  REQUIRE_MESSAGE(transport, transport.error().message);
  return std::move(*transport);
}

/// The real API server, with no controllers, and a namespace of the test's own. The loop runs only inside until().
struct Cluster {
  Cluster() { create("/api/v1/namespaces", ns); }

  void until(const std::function<bool()>& holds) {
    const model::Instant deadline = loop.now().steady + 2min;
    Timer pause(loop);
    while (!holds()) {
      REQUIRE(loop.now().steady < deadline);
      pause.after(5ms, [this] { loop.stop(); });
      loop.run();
    }
  }

  /// Gives `start` a callback, and returns what that is called with.
  template <class T, class Start>
  T await(Start start) {
    std::optional<T> result;
    start([&](T value) { result.emplace(std::move(value)); });
    until([&] { return result.has_value(); });
    return std::move(*result);
  }

  template <class T>
  T get(Scope scope) {
    std::unique_ptr<Lister> lister;
    return await<Listed<std::vector<T>>>([&](auto done) { lister = list<T>(client, scope, done); }).items.at(0);
  }

  void call(const std::string& method, const std::string& path, const std::string& body = "") {
    const char* type = method == "PATCH" ? "application/merge-patch+json" : "application/json";
    const auto reply = await<Reply>([&](auto done) { client.send({method, path, {method, path, type, body}}, done); });
    REQUIRE_MESSAGE(reply.ok(), reply.message);
  }

  void create(const std::string& path, std::string_view name, std::string_view spec = "{}") {
    call("POST", path,
         fmt::format(R"({{"metadata":{{"name":"{0}","labels":{{"app":"{0}"}}}},"spec":{1}}})", name, spec));
  }

  std::string path(std::string_view rest, std::string_view root = "/api/v1") const {
    return fmt::format("{}/namespaces/{}/{}", root, ns, rest);
  }

  model::Pod runPod(const std::string& name) {
    create(path("pods"), name, R"({"nodeName":"n1","containers":[{"name":"c","image":"i"}]})");
    call("PATCH", path("pods/" + name + "/status"),
         R"({"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}})");
    return get<model::Pod>({ns, name});
  }

  std::string kubectl(std::string_view arguments) const {
    FILE* pipe = popen(fmt::format("kubectl -n {} {}", ns, arguments).c_str(), "r");
    REQUIRE(pipe != nullptr);
    std::string output;
    for (std::array<char, 4096> line{}; fgets(line.data(), line.size(), pipe) != nullptr;) output += line.data();
    CHECK(pclose(pipe) == 0);
    return output;
  }

  std::string ns = fmt::format("client-{:x}", std::random_device()());
  EventLoop loop;
  std::unique_ptr<Transport> transport = connectToTestCluster();
  Client client{loop, *transport};
  Writer writer{client, {.timeout = 1min}};
};

}  // namespace draino::kube
