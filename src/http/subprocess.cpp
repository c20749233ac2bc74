#include "subprocess.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <optional>
#include <system_error>
#include <vector>

#include "draino/model/text.hpp"

namespace draino::http {
namespace {

constexpr std::size_t kMaxOutputBytes = std::size_t{1} << 20;
constexpr int kPollMilliseconds = 10;

std::vector<std::string> environmentFor(const kubeconfig::ExecPlugin& plugin) {
  std::map<std::string, std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    entries.emplace(text.substr(0, text.find('=')), text);
  }
  for (const auto& [name, value] : plugin.env) entries[name] = fmt::format("{}={}", name, value);
  std::vector<std::string> environment;
  environment.reserve(entries.size());
  for (auto& [name, text] : entries) environment.push_back(std::move(text));
  return environment;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A program in a process group of its own, which is killed if the program has not ended by the time this goes.
class Child {
 public:
  Child() = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (pid_ > 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    closeOutput();
  }

  /// Returns an errno value, or 0.
  int start(const kubeconfig::ExecPlugin& plugin) {
    std::array<int, 2> pipe{};
    if (pipe2(pipe.data(), O_CLOEXEC) != 0) return errno;
    output_ = pipe[0];

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, pipe[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // Asio's sockets are not closed on exec.
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    std::vector<std::string> arguments = plugin.args;
    arguments.insert(arguments.begin(), plugin.command);
    std::vector<std::string> environment = environmentFor(plugin);
    const int error = posix_spawnp(&pid_, plugin.command.c_str(), &files, &attributes, pointersTo(arguments).data(),
                                   pointersTo(environment).data());
    if (error != 0) pid_ = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(pipe[1]);
    return error;
  }

  /// Appends what arrives within the wait, and says whether anything did.
  bool read(std::string& output, int waitMilliseconds) {
    pollfd readable{.fd = output_, .events = POLLIN};
    if (poll(&readable, 1, waitMilliseconds) <= 0) return false;
    std::array<char, 4096> buffer{};
    const ssize_t size = ::read(output_, buffer.data(), buffer.size());
    if (size == 0) closeOutput();
    if (size > 0) output.append(buffer.data(), static_cast<std::size_t>(size));
    return size > 0;
  }

  std::optional<int> exitStatus() {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == 0) return std::nullopt;
    pid_ = 0;
    return status;
  }

 private:
  void closeOutput() {
    if (output_ >= 0) close(output_);
    output_ = -1;
  }

  pid_t pid_ = 0;
  int output_ = -1;
};

}  // namespace

model::Result<std::string> captureOutput(const kubeconfig::ExecPlugin& plugin, model::Duration timeLimit,
                                         const std::stop_token& stop) {
  Child child;
  if (const int error = child.start(plugin); error != 0) {
    const bool hint = error == ENOENT && !plugin.installHint.empty();
    return model::Error{fmt::format("cannot be run: {}{}", std::generic_category().message(error),
                                    hint ? ". " + model::printable(plugin.installHint, 512) : "")};
  }
  const auto deadline = std::chrono::steady_clock::now() + timeLimit;
  std::string output;
  std::optional<int> status;
  // The plugin's exit ends the wait, since a helper that it leaves behind may keep the pipe open.
  for (bool more = true; more || !status;) {
    if (!status) status = child.exitStatus();
    more = child.read(output, status ? 0 : kPollMilliseconds);
    if (output.size() > kMaxOutputBytes) return model::Error{"printed more than 1 MiB"};
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      return model::Error{fmt::format("did not finish within {}", model::formatDuration(timeLimit))};
    }
  }
  if (WIFSIGNALED(*status)) return model::Error{fmt::format("was killed by signal {}", WTERMSIG(*status))};
  if (*status != 0) return model::Error{fmt::format("failed with exit status {}", WEXITSTATUS(*status))};
  return output;
}

}  // namespace draino::http
