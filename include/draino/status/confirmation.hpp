// How the service learns that a question's asker still waits: it sets a challenge, which the asker repeats.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

/// See docs/formats.md. Only the service measures time here, so no two clocks need agree.
namespace draino::status {

/// From when the service sends a challenge until the last write to a node that it allows.
inline constexpr std::chrono::seconds kChallengeLife{5};

/// An encoded question, as one that must be confirmed. `challenge` is empty until the service has set one.
std::string withConfirmation(std::string_view question, std::string_view challenge);
/// The challenge that a question repeats. None if its asker does not offer to confirm it.
std::optional<std::string> confirmationOf(std::string_view question);

/// For `draino/answer`, though it does not count as an answer.
std::string encodeChallenge(std::string_view id, std::string_view challenge);
/// Empty unless `answer` is a challenge to that question.
std::string challengeTo(std::string_view answer, std::string_view id);

}  // namespace draino::status
