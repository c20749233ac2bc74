// Lets a caller run work on the transport's thread.
#pragma once

#include <functional>

namespace draino::http {

/// Runs `work` on the thread that serves every transport, behind what is waiting there. A transport must exist.
void postToIoThread(std::function<void()> work);

}  // namespace draino::http
