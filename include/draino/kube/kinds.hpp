// The kinds that can be read: where each is served, and how it is decoded.
#pragma once

#include <cstddef>
#include <string_view>

#include "draino/kube/fields.hpp"
#include "draino/model/node.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/quota.hpp"

namespace draino::kube {

class Json;

/// Where the API serves a kind.
struct Resource {
  /// Such as `v1` or `policy/v1`.
  std::string_view apiVersion;
  std::string_view kind;
  std::string_view plural;
  std::size_t pageSize = 500;
  /// If set, only this namespace is read.
  std::string_view onlyNamespace;
  /// Never read without a name in the field selector.
  bool onlyByName = false;
  /// If set, lists and watches ask for protobuf.
  Fields fields;
};

template <class T>
struct Kind {
  Resource resource;
  /// Thread-safe. Throws if the object is malformed.
  T (*decode)(const Json& object);
  /// If set, gives what stands in for an object that `decode` refuses. It may throw too.
  T (*standIn)(const Json& object) = nullptr;
};

/// To add a kind, declare it here and define it beside its decoder. Informer, list and Snapshot then work for it.
/// Where several kinds decode to one type, pass them the Kind as their last argument instead.
template <class T>
Kind<T> kindOf() = delete;

template <>
Kind<model::Node> kindOf();
template <>
Kind<model::Pod> kindOf();
template <>
Kind<model::Namespace> kindOf();
template <>
Kind<model::ConfigMap> kindOf();
template <>
Kind<model::Pdb> kindOf();
template <>
Kind<model::Heartbeat> kindOf();
template <>
Kind<model::Deployment> kindOf();
template <>
Kind<model::Service> kindOf();
template <>
Kind<model::Quota> kindOf();

Kind<model::WorkloadSize> workloadKind(model::WorkloadKind kind);

}  // namespace draino::kube
