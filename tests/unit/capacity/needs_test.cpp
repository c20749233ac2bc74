#include "draino/capacity/needs.hpp"

#include "scene.hpp"

namespace draino::capacity::test {

TEST_CASE("a kind that no pod needs bears on no answer") {
  const std::vector<PodSketch> pods{
      {},
      {.spec = "'volumes':[{'persistentVolumeClaim':{'claimName':'data'}}]"},
      {.spec = "'volumes':[{'name':'tmp','ephemeral':{'volumeClaimTemplate':{'spec':{'storageClassName':'fast'}}}}]"},
      {.spec = "'volumes':[{'awsElasticBlockStore':{'volumeID':'v1'}}]"},
      {.spec = "'resourceClaims':[{'resourceClaimName':'gpu'}]"},
      {.spec = "'resourceClaims':[{'resourceClaimTemplateName':'gpu'}]"},
      {.requests = "'example.com/gpu':1"},
  };
  for (const PodSketch& sketch : pods) {
    INFO(sketch.spec, sketch.requests);
    Scene scene;
    scene.node("n1");
    scene.pod("a", "bad", sketch);
    const model::Pod& pod = *scene.request.pods.at(0);
    const auto answer = [&] { return scene.outcome() + scene.reason() + (scene.cluster.pinOf(pod) ? "pinned" : ""); };
    const std::string withAllKinds = answer();
    std::size_t needed = 0;
    for (const model::SupportingApi& api : model::supportingApis) {
      if (needs(*pod.shape, api.kind)) {
        ++needed;
      } else {
        scene.cluster.markUnavailable(api.kind);
      }
    }
    CHECK(answer() == withAllKinds);
    CHECK((needed == 0) == (sketch.spec + sketch.requests).empty());
  }
}

}  // namespace draino::capacity::test
