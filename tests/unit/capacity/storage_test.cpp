#include "scene.hpp"

namespace draino::capacity::test {
namespace {

using model::SupportingKind;

struct WithStorage : Scene {
  const PodSketch withClaim{.spec = "'volumes':[{'persistentVolumeClaim':{'claimName':'data'}}]"};
  const PodSketch withScratch{
      .spec =
          "'volumes':[{'name':'tmp','ephemeral':{'volumeClaimTemplate':{'spec':{'storageClassName':'fast',"
          "'resources':{'requests':{'storage':'6Gi'}}}}}}]"};

  WithStorage() {
    node("bad", {.labels = "'zone':'1'"});
    node("n1", {.cpu = "64", .labels = "'zone':'2'"});
    node("n2", {.labels = "'zone':'3'"});
    classOf("disk.io");
  }

  void classOf(const std::string& provisioner, const std::string& mode = "WaitForFirstConsumer") {
    add(SupportingKind::StorageClass, "fast", "'provisioner':'" + provisioner + "','volumeBindingMode':'" + mode + "'");
  }

  void boundTo(const std::string& affinity) {
    add(SupportingKind::VolumeClaim, "shop/data", "'spec':{'volumeName':'pv'}");
    add(SupportingKind::Volume, "pv", "'spec':{'nodeAffinity':{'required':" + affinity + "}}");
  }

