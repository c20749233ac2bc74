#include "repair_calls.hpp"

#include "draino/yaml/load.hpp"

namespace draino::controller {
namespace {

/// As JSON.
model::Result<std::string> specOfTemplate(std::string_view object) {
  const yaml::Loaded loaded = yaml::load(object);
  if (loaded.fault) return model::Error{"the template cannot be read: " + loaded.fault->message};
  if (loaded.documents.size() != 1 || !loaded.documents[0]["spec"]["template"].isMap()) {
    return model::Error{"the template has no spec.template"};
  }
  const yaml::Node& spec = loaded.documents[0]["spec"]["template"]["spec"];
  return spec.isNull() ? "{}" : yaml::toJson(spec);
}

}  // namespace

RepairCalls::RepairCalls(const Context& context)
    : context_(context), leases_(context.settings.maintenanceLeaseNamespace, context.settings.leaseName()) {
  for (const policy::Action& action : context.settings.actions) {
    const std::optional<policy::RemediationTemplate>& from = action.create;
    if (from && !from->isClusterApis())
      apis_.try_emplace(from->madeKind(), from->apiVersion, from->remediationKind(), from->ns);
  }
}

void RepairCalls::send(const model::RepairCall& call, kube::Writer::Done done, kube::StillWanted stillWanted) {
  using enum model::RepairCall::Kind;
  if (call.kind == DeleteNode) {
    return context_.writer.deleteNode(call.node, call.uid, std::move(done), std::move(stillWanted));
  }
  if (call.isAboutLease()) {
    kube::Request request =
        call.kind == TakeLease ? leases_.take(call, context_.loop.now().wall) : leases_.release(call);
    request.stillWanted = std::move(stillWanted);
    return context_.writer.send(std::move(request), std::move(done));
  }
  const policy::RemediationTemplate& from = context_.settings.action(call.action)->create.value();
  if (call.kind == CreateRemediation) return create(call, from, std::move(done), std::move(stillWanted));
  const kube::RemediationApi& api = apis_.at(from.madeKind());
  kube::Request request =
      call.kind == DeleteRemediation ? api.remove(call) : api.markTimedOut(call, context_.loop.now().wall);
  request.stillWanted = std::move(stillWanted);
  context_.writer.send(std::move(request), std::move(done));
}

// The template is read each time, so an admin's edit counts at once.
void RepairCalls::create(const model::RepairCall& call, const policy::RemediationTemplate& from,
                         kube::Writer::Done done, kube::StillWanted stillWanted) {
  const kube::RemediationApi& api = apis_.at(from.madeKind());
  auto read = [this, &api, call, done = std::move(done), wanted = std::move(stillWanted)](const kube::Reply& reply) {
    constexpr auto kRefused = model::Outcome::Kind::Refused;
    if (!reply.ok()) return done({kRefused, reply.message, {}, {}, reply.status == 403 || reply.status == 404});
    const auto spec = specOfTemplate(reply.body);
    if (!spec) return done({.kind = kRefused, .message = spec.error().message, .lasting = true});
    kube::Request request = api.create(call, *spec);
    request.stillWanted = wanted;
    context_.writer.send(std::move(request), done);
  };
  context_.client.send(api.readTemplate(from.name), lifetime_.guard(std::move(read)));
}

}  // namespace draino::controller
