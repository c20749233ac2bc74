// The verbs of `drainoctl roll`.
#pragma once

#include "commands/roll/work_reader.hpp"

namespace draino::cli {

Exit followWork(const Invocation& call, Source& source, WorkReader& reader);
Exit pauseWork(const Invocation& call, Source& source, WorkReader& reader);
Exit resumeWork(const Invocation& call, Source& source, WorkReader& reader);
Exit reportWork(const Invocation& call, Source& source, WorkReader& reader);

/// What `roll report` prints with -o csv, or else with -o json.
std::string reportText(const WorkReading& reading, bool asCsv);

}  // namespace draino::cli
