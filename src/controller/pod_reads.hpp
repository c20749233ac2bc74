// Reads a node's pods afresh, just before its action.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "context.hpp"
#include "draino/kube/list.hpp"

namespace draino::controller {

/// A watch can be mute for a long time, and nothing undoes a reboot or a deletion.
class PodReads {
 public:
  explicit PodReads(const Context& context) : context_(context) {}

  /// Tells the engine what the server has on the node, and then calls `send`. If that cannot be read, the write is
  /// refused in its place.
  void readBefore(const std::string& node, kube::Writer::Done done, std::function<void(kube::Writer::Done)> send) {
    const std::uint64_t id = ++reads_;
    auto read = [this, id, node, done = std::move(done),
                 send = std::move(send)](kube::Listed<std::vector<model::Pod>> listed) {
      context_.loop.post(lifetime_.guard([this, id] { listers_.erase(id); }));
      if (!listed.error.empty()) return done({model::Outcome::Kind::Refused, listed.error});
      context_.tell().podsRead(node, std::move(listed.items));
      send(done);
    };
    listers_[id] = kube::list<model::Pod>(context_.client, {.fields = "spec.nodeName=" + node}, std::move(read));
  }

 private:
  const Context& context_;
  std::uint64_t reads_ = 0;
  std::map<std::uint64_t, std::unique_ptr<kube::Lister>> listers_;
  kube::Lifetime lifetime_;
};

}  // namespace draino::controller
