#include "draino/capacity/device_selector.hpp"
#include "scene.hpp"

namespace draino::capacity::test {
namespace {

using model::SupportingKind;

struct WithDevices : Scene {
  const PodSketch fromTemplate{.spec = "'resourceClaims':[{'resourceClaimTemplateName':'gpus'}]"};
  const PodSketch fromClaim{.spec = "'resourceClaims':[{'resourceClaimName':'gpus'}]"};

  WithDevices() {
    node("n1", {.cpu = "64"});
    node("n2");
    add(SupportingKind::DeviceClass, "gpu", "'spec':{'extendedResourceName':'a.io/gpu'}");
    wants(asks("a"));
  }

  static std::string asks(const std::string& name, const std::string& more = "") {
    return "{'name':'" + name + "','exactly':{'deviceClassName':'gpu'" + andThen(more) + "}}";
  }

  static std::string where(const std::string& expression) {
    return "'selectors':[{'cel':{'expression':'" + expression + "'}}]";
  }

  void wants(const std::string& requests, const std::string& more = "") {
    add(SupportingKind::ResourceClaimTemplate, "shop/gpus",
        "'spec':{'spec':{'devices':{'requests':[" + requests + "]" + andThen(more) + "}}}");
  }

  /// One device for each digit, which is its attribute `numa`.
  void devicesOn(const std::string& node, const std::string& digits, const std::string& more = "", int slices = 1) {
    std::string devices;
    for (std::size_t i = 0; i < digits.size(); ++i) {
      devices += fmt::format("{}{{'name':'d{}','attributes':{{'numa':{{'int':{}}}}}{}}}", i == 0 ? "" : ",", i,
                             digits[i], andThen(more));
    }
    add(SupportingKind::ResourceSlice, node,
        fmt::format("'spec':{{'driver':'a.io','nodeName':'{0}','pool':{{'name':'{0}','resourceSliceCount':{1}}},'"
                    "devices':[{2}]}}",
                    node, slices, devices));
  }

