#include "call.hpp"

#include <utility>

namespace draino::http {

Call::Call(std::shared_ptr<Endpoint> endpoint, kube::HttpRequest request, kube::HttpReceiver receiver)
    : endpoint_(std::move(endpoint)), request_(std::move(request)), receiver_(std::move(receiver)) {}

void Call::start() {
  if (silenced()) return;
  endpoint_->credentials->get([weak = weak_from_this()](const auto& credential) {
    if (const auto self = weak.lock()) self->send(credential);
  });
}

void Call::resume() {
  if (loan_.channel) loan_.channel->resume();
}

void Call::cancel() {
  if (loan_.channel) loan_.channel->cancel();
}

void Call::silence() {
  std::optional<kube::HttpReceiver> dropped;
  const std::lock_guard lock(receiverMutex_);
  dropped.swap(receiver_);
}

bool Call::silenced() {
  const std::lock_guard lock(receiverMutex_);
  return !receiver_;
}

void Call::send(const model::Result<CredentialCache::Shared>& credential) {
  if (silenced()) return;
  if (!credential) return onEnd({kube::HttpEnd::Kind::NotSent, credential.error().message});
  credential_ = *credential;
  TlsSettings tls = endpoint_->tls.current();
  if (credential_->identity.key) tls.identity = credential_->identity;
  presented_ = tls.identity;
  loan_ = endpoint_->channels.borrow(tls);
  const auto self = shared_from_this();
  loan_.channel->start(request_, credential_->token,
                       {.head = [self](kube::HttpHead head) { self->onHead(head); },
                        .data = [self](std::string_view bytes) { return self->onData(bytes); },
                        .end = [self](kube::HttpEnd end) { self->onEnd(std::move(end)); }});
}

bool Call::renewCredential() {
  endpoint_->tls.doubt();
  return endpoint_->credentials->reject(credential_) || endpoint_->tls.current().identity != presented_;
}

void Call::onHead(kube::HttpHead head) {
  constexpr int kUnauthorized = 401;
  if (head.status == kUnauthorized && !head.authenticated && !repeated_ && renewCredential()) {
    repeated_ = true;
    discarding_ = true;
    return cancel();
  }
  const std::lock_guard lock(receiverMutex_);
  if (receiver_) receiver_->head(head);
}

bool Call::onData(std::string_view bytes) {
  const std::lock_guard lock(receiverMutex_);
  return receiver_ && receiver_->data(bytes);
}

void Call::onEnd(kube::HttpEnd end) {
  ChannelPool::Loan loan = std::exchange(loan_, {});
  if (end.kind == kube::HttpEnd::Kind::Complete) {
    endpoint_->channels.giveBack(std::move(loan));
  } else {
    endpoint_->tls.doubt();
  }
  if (std::exchange(discarding_, false)) return start();
  const std::lock_guard lock(receiverMutex_);
  if (receiver_) receiver_->end(std::move(end));
}

}  // namespace draino::http
