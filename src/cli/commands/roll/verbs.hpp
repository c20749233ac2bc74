// The verbs of `drainoctl roll`.
#pragma once

#include "commands/roll/work_reader.hpp"

namespace draino::cli {

Exit followWork(const Invocation& call, Source& source, WorkReader& reader);
Exit pauseWork(const Invocation& call, Source& source, WorkReader& reader);
Exit resumeWork(const Invocation& call, Source& source, WorkReader& reader);
Exit reportWork(const Invocation& call, Source& source, WorkReader& reader);

}  // namespace draino::cli
