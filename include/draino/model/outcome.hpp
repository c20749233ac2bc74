// The result of a write to the API server.
#pragma once

#include <cstdint>
#include <string>

#include "draino/model/time.hpp"

namespace draino::model {

/// What became of a write.
struct Outcome {
  enum class Kind : std::uint8_t {
    Done,
    /// 404.
    Gone,
    /// 409: the resourceVersion or UID precondition failed, perhaps because this very write had been applied.
    Conflict,
    /// An eviction's 429 with the cause DisruptionBudget.
    BudgetRefused,
    /// An eviction's 500 for a pod under several budgets, which no retry mends.
    SeveralBudgets,
    /// Certainly not applied: any other 4xx.
    Refused,
    /// Never sent, because the sender withdrew it.
    Withdrawn,
    /// May have been applied, or may yet be: a timeout, a cut reply or a 5xx.
    Unknown,
  };

  Kind kind = Kind::Done;
  /// The cause, on one line. For a 403 it names the verb and the resource.
  std::string message;
  /// Of the object, after a patch that is Done.
  std::string resourceVersion;
  Duration retryAfter{};
  /// It was Refused for what it asks, by RBAC, validation or admission, and so would be again.
  bool lasting = false;
  /// By RBAC, as far as can be told.
  bool forbidden = false;
};

}  // namespace draino::model
