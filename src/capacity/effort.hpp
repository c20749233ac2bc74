// Bounds the work of one placement, so that no pod can stall the service.
#pragma once

#include <cstddef>
#include <exception>
#include <vector>

#include "draino/model/constraints.hpp"

namespace draino::capacity {

/// Thrown by Effort. It never leaves a placement.
struct TooMuchWork : std::exception {};

/// The work that may still go into placing pods, in steps of about one comparison of labels. Steps are counted, and
/// not time, so that the same cluster always gives the same answer.
class Effort {
 public:
  void allow(std::size_t steps) { left_ = steps; }
  void spend(std::size_t steps) {
    if (steps > left_) {
      left_ = 0;
      throw TooMuchWork();
    }
    left_ -= steps;
    spent_ += steps;
  }
  std::size_t spent() const { return spent_; }

 private:
  std::size_t left_ = 0;
  std::size_t spent_ = 0;
};

/// The steps that one match takes.
std::size_t stepsOf(const model::Selector& selector);
std::size_t stepsOf(const model::NodeAffinity& affinity);
std::size_t stepsOf(const model::PodAffinityTerm& term);
std::size_t stepsOf(const std::vector<model::PodAffinityTerm>& terms);

template <class T>
std::size_t stepsOf(const std::optional<T>& constraint) {
  return constraint ? stepsOf(*constraint) : 0;
}

}  // namespace draino::capacity
