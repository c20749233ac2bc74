#pragma once

#include <optional>

#include "draino/kube/informer.hpp"
#include "rig.hpp"

namespace draino::kube {

inline std::string named(std::string_view name, int version = 11) {
  return fmt::format(R"({{"metadata":{{"name":"{}","resourceVersion":"{}"}}}})", name, version);
}

inline std::string pageOf(std::string_view items, int version, std::string_view next = "") {
  return fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})", version, next, items);
}

inline std::string eventOf(std::string_view type, std::string_view object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

struct InformerRig : Rig {
  explicit InformerRig(bool optional = false, const Kind<model::ConfigMap>& kind = kindOf<model::ConfigMap>()) {
    Sink<model::ConfigMap> sink{[this](const std::vector<model::ConfigMap>& all) {
                                  std::string line = "replace";
                                  for (const auto& object : all) line += " " + object.name;
                                  note(line);
                                },
                                [this](const model::ConfigMap& object) { note("put " + object.name); },
                                [this](const model::ConfigMap& object) { note("remove " + object.name); },
                                [this](bool live) { note(live ? "live" : "stale"); },
                                [this](const std::string& message) { note(message); }};
    if (optional) sink.notServed = [this] { note("not served"); };
    sink.unreadable = [this](const std::string& message) { note("stand-in for " + message); };
    informer.emplace(client, InformerOptions{{.name = "a,b"}, 7}, std::move(sink), kind);
  }

  void note(std::string line) {
    journal.push_back(std::move(line));
    if (journal.size() == destroyAfter) informer.reset();
  }
  void open() {
    transport.last().head(200);
    executor.settle();
  }
  void stream(std::string_view bytes) {
    transport.last().data(bytes);
    executor.settle();
  }
  /// Lists `a` and `b` at version 10, and opens the watch.
  void sync() {
    reply(200, pageOf(named("a") + "," + named("b"), 10));
    open();
    REQUIRE(told() == "replace a b; live");
  }
  /// Waits for the question of how far the server is, and answers it.
  void serverIsAt(int version) {
    if (!checking()) untilNextRequest();
    REQUIRE(checking());
    reply(200, pageOf("", version));
  }
  bool checking() { return transport.last().targets("/default/") && transport.last().targets("limit=1&"); }
  bool listing() { return transport.last().targets("v1/configmaps?") && transport.last().targets("limit="); }
  bool watchingFrom(int version) { return transport.last().targets(fmt::format("&resourceVersion={}&", version)); }

  Client client{executor, transport};
  std::optional<Informer<model::ConfigMap>> informer;
  std::size_t destroyAfter = 0;
};

}  // namespace draino::kube
