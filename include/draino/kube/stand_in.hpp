// Keeps one unreadable object from failing a whole list.
#pragma once

#include "draino/kube/kinds.hpp"

namespace draino::kube {

/// The kind, with a stand-in for each object that has a name but cannot be decoded. One such object then fails no list
/// or watch, and is not taken for deleted. A stand-in errs towards doing nothing.
template <class T>
Kind<T> withStandIns() = delete;

/// An ignored node that counts as cordoned, and as not ready.
template <>
Kind<model::Node> withStandIns();
/// A paused namespace.
template <>
Kind<model::Namespace> withStandIns();
/// A ConfigMap with no policy in it, which leaves the last accepted one in force.
template <>
Kind<model::ConfigMap> withStandIns();
/// A Lease that each write renews.
template <>
Kind<model::Heartbeat> withStandIns();

}  // namespace draino::kube
