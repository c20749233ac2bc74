#include <algorithm>

#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

constexpr const char* kDoneTurn = R"("stage":"done")";
constexpr const char* kFailedTurn = R"("stage":"failed","cause":"node-unwell","reason":"it died","halts":true)";
constexpr const char* kSettlingTurn = R"("stage":"settling","workloads":{"team/StatefulSet/db":1})";

/// A node that has had its turn in the roll r1.
std::string nodeAfterTurn(const std::string& name, const std::string& members, const std::string& osBefore = "OS 1") {
  const std::string annotations = fmt::format(
      R"(annotations: {{draino/done: '{{"version":1,"work":{{"team/roll r1":"{0}"}}}}', )"
      R"(draino/turns: '{{"version":1,"turns":[{{"installation":"kube-system/draino","policy":"team/default",)"
      R"("work":["team/roll r1"],"startedAt":"{0}","since":"{0}","workedAt":"{0}","podsMoved":7,)"
      R"("before":{{"osImage":"{1}"}},"after":{{"osImage":"OS 2"}},{2}}}]}}'}})",
      "2020-01-01T00:00:00Z", osBefore, members);
  std::string text = node({name});
  const std::string_view empty = "annotations: {}";
  return text.replace(text.find(empty), empty.size(), annotations);
}

Objects rollOf(Objects nodes, const std::string& annotations = {}) {
  nodes.insert(nodes.end(), {tenant(), config("roll: r1", annotations), pod({"web", "x1"})});
  for (const char* name : {"x1", "x2", "x3", "x4"}) nodes.push_back(node({name, false, "b"}));
  return nodes;
}

Ran roll(const Objects& objects, std::vector<std::string> args, bool terminal = false) {
  args.insert(args.begin(), {"roll", "-nteam"});
  return onSnapshot(objects, args, terminal);
}

TEST_CASE("roll status exits with 0 only for a roll that is complete") {
  const auto statusWith = [](const std::string& second) {
    return roll(rollOf({nodeAfterTurn("n1", kDoneTurn), second}), {"status"});
  };
  checkRan(statusWith(nodeAfterTurn("n2", kDoneTurn)), 0, "[####################] 2 of 2 done\nComplete.\n");
  checkRan(statusWith(node({"n2"})), 1, "Not complete: 1 node is left.");
  checkRan(statusWith(nodeAfterTurn("n2", R"("stage":"skipped")")), 1, "Not complete: 1 node was skipped.");
  checkRan(statusWith(nodeAfterTurn("n2", kFailedTurn)), 1,
           "team/default is halted by node n2 (node-unwell): it died\n"
           "  To go on: drainoctl roll resume default -n team\n");
  checkRan(statusWith(nodeAfterTurn("n2", kFailedTurn + std::string(R"(,"excused":true)"))), 0,
           "Complete, with 1 failed turn");
}

TEST_CASE("the report tells a node that was only drained from one that had an action") {
  const std::string drained = kDoneTurn + std::string(R"(,"drainedAt":"2020-01-01T00:00:00Z")");
  const auto saysNoAction = [](const std::string& turn) {
    return roll(rollOf({nodeAfterTurn("n1", turn)}), {"report"}).out.find("no action ran") != std::string::npos;
  };
  CHECK(saysNoAction(drained));
  CHECK_FALSE(saysNoAction(drained + R"(,"actions":["reboot"])"));
}

TEST_CASE("status names a halt's node, cause and command, and shows a pause") {
  const Objects halted = rollOf({nodeAfterTurn("n1", kFailedTurn), node({"n2"})});
  const Ran ran = onSnapshot(halted, {"status"});
  checkRan(ran, 0, "[++++++++++..........] 0 of 2   1        0         n2     halted\n");
  checkRan(ran, 0, "To go on: drainoctl roll resume default -n team\n");
  checkRan(ran, 0, "n1     uncordoned ");
  const yaml::Node json = jsonOf(onSnapshot(halted, {"status", "-ojson"}));
  const yaml::Node& cause = json["tenants"].children.at(0)["policies"].children.at(0)["roll"]["haltedBy"];
  CHECK(cause["node"].text == "n1");
  CHECK(cause["reason"].text == "it died");
  CHECK(cause["command"].text == "drainoctl roll resume default -n team");

  const std::string paused =
      R"(draino/roll-control: '{"version":1,"policies":[{"policy":"team/default","paused":true}]}')";
  checkRan(onSnapshot(rollOf({node({"n1"})}, paused), {"status"}), 0, "team/default is paused\n");
}

