#include "draino/service/run.hpp"

int main(int argc, char** argv) {
  return draino::service::run({argv + 1, argv + argc});
}
