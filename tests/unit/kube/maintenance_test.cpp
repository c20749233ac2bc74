#include <doctest/doctest.h>

#include "draino/kube/annotations.hpp"

namespace draino::kube {
namespace {

/// Reads and writes it again, or gives the error.
template <class Decode, class Encode>
std::string rewritten(const std::string& text, Decode decode, Encode encode) {
  const auto read = decode(text);
  return read ? encode(*read) : read.error().message;
}

TEST_CASE("what planned work and repairs store is read with nothing lost") {
  const std::string history =
      R"({"version":1,"cordons":[{"cordonedAt":"2026-01-01T10:00:00Z","duration":"6m","policy":"a/b","reason":"x",)"
      R"("podsMoved":12,"ended":"released","step":"failed","planned":true,"actions":["reboot"],"request":"r"}]})";
  CHECK(rewritten(history, decodeHistory, encodeHistory) == history);
  const std::string done = R"({"version":1,"work":{"a/roll k1":"2026-01-01T10:06:00.000000Z"}})";
  CHECK(rewritten(done, decodeDoneWork, encodeDoneWork) == done);
  const std::string handover = R"({"version":1,"lastDrainStarts":{},"trippedZones":[],)"
                               R"("rolls":{"a/b roll k1":{"since":"2026-01-01T10:00:00Z","total":30}}})";
  CHECK(rewritten(handover, decodeHandover, encodeHandover) == handover);
  const std::string record =
      R"({"version":1,"installation":"draino","policy":"a/b","state":"drained","ownCordon":true,)"
      R"("cordonedAt":"2026-01-01T10:00:00.000000Z","triggers":[],"longestTrigger":"0s","recentCordons":1,)"
      R"("step":"repairing","planned":true,"work":["a/roll k1"],"request":"r","repair":{"actions":["reboot"],)"
      R"("stage":"running","startedAt":"2026-01-01T10:01:00.000000Z","bootID":"b","versions":"v","annotations":["x"],)"
      R"("sawUnwell":true,"wasReady":false,"created":true,"problem":"p"},"quarantined":true,"excludedFromLoadBalancers":true,)"
      R"("podsAtStart":3})";
  CHECK(rewritten(record, decodeRecord, encodeRecord) == record);
}

TEST_CASE("turns, and what drainoctl roll has said, are read with nothing lost") {
  const std::string turn =
      R"("policy":"a/b","work":["a/roll k1"],"stage":"failed","startedAt":"2026-01-01T10:00:00.000000Z",)"
      R"("drainedAt":"2026-01-01T10:01:00.000000Z","workedAt":"2026-01-01T10:02:00.000000Z",)"
      R"("endedAt":"2026-01-01T10:03:00.000000Z","since":"2026-01-01T10:04:00.000000Z",)"
      R"("rollSince":"2026-01-01T09:00:00.000000Z","newestNodeAt":"2026-01-01T08:00:00.000000Z","actions":["reboot"],)"
      R"("before":{"bootID":"1","kubeletVersion":"k","kernelVersion":"l","osImage":"o"},)"
      R"("after":{"bootID":"2","kubeletVersion":"K","kernelVersion":"L","osImage":"O"},"podsMoved":3,)"
      R"("workloads":{"a/Deployment/w":2},"daemonSets":{"a/DaemonSet/d":"2026-01-01T07:00:00.000000Z"},)"
      R"("cause":"node-unwell","reason":"r","halts":true,"excused":true,"timesUnwell":1,"timesPostponed":2,)"
      R"("pods":[{"namespace":"a","name":"p","reason":"q","obstacle":"budget","budget":"b"}])";
  const std::string turns = R"({"version":1,"turns":[{"installation":"s/draino",)" + turn + "}]}";
  CHECK(rewritten(turns, decodeTurns, encodeTurns) == turns);
  const std::string handover =
      R"({"version":1,"lastDrainStarts":{},"trippedZones":[],"rolls":{"a/b roll k1":{"since":"2026-01-01T10:00:00Z",)"
      R"("total":30,"witness":"ab","gone":{"done":1,"failed":2,"skipped":3}}},"turns":[{"node":"n","uid":"u",)" +
      turn +
      R"(,"controlPlane":true,"autoscaled":true,"gone":true,"witness":"w","replacement":"r",)"
      R"("othersReplacements":["o"]}],"controlPlaneNodes":3})";
  CHECK(rewritten(handover, decodeHandover, encodeHandover) == handover);
  const std::string control =
      R"({"version":1,"policies":[{"policy":"a/b","roll":"k1","paused":true,"ignoredNamespaces":["c"]}],"excused":["x"]})";
  CHECK(encodeRollControl(decodeRollControl(control)) == control);
}

TEST_CASE("damaged turns name their cause") {
  const auto cause = [](const std::string& text) { return rewritten(text, decodeTurns, encodeTurns); };
  CHECK(cause(R"({"version":1,"turns":[{"stage":"dancing"}]})").find("a known stage") != std::string::npos);
  CHECK(cause(R"({"version":1})").find("turns") != std::string::npos);
  CHECK(cause(std::string(200'000, ' ')).find("larger than 128 KiB") != std::string::npos);
}

TEST_CASE("a request is plain text or JSON, and a damaged one names its cause") {
  for (const auto& [text, expected] : std::initializer_list<std::pair<std::string, std::string>>{
           {" disk swap\n", R"({"version":1,"reason":"disk swap"})"},
           {R"({"reason":"x","then":"reboot","evictEmptyDirPods":true})", R"("reboot","evictEmptyDirPods":true})"},
           {" ", "no reason"},
           {R"({"then":"reboot"})", "reason"},
           {R"({"reason":"x","than":"reboot"})", R"("than" is unknown)"},
           {R"({"reason":"x","version":2})", "version"},
           {R"({"reason":"x")", "JSON"},
           {std::string(5000, 'x'), "larger than 4 KiB"}}) {
    const std::string result = rewritten(text, decodeRequest, encodeRequest);
    CHECK_MESSAGE(result.find(expected) != std::string::npos, result);
  }
}

}  // namespace
}  // namespace draino::kube
