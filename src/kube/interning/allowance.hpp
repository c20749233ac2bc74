// Bounds the memory that one namespace's large pods can take.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace draino::kube {

/// Memory that is charged to a namespace until this is destroyed.
class Charge;

/// Charges the namespace for a part of a pod that is larger than usual. Null if its allowance does not stretch to
/// that. The accounts are the process's, as the interned values are. Thread-safe.
std::shared_ptr<const Charge> drawOnAllowance(const std::string& ns, std::size_t bytes);

}  // namespace draino::kube
