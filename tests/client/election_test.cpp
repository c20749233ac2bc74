#include "cluster.hpp"
#include "draino/kube/elector.hpp"
#include "draino/kube/lease.hpp"

namespace draino::kube {
namespace {

struct Candidate {
  Candidate(Cluster& cluster, std::string identity, model::Duration lease)
      : elector(cluster.loop, *cluster.transport,
                {cluster.ns, "draino", std::move(identity), lease, lease * 2 / 3, 100ms, 1min},
                {[this](model::Labels annotations) { found = std::move(annotations); }, [] {},
                 [this](std::string holder) { behind = std::move(holder); },
                 [](const std::string& message) { MESSAGE(message); }}) {}

  std::optional<model::Labels> found;
  std::string behind;
  Elector elector;
};

struct Election : Cluster {
  std::optional<Lease> lease() {
    return *await<FoundLease>([&](auto done) { readLease(client, ns, "draino", done); });
  }
  std::string leasePath(std::string_view rest = "/draino") {
    return path("leases", "/apis/coordination.k8s.io/v1") + std::string(rest);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Election, "a released Lease passes at once to the standby, with what was published") {
  CHECK(!lease());
  Candidate first(*this, "first", 1h);
  until([&] { return first.found.has_value(); });
  Candidate second(*this, "second", 1h);
  until([&] { return second.behind == "first"; });
  CHECK((first.elector.mayWrite() && !second.elector.mayWrite()));

  call("PATCH", leasePath(), R"({"metadata":{"labels":{"someone":"else"}}})");
  CHECK(await<bool>([&](auto done) { first.elector.publish({{"draino/handover", "{}"}}, done); }));
  await<bool>([&](auto done) { first.elector.release([done] { done(true); }); });
  until([&] { return second.found.has_value(); });
  CHECK(second.found->has("draino/handover", "{}"));
  CHECK((!first.elector.mayWrite() && second.elector.mayWrite()));
  const Lease stored = lease().value();
  CHECK((stored.holder == "second" && stored.duration == 1h && stored.renewTime && stored.transitions == 1));
  CHECK(stored.labels.has("someone", "else"));
}

TEST_CASE_FIXTURE(Election, "a dead holder's Lease is taken over, whatever its clock said") {
  create(leasePath(""), "draino",
         R"({"holderIdentity":"dead","leaseDurationSeconds":1,"renewTime":"2999-01-01T00:00:00.000000Z"})");
  Candidate heir(*this, "heir", 1h);
  until([&] { return heir.elector.mayWrite(); });
  CHECK(heir.behind == "dead");
}

TEST_CASE_FIXTURE(Election, "a leader puts back a Lease that was deleted") {
  Candidate leader(*this, "leader", 1h);
  until([&] { return leader.elector.mayWrite(); });
  CHECK(await<bool>([&](auto done) { leader.elector.publish({{"kept", "yes"}}, done); }));
  call("DELETE", leasePath());
  until([&] { return lease().has_value(); });
  CHECK(lease()->annotations.has("kept"));
}

}  // namespace draino::kube
