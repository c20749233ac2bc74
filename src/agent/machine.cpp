#include "machine.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>

#include "log.hpp"

namespace draino::agent {
namespace {

void logFailure(std::string_view step, int error) {
  log("error", fmt::format("the reboot failed: cannot {}: {}", step, std::generic_category().message(error)));
}

void runCommand(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return logFailure("run the command", error);

  int status = 0;
  waitpid(child, &status, 0);
  // A signal is how a shutdown ends it.
  if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
    log("error", fmt::format("the reboot failed: the command exited with status {}", WEXITSTATUS(status)));
}

}  // namespace

std::string readBootId(const Settings& settings) {
  std::string id;
  std::ifstream file(settings.bootIdFile);
  file.width(128);
  file >> id;
  return id;
}

model::ConditionStatus lookForSentinel(const Settings& settings) {
  std::error_code error;
  if (std::filesystem::exists(settings.sentinelFile, error)) return model::ConditionStatus::True;
  return error ? model::ConditionStatus::Unknown : model::ConditionStatus::False;
}

bool isNoted(const Settings& settings, const std::string& reboot) {
  std::string noted;
  std::ifstream file(settings.stateFile);
  return std::getline(file, noted) && noted == reboot;
}

bool note(const Settings& settings, const std::string& reboot) {
  if (settings.stateFile.empty()) return true;
  std::ofstream file(settings.stateFile);
  file << reboot << '\n' << std::flush;
  if (!file) logFailure("write the state file", errno);
  return file.good();
}

void reboot(const Settings& settings) {
  log("info", "rebooting");
  if (!settings.rebootCommand.empty()) return std::thread(runCommand, settings.rebootCommand).detach();
  if (kill(settings.systemdPid, settings.rebootSignal) != 0) logFailure("send the signal", errno);
}

}  // namespace draino::agent