  void freeOn(const std::string& node, const std::string& size) {
    add(SupportingKind::StorageCapacity, "csi/" + node,
        "'storageClassName':'fast','capacity':'" + size +
            "','nodeTopology':{'matchLabels':{'kubernetes.io/hostname':'" + node + "'}}");
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithStorage, "a bound volume keeps a pod in its zone, and a local one pins it") {
  pod("a", "bad", withClaim);
  boundTo(onlyOn("3", "zone"));
  CHECK(outcome() == "n2");
  boundTo(onlyOn("1", "zone"));
  CHECK(reason() == "shop/a fits nowhere; 2 nodes cannot reach its volumes");
  boundTo(onlyOn("bad"));
  CHECK(reason() == "shop/a is pinned to its node by the local volume of its claim data");
  CHECK(toString(place().verdict()) == "yes");
}

TEST_CASE_FIXTURE(WithStorage, "a missing claim is a no, and a missing kind is unknown") {
  pod("a", "bad", withClaim);
  pod("b", "bad");
  CHECK(reason() == "shop/a needs the PersistentVolumeClaim data, which is missing or being deleted");
  cluster.markUnavailable(SupportingKind::VolumeClaim);
  CHECK(reason() == "shop/a may not fit: that depends on PersistentVolumeClaim objects, which are not available");
  CHECK(outcome() == "unknown n1");
  cluster.replace(SupportingKind::VolumeClaim, {});
  CHECK(outcome() == "no n1");
}

TEST_CASE_FIXTURE(WithStorage,
                  "a node that reports no storage ranks last, and is refused only if the scheduler would") {
  freeOn("n2", "10Gi");
  pod("a", "bad", withScratch);
  pod("b", "bad", withScratch);
  CHECK(outcome() == "n2 n1");
  add(SupportingKind::CsiDriver, "disk.io", "'spec':{'storageCapacity':true}");
  CHECK(outcome() == "n2 no");
  CHECK(reason(1) == "shop/b fits nowhere; 2 nodes have no storage for its new volumes");
  cluster.markUnavailable(SupportingKind::StorageCapacity);
  CHECK(outcome() == "unknown unknown");
}

TEST_CASE_FIXTURE(WithStorage, "between equal nodes, a new volume goes where most storage is free") {
  node("n1");
  freeOn("n1", "10Gi");
  freeOn("n2", "90Gi");
  pod("a", "bad", withScratch);
  CHECK(outcome() == "n2");
}

TEST_CASE_FIXTURE(WithStorage, "a free volume is reserved once") {
  classOf("kubernetes.io/no-provisioner");
  add(SupportingKind::Volume, "pv",
      "'status':{'phase':'Available'},'spec':{'storageClassName':'fast','capacity':{'storage':'8Gi'},"
      "'nodeAffinity':{'required':" +
          onlyOn("n2") + "}}");
  pod("a", "bad", withScratch);
  CHECK(outcome() == "n2");
  thenDrain("worse");
  pod("b", "worse", withScratch);
  CHECK(outcome() == "no");
}

TEST_CASE_FIXTURE(WithStorage, "a node takes no more volumes than it can attach") {
  add(SupportingKind::CsiNode, "n1", "'spec':{'drivers':[{'name':'disk.io','allocatable':{'count':1}}]}");
  pod("a", "bad", withScratch);
  pod("b", "bad", withScratch);
  CHECK(outcome() == "n1 n2");
}

TEST_CASE_FIXTURE(WithStorage, "in-tree volumes count against the driver that has taken over from their plugin") {
  add(SupportingKind::CsiNode, "n1", "'spec':{'drivers':[{'name':'ebs.csi.aws.com','allocatable':{'count':1}}]}");
  classOf("kubernetes.io/aws-ebs", "WaitForFirstConsumer");
  pod("a", "bad", withScratch);
  CHECK(outcome() == "n1");
  SUBCASE("through a claim") {
    add(SupportingKind::VolumeClaim, "shop/old", "'spec':{'volumeName':'pv'}");
    add(SupportingKind::Volume, "pv", "'spec':{'awsElasticBlockStore':{'volumeID':'v1'}}");
    pod("other", "n1", {.spec = "'volumes':[{'persistentVolumeClaim':{'claimName':'old'}}]"});
  }
  SUBCASE("named in the pod") {
    pod("other", "n1", {.spec = "'volumes':[{'awsElasticBlockStore':{'volumeID':'v1'}}]"});
  }
  CHECK(outcome() == "n2");
}

TEST_CASE_FIXTURE(WithStorage, "a volume that is still attached counts once, with or without its pod") {
  add(SupportingKind::CsiNode, "n1", "'spec':{'drivers':[{'name':'disk.io','allocatable':{'count':2}}]}");
  add(SupportingKind::VolumeClaim, "shop/old", "'spec':{'volumeName':'pv'}");
  add(SupportingKind::Volume, "pv", "'spec':{'csi':{'driver':'disk.io'}}");
  pod("other", "n1", {.spec = "'volumes':[{'persistentVolumeClaim':{'claimName':'old'}}]"});
  const std::string attached = "'spec':{'attacher':'disk.io','nodeName':'n1','source':{'persistentVolumeName':";
  add(SupportingKind::VolumeAttachment, "used", attached + "'pv'}}");
  pod("a", "bad", withScratch);
  CHECK(outcome() == "n1");
  add(SupportingKind::VolumeAttachment, "left", attached + "'orphan'}}");
  CHECK(outcome() == "n2");
  cluster.markUnavailable(SupportingKind::VolumeAttachment);
  CHECK(outcome() == "n1");
}

TEST_CASE_FIXTURE(WithStorage, "a storage object that cannot be read leaves only what depends on it unknown") {
  add(SupportingKind::VolumeClaim, "shop/old", "'spec':{'volumeName':'pv'}");
  add(SupportingKind::Volume, "pv", "'spec':{'csi':{'driver':'disk.io'}}");
  pod("a", "bad", {.spec = "'volumes':[{'persistentVolumeClaim':{'claimName':'old'}}]"});
  pod("b", "bad");
  SUBCASE("a claim") {
    add(SupportingKind::VolumeClaim, "shop/old", "'spec':{'volumeName':7}");
  }
  SUBCASE("a claim that is too large") {
    add(SupportingKind::VolumeClaim, "shop/old",
        "'spec':{'volumeName':'pv','selector':{'matchLabels':{" + many(5000, "'k#':'v'") + "}}}");
  }
  SUBCASE("a volume") {
    add(SupportingKind::Volume, "pv", "'spec':{'csi':[]}");
  }
  SUBCASE("the nodes' limits") {
    for (const char* name : {"n1", "n2"}) add(SupportingKind::CsiNode, name, "'spec':{'drivers':7}");
  }
  CHECK(outcome() == "unknown n1");
}

TEST_CASE_FIXTURE(WithStorage, "a volume that is made before the pod is scheduled may land anywhere") {
  classOf("disk.io", "Immediate");
  pod("a", "bad", withScratch);
  CHECK(outcome() == "unknown");
}

}  // namespace draino::capacity::test
