// The fake API server: it stores what the service writes, and shows each write to the judge.
#pragma once

#include <string>
#include <vector>

#include "draino/kube/transport.hpp"
#include "judge.hpp"

namespace draino::sim {

/// A request's path and query.
struct Target {
  explicit Target(const std::string& text);

  std::string ns;
  std::string resource;
  std::string name;
  std::string subresource;
  Strings query;

  /// Empty unless it asks for the pods of one node.
  std::string nodeOfPods() const;
};

struct Response {
  int status = 200;
  std::string body = "{}";
};

Response refusal(int status, const std::string& message, const std::string& cause = "");
Eviction readEviction(const Target& target, const std::string& text);

/// Answers every request but a watch, at once, and shows each write to the judge.
class ApiServer {
 public:
  ApiServer(Stage& stage, Judge& judge) : stage_(stage), judge_(judge) {}

  /// Null for a kind that is not served.
  Feed* feedOf(const std::string& resource);
  /// Lets the judge see a request as it leaves the replica, whatever becomes of it.
  void sent(const Sender& sender, const Target& target, const kube::HttpRequest& request);
  Response handle(const Sender& sender, const Target& target, const kube::HttpRequest& request);

 private:
  Response list(const Target& target);
  Response getLease(const Target& target);
  Response storeLease(const Sender& sender, const Target& target, const std::string& body);
  /// Of the Lease that keeps a copy of the handover.
  Response storeCopy(const Target& target, const std::string& body);
  Response patchNode(const Sender& sender, const Target& target, const std::string& body);
  Response deleteNode(const Target& target, const std::string& body);
  Response writeRemediation(const Sender& sender, const Target& target, const kube::HttpRequest& request);
  Response patchConfigMap(const Target& target, const std::string& body);
  Response patchPod(const Sender& sender, const Target& target, const kube::HttpRequest& request);
  Response evict(const Sender& sender, const Target& target, const std::string& body);

  Stage& stage_;
  Judge& judge_;
};

}  // namespace draino::sim