  void claimOn(const std::string& node, const std::string& consumers) {
    add(SupportingKind::ResourceClaim, "shop/gpus",
        "'spec':{'devices':{'requests':[" + asks("a") + "]}},'status':{'reservedFor':[" + consumers +
            "],'allocation':{'nodeSelector':" + onlyOn(node) + ",'devices':{'results':[{'driver':'a.io','pool':'" +
            node + "','device':'d0'}]}}}");
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithDevices, "devices that are in use or reserved are not free") {
  devicesOn("n1", "0");
  devicesOn("n2", "0");
  claimOn("n1", "{'uid':'other'}");
  pod("a", "bad", fromTemplate);
  CHECK(outcome() == "n2");
  thenDrain("worse");
  pod("b", "worse", fromTemplate);
  CHECK(reason() == "shop/b fits nowhere; 2 nodes have too few free devices that match");
}

TEST_CASE_FIXTURE(WithDevices, "a pod's own claim is allocated anew, and a shared one pins it") {
  devicesOn("n2", "0");
  pod("a", "bad", fromClaim);
  claimOn("bad", "{'uid':'a'}");
  CHECK(outcome() == "n2");
  claimOn("bad", "{'uid':'a'},{'uid':'other'}");
  CHECK(reason() == "shop/a is pinned to its node by the shared ResourceClaim gpus");
}

TEST_CASE_FIXTURE(WithDevices,
                  "an extended resource comes from a device plugin on one node and from devices on another") {
  node("n1", {.cpu = "64", .allocatable = "'a.io/gpu':1"});
  devicesOn("n1", "00");
  devicesOn("n2", "0");
  for (const char* name : {"a", "b", "c"}) pod(name, "bad", {.requests = "'a.io/gpu':1"});
  CHECK(outcome() == "n1 n2 no");
}

TEST_CASE_FIXTURE(WithDevices, "claims beside a resource that is served in two ways are unknown") {
  node("n1", {.allocatable = "'a.io/gpu':1"});
  devicesOn("n1", "0");
  pod("a", "bad", {.spec = fromTemplate.spec, .requests = "'a.io/gpu':1"});
  CHECK(outcome() == "unknown");
  devicesOn("n2", "00");
  CHECK(outcome() == "n2");
}

TEST_CASE_FIXTURE(WithDevices, "requests are met together, though the first choice for one would starve another") {
  devicesOn("n2", "011");
  pod("a", "bad", fromTemplate);
  wants(asks("a") + "," + asks("b", where("device.attributes[`a.io`].numa == 0")));
  CHECK(outcome() == "n2");
  const std::string sameNuma = "'constraints':[{'matchAttribute':'a.io/numa'}]";
  wants(asks("a", "'count':2"), sameNuma);
  CHECK(place().pods.at(0).reservation.value().devices.at(0).name == "d1");
  wants(asks("a", "'allocationMode':'All'") + "," + asks("b"));
  CHECK(outcome() == "no");
  wants(
      "{'name':'a','firstAvailable':[{'name':'x','deviceClassName':'gpu','count':4},{'name':'y','deviceClassName':'gpu'"
      "}]}");
  CHECK(outcome() == "n2");
}

TEST_CASE_FIXTURE(WithDevices, "what cannot be evaluated is named, and never counts as a fit") {
  const std::string prefix = "shop/a may not fit: cannot evaluate ";
  pod("a", "bad", fromTemplate);
  devicesOn("n1", "0", "'taints':[{'key':'hot'}]");
  CHECK(reason() == prefix + "device taints");
  devicesOn("n1", "0", "", 2);
  CHECK(reason() == prefix + "a pool of devices that is being updated");
  devicesOn("n2", std::string(30, '0'));
  CHECK(outcome() == "n2");
  wants(asks("a", where("device.driver.size() > 1")));
  CHECK(reason() == prefix + "a CEL selector of the ResourceClaimTemplate gpus");
  wants(asks("a", where("device.attributes[`a.io`].absent")));
  CHECK(reason() == prefix + "a CEL selector of the ResourceClaimTemplate gpus that fails on some device");
  wants(asks("a", "'allocationMode':'All'"), "'constraints':[{'matchAttribute':'a.io/numa'}]");
  CHECK(reason() == prefix + "matchAttribute on a request for all devices in the ResourceClaimTemplate gpus");
  wants(asks("a", "'allocationMode':'All'"));
  CHECK(reason() == prefix + "a request for all devices while a pool is being updated");
  wants(asks("a", "'adminAccess':true"));
  CHECK(reason() == prefix + "admin access in the ResourceClaimTemplate gpus");
  wants(asks("a", "'count':15") + "," + asks("b", "'count':16"));
  CHECK(reason() == prefix + "device requests with too many combinations");
}

TEST_CASE("a pod with devices is unknown without any of the kinds that they need") {
  for (const auto kind : {SupportingKind::ResourceClaim, SupportingKind::ResourceClaimTemplate,
                          SupportingKind::DeviceClass, SupportingKind::ResourceSlice}) {
    WithDevices scene;
    scene.devicesOn("n1", "0");
    scene.pod("a", "bad", scene.fromTemplate);
    scene.cluster.markUnavailable(kind);
    CHECK(scene.place().pods.at(0).shortfall.value().missingKind == kind);
  }
}

TEST_CASE("device selectors follow CEL") {
  const model::Device device{.attributes = {{"a", "model", std::string("big")},
                                            {"a", "numa", std::int64_t{1}},
                                            {"a", "fw", model::Version{"1.10.0"}}},
                             .capacity = {{"a", "memory", *model::parseQuantity("16Gi")}}};
  const std::vector<std::pair<std::string, std::optional<bool>>> cases{
      {R"(device.driver == "a" && device.attributes['a']["model"] != 'small')", true},
      {"true || false && false", true},
      {"!(device.attributes.a.numa >= 1) || device.attributes.a.numa < -1", false},
      {"device.capacity.a.memory.compareTo(quantity('16384Mi')) == 0", true},
      {"device.capacity.a.memory.isLessThan(quantity('17G'))", false},
      {"device.attributes.a.fw.isGreaterThan(semver('1.9.0'))", true},
      {"semver('1.0.0-rc.1').isLessThan(semver('1.0.0+build'))", true},
      {"has(device.attributes.a.absent)", false},
      {"device.attributes.a.absent && false", false},
      {"device.attributes.a.absent || false", std::nullopt},
      {"device.attributes.a.numa == 'one'", std::nullopt},
      {"device.capacity.a.memory > quantity('1')", std::nullopt},
      {"device.driver", std::nullopt},
  };
  for (const auto& entry : cases) {
    CAPTURE(entry.first);
    CHECK(DeviceSelector::parse(entry.first)->matches("a", device) == entry.second);
  }
  for (const std::string& outside :
       std::vector<std::string>{"", "1 + 1 == 2", "1.5 > 1", "'a\\'' == 'b'", "'open", "device.x", "has(1)",
                                "1 < 2 < 3", std::string(5000, '('), std::string(5000, '!')}) {
    CAPTURE(outside);
    CHECK_FALSE(DeviceSelector::parse(outside));
  }
}

TEST_CASE_FIXTURE(WithDevices, "a device that a DeviceTaintRule selects is no certain fit") {
  devicesOn("n1", "0");
  devicesOn("n2", "0");
  pod("a", "bad", fromTemplate);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'taint':{'effect':'NoSchedule'},'deviceSelector':{'pool':'n1'}", "n2"},
      {"'taint':{'effect':'NoExecute'},'deviceSelector':{}", "unknown"},
      {"'taint':{'effect':'NoSchedule'},'deviceSelector':{'driver':'b.io'}", "n1"},
      {"'taint':{'effect':'None'},'deviceSelector':{}", "n1"},
      {"'taint':{'effect':'NoSchedule'}", "n1"},
      {"'deviceSelector':7", "unknown"},
  };
  for (const auto& [spec, expected] : cases) {
    add(SupportingKind::DeviceTaintRule, "rule", "'spec':{" + spec + "}");
    CHECK_MESSAGE(outcome() == expected, spec);
  }
}

TEST_CASE_FIXTURE(WithDevices, "a claim that is too large to keep still holds its devices, and hinders no other") {
  devicesOn("n1", "0");
  devicesOn("n2", "0");
  const std::string huge = "{'devices':{'requests':[" + many(32, asks("r#", where(std::string(9000, ' ')))) + "]}}";
  add(SupportingKind::ResourceClaim, "noisy/big",
      "'spec':" + huge +
          ",'status':{'allocation':{'devices':{'results':[{'driver':'a.io','pool':'n1','device':'d0'}]}}}");
  pod("a", "bad", fromTemplate);
  CHECK(outcome() == "n2");
  add(SupportingKind::ResourceClaimTemplate, "shop/gpus", "'spec':{'spec':" + huge + "}");
  CHECK(reason() ==
        "shop/a may not fit: cannot evaluate requests that are too large to keep in the ResourceClaimTemplate gpus");
}

}  // namespace draino::capacity::test
