// Recognizes the nodes of the control plane.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "draino/model/labels.hpp"
#include "draino/model/names.hpp"

namespace draino::model {

struct ControlPlaneLabel {
  std::string_view key;
  /// If empty, any value counts.
  std::string_view value;
};

/// How the common distributions mark the nodes that run the API server or etcd. A key may come more than once.
inline constexpr std::array<ControlPlaneLabel, 11> kControlPlaneLabels{{
    {names::kControlPlane, ""},
    {"node-role.kubernetes.io/master", ""},            // OpenShift, and older kubeadm and k3s
    {"node-role.kubernetes.io/controlplane", ""},      // RKE
    {"node-role.kubernetes.io/etcd", ""},              // RKE, RKE2 and k3s
    {"node-role.kubernetes.io/api-server", ""},        // kOps
    {"kubernetes.io/role", "master"},                  // kOps and AKS Engine
    {"kubernetes.io/role", "control-plane"},           // The same label, under the role's newer name
    {"node.kubernetes.io/microk8s-controlplane", ""},  // MicroK8s
    {"node.kubernetes.io/master", ""},                 // Installers whose kubelets label themselves
    {"node.kubernetes.io/controller", ""},             // Typhoon
    {"node.k0sproject.io/role", "control-plane"},      // k0s
}};

inline bool isControlPlane(const Labels& labels) {
  return std::ranges::any_of(kControlPlaneLabels, [&](const ControlPlaneLabel& label) {
    return label.value.empty() ? labels.has(label.key) : labels.has(label.key, label.value);
  });
}

}  // namespace draino::model
