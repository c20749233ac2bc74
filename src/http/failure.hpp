// Turns cpprestsdk's errors into messages that name the cause.
#pragma once

#include <string>
#include <string_view>

namespace draino::http {

/// The cause behind one of cpprestsdk's errors, which name only the step that failed and a number of no fixed category.
std::string explainFailure(std::string_view step, int code);

}  // namespace draino::http
