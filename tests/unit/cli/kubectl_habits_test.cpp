#include "draino/model/text.hpp"
#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

TEST_CASE("a name to act as must reach the server as it was given, and needs a server") {
  for (const char* name : {"", " admin", "a\r\nImpersonate-Group: system:masters"}) {
    checkRan(drainoctl({"status", fmt::format("--as={}", name)}), 2, "is not a name");
    checkRan(drainoctl({"status", "--as=me", fmt::format("--as-group={}", name)}), 2, "is not a name");
  }
  checkRan(drainoctl({"status", "--as-group=admins"}), 2, "--as-group needs --as");
  checkRan(onSnapshot(cluster({}), {"status", "--as=me"}), 2, "--as needs a cluster");
}

TEST_CASE("wrong usage of kubectl's flags is refused") {
  checkRan(drainoctl({"--request-timeout", "soon", "status"}), 2, "--request-timeout: ");
  checkRan(drainoctl({"release", "-l", ""}), 2, "the selector is empty");
  checkRan(drainoctl({"release", "n1", "-l", "a=b"}), 2, "either nodes or one -l");
  checkRan(drainoctl({"uninstall", "-A"}), 2, "one installation at a time");
}

TEST_CASE("kubectl is told what may come next, and whether that is a file") {
  const auto complete = [](std::vector<std::string> words) {
    words.emplace(words.begin(), kCompleteCommand);
    return drainoctl(words).out;
  };
  CHECK(complete({"-n", "status", "rel"}) == "release\tPut nodes back in service\n:4\n");
  CHECK(complete({"roll", "--platform", "re"}) == "resume\nreport\n:4\n");
  CHECK(complete({"roll", "status", ""}) == ":4\n");
  CHECK(complete({"roll", "report", "-o", "c"}) == "csv\n:4\n");
  CHECK(complete({"--output=j"}) == "json\n:4\n");
  CHECK(complete({"plan", "-f", ""}) == ":0\n");
  CHECK(complete({"validate", ""}) == ":0\n");
  CHECK(complete({}).starts_with("validate\t"));
}

TEST_CASE("tables fit the terminal, and keep long names whole") {
  const std::string host = "ip-10-100-100-100.eu-west-1.compute.internal";
  const std::string name = "checkout-frontend-7d7bc8978f-kdzfs";
  const std::string snapshot =
      snapshotOf(cluster({tenant(), config(), budget(0), lease(""), node({host, true}),
                          pod({name, host, "1", "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'"})}));
  for (const char* command : {"plan", "status"}) {
    for (std::size_t width = 70; width <= 160; width += 3) {
      const Ran ran = drainoctl({command, "--snapshot=-"}, snapshot, false, width);
      CHECK(ran.out.find(host) != std::string::npos);
      for (const std::string_view line : model::split(ran.out, '\n')) {
        // A command stays on one line, to be copied.
        if (line.find("kubectl ") == std::string_view::npos) CHECK_MESSAGE(line.size() <= width, std::string(line));
      }
    }
  }
}

}  // namespace
}  // namespace draino::cli::testing
