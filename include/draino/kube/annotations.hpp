// Reads and writes what the service stores in annotations.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "draino/model/handover.hpp"
#include "draino/model/history.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/record.hpp"
#include "draino/model/request.hpp"
#include "draino/model/result.hpp"
#include "draino/model/roll_control.hpp"

/// The JSON that the service keeps in annotations: see docs/formats.md.
namespace draino::kube {

std::string encodeRecord(const model::Record& record);
/// Refuses damaged text and any version but 1. Unknown fields are ignored.
model::Result<model::Record> decodeRecord(std::string_view text);

std::string encodeHandover(const model::Handover& handover);
model::Result<model::Handover> decodeHandover(std::string_view text);

std::string encodeDetachment(const model::Detachment& detachment);
model::Result<model::Detachment> decodeDetachment(std::string_view text);

inline constexpr std::size_t kMostRequestBytes = 4096;
std::string encodeRequest(const model::DrainRequest& request);
/// Text that does not start with `{` is the reason.
model::Result<model::DrainRequest> decodeRequest(std::string_view text);

std::string encodeHistory(const model::History& history);
model::Result<model::History> decodeHistory(std::string_view text);

std::string encodeDoneWork(const model::DoneWork& done);
model::Result<model::DoneWork> decodeDoneWork(std::string_view text);

std::string encodeTurns(const model::Turns& turns);
model::Result<model::Turns> decodeTurns(std::string_view text);

inline constexpr std::size_t kMostRollControlBytes = std::size_t{16} * 1024;
std::string encodeRollControl(const model::RollControl& control);
/// What cannot be read gives one with an `error`.
model::RollControl decodeRollControl(std::string_view text);

/// An installation, known by its Lease.
struct Installation {
  std::string ns;
  std::string name;

  bool operator==(const Installation&) const = default;
};

struct Lease;

/// Every leader publishes its flags on its Lease. Any other Lease must count as a missing one: a tenant can name any in
/// its status, and would else learn whether it is renewed.
bool isOfInstallation(const Lease& lease);

/// `installation: {namespace, name}` of a `draino/status` text. Empty if that is missing or damaged.
std::optional<Installation> installationOf(std::string_view status);

}  // namespace draino::kube