TEST_CASE("a turn is judged by its workloads' sizes, and without them is left to the service") {
  const auto withSize = [](int replicas) {
    return rollOf({nodeAfterTurn("n1", kSettlingTurn),
                   fmt::format("{{kind: StatefulSet, metadata: {{name: db, namespace: team}}, spec: {{replicas: {}}}}}",
                               replicas)});
  };
  checkRan(roll(withSize(0), {"status"}), 0, "Complete.");
  checkRan(roll(withSize(1), {"status"}), 1, "(workload-not-ready)");
  checkRan(onSnapshot(rollOf({nodeAfterTurn("n1", kSettlingTurn)}), {"status", "n1"}), 0,
           "State:         uncordoned\nReason:        its turn has yet to settle");
}

TEST_CASE("a halt by a node that is gone is found in the second Lease, and needs a person") {
  const std::string copy =
      R"({kind: Lease, metadata: {name: draino-rolls, namespace: kube-system, resourceVersion: "1", annotations: {)"
      R"(draino/handover: '{"version":1,"rolls":{"team/default roll r1":{"since":"2020-01-01T00:00:00Z","total":5,)"
      R"("gone":{"done":2}}},"turns":[{"node":"n0","uid":"n0","gone":true,"policy":"team/default",)"
      R"("work":["team/roll r1"],"startedAt":"2020-01-01T00:00:00Z","since":"2020-01-01T00:00:00Z",)" +
      std::string(kFailedTurn) + "}]}'}}}";
  const Objects objects = rollOf({nodeAfterTurn("n1", kDoneTurn), copy});
  checkRan(roll(objects, {"status"}), 1, "halted by node n0");
  checkRan(onSnapshot(objects, {"status", "-ojson"}), 0, R"("kind": "halted")");
  checkRan(roll(objects, {"report"}), 0,
           "4 nodes: 3 done, 1 failed, 0 skipped, 0 waiting. 3 of them are gone, and 1 listed by name. "
           "1 more was removed");
}

TEST_CASE("roll report gives each node's outcome, times and versions") {
  const Objects objects = rollOf({nodeAfterTurn("n1", kDoneTurn), nodeAfterTurn("n2", kFailedTurn), node({"n3"})});
  const yaml::Node json = jsonOf(roll(objects, {"report", "-ojson"}));
  CHECK(json["name"].text == "r1");
  const std::vector<yaml::Node>& nodes = json["nodes"].children;
  REQUIRE(nodes.size() == 3);
  CHECK(nodes[0]["before"]["osImage"].text == "OS 1");
  CHECK(nodes[0]["podsMoved"].text == "7");
  CHECK(nodes[1]["reason"].text == "it died");
  CHECK(nodes[2]["outcome"].text == "waiting");
  CHECK(nodes[2]["startedAt"].isNull());
  checkRan(roll(objects, {"report"}), 0, "OS 1 -> OS 2   it died\n");
}

TEST_CASE("a node's words stay text in a report") {
  const auto reportWith = [](const std::string& os, const std::string& format) {
    return roll(rollOf({nodeAfterTurn("n1", kDoneTurn, os)}), {"report", "-o", format});
  };
  for (const std::string start : {"=", "+", "-", "@", " ="})
    checkRan(reportWith(start + "1", "csv"), 0, ",'" + start + "1,");
  for (const std::string start : {"\\t", "\\r"}) checkRan(reportWith(start + "1", "csv"), 0, ",'\\");
  checkRan(reportWith("a-b", "csv"), 0, ",a-b,");
  checkRan(reportWith(R"(=a,\"b\")", "csv"), 0, R"(,"'=a,""b""",)");
  CHECK(std::ranges::count(reportWith("a\\n=b", "csv").out, '\n') == 2);
  for (const char* format : {"text", "json", "csv"}) {
    const Ran ran = reportWith("\\u001b[2J", format);
    checkRan(ran, 0, "[2J");
    CHECK(ran.out.find('\x1b') == std::string::npos);
  }
}

TEST_CASE("roll says what is wrong with its use") {
  const Objects objects = rollOf({node({"n1"})});
  checkRan(drainoctl({"roll"}), 2, "takes status, pause, resume or report");
  checkRan(roll(objects, {"status", "other"}), 2, R"(team has no policy "other"; name one of: default, @request)");
  checkRan(roll(objects, {"status", "team/default"}), 2, "give its namespace with -n");
  checkRan(roll(objects, {"status", "default", "--platform"}), 2, "takes no name but @request");
  checkRan(roll(objects, {"status", "--platform"}), 2, "flags make no policy");
  checkRan(roll(objects, {"status", "-ocsv"}), 2, "only roll report");
  checkRan(roll(objects, {"pause"}), 2, "roll pause has no --snapshot");
  checkRan(drainoctl({"roll", "resume", "--ignore-namespace=A B"}), 2, "is not the name of a namespace");
  checkRan(drainoctl({"roll", "resume", "--dry-run"}), 2, "no --dry-run");
  for (const char* shell : {"bash", "zsh", "fish"})
    checkRan(drainoctl({"completion", shell}), 0, "status pause resume report");
}

}  // namespace
}  // namespace draino::cli::testing
