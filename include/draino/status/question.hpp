// Reads and writes a tenant's question to the service, and the answer.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"
#include "draino/plan/answerer.hpp"

/// The texts of `draino/question` and `draino/answer`: see docs/formats.md. A tenant can write both.
namespace draino::status {

inline constexpr std::size_t kMostQuestionBytes = std::size_t{16} * 1024;
inline constexpr std::size_t kMostAskedNodes = drain::kMostListedNodes;

std::string encode(const plan::Question& question);
model::Result<plan::Question> decodeQuestion(std::string_view text);

/// At most 48 KiB: what does not fit is left out from the end of each list, and a note says so.
std::string encode(const plan::Answer& answer);
model::Result<plan::Answer> decodeAnswer(std::string_view text);

/// The id of a question of any version. Empty if it has none, and so cannot be answered.
std::string idOfQuestion(std::string_view text);
/// Looks only at the start of the text.
bool isAnswerTo(std::string_view answer, std::string_view id);

}  // namespace draino::status
