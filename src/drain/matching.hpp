#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stepper.hpp"

/// Keeps each node's rules, and each rule's count of nodes, in step with labels, policies and grants.
namespace draino::drain {

/// Whether no rule can tell the two apart.
bool selectedAlike(const model::Labels& a, const model::Labels& b);
/// Counts a node in every rule's figures, or with a `step` of -1 out of them. Returns the rules that cover it, in the
/// order of ownership.
std::vector<const Rule*> countNode(World& world, Stepper& stepper, const TrackedNode& tracked,
                                   const model::Labels& labels, int step);
/// Makes a change to a namespace's rules, and matches them against the nodes anew.
void changeRules(World& world, Stepper& stepper, const std::string& ns, const std::function<void()>& change);

}  // namespace draino::drain
