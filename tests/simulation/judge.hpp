// What the fake API server shows of each write.
#pragma once

#include <string>
#include <string_view>
#include "stage.hpp"

namespace draino::sim {

struct Eviction {
  /// NAMESPACE/NAME.
  std::string pod;
  std::string uid;
  Duration gracePeriod{};
};

inline constexpr const char* kStraggler = "limits: the write outlived its leader";

class Judge {
 public:
  virtual ~Judge() = default;

  virtual void writeSent(const Sender& /*sender*/) {}
  virtual void patchSent(const Sender& /*sender*/, std::string_view /*what*/) {}
  virtual void evictionSent(const Sender& /*sender*/, const Eviction& /*eviction*/) {}
  /// The creation of a remediation, or the deletion of a node.
  virtual void callSent(const Sender& /*sender*/, const std::string& /*node*/, const std::string& /*action*/) {}
  virtual void statusSent(const Sender& /*sender*/, const std::string& /*ns*/, const std::string& /*status*/) {}

  /// Each is called just before the server stores the change, and may note in `after` what is not served.
  virtual void leaseStored(const Sender& /*sender*/, const Lease& /*lease*/) {}
  virtual void nodePatched(const Sender& /*sender*/, const Node& /*before*/, Node& /*after*/) {}
  virtual void nodeDeleted(const Node& /*node*/) {}
  virtual void remediationMade(const Sender& /*sender*/, const Remediation& /*remediation*/) {}
  virtual void podPatched(const Sender& /*sender*/, const Pod& /*before*/, Pod& /*after*/) {}
  virtual void podPatchDenied(const Sender& /*sender*/, const Pod& /*pod*/) {}
  virtual void evicted(const Sender& /*sender*/, const Pod& /*pod*/, const Eviction& /*eviction*/) {}
};

}  // namespace draino::sim
