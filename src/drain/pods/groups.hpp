// Lets one group of a replicated service go at a time.
#pragma once

#include <string>
#include "view/service_view.hpp"

namespace draino::drain {

/// Why the gang may not go now for the sake of its service. Usually empty.
std::string whyServiceKeeps(const ServiceView& view, const Gang& gang);
/// The same before its turn, when it holds even for a group that is not Ready: that one may be about to serve.
std::string whyServiceKeepsTurn(const ServiceView& view, const Gang& gang);

/// Whether the service has another group, all of whose pods are Ready.
bool hasOtherGroupUp(const ServiceView& view, const Gang& gang);

}  // namespace draino::drain
