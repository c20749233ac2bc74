#pragma once

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>

#include "draino/kubeconfig/kubeconfig.hpp"

namespace draino::test {

/// A new key and its certificate.
struct KeyPair {
  std::shared_ptr<EVP_PKEY> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  std::shared_ptr<X509> certificate{X509_new(), X509_free};

  static KeyPair authority(const std::string& name) {
    KeyPair pair;
    pair.extend(NID_basic_constraints, "critical,CA:TRUE");
    pair.sign(pair, name, kDay);
    return pair;
  }

  static KeyPair fromPem(const std::string& certificate, const std::string& key) {
    const auto reader = [](const std::string& pem) {
      return std::shared_ptr<BIO>(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
    };
    return {{PEM_read_bio_PrivateKey(reader(key).get(), nullptr, nullptr, nullptr), EVP_PKEY_free},
            {PEM_read_bio_X509(reader(certificate).get(), nullptr, nullptr, nullptr), X509_free}};
  }

  KeyPair issue(const std::string& commonName, const std::string& altNames = "", long secondsLeft = kDay) const {
    KeyPair pair;
    if (!altNames.empty()) pair.extend(NID_subject_alt_name, altNames);
    pair.sign(*this, commonName, secondsLeft);
    return pair;
  }

  kubeconfig::ClientCertificate pem() const {
    const std::shared_ptr<BIO> writer(BIO_new(BIO_s_mem()), BIO_free);
    const auto written = [&] {
      std::string text(BIO_ctrl_pending(writer.get()), '\0');
      BIO_read(writer.get(), text.data(), static_cast<int>(text.size()));
      return text;
    };
    PEM_write_bio_X509(writer.get(), certificate.get());
    std::string chain = written();
    PEM_write_bio_PrivateKey(writer.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    return {std::move(chain), written()};
  }

 private:
  static constexpr long kDay = 86400;

  void extend(int kind, const std::string& value) const {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str());
    X509_add_ext(certificate.get(), extension, -1);
    X509_EXTENSION_free(extension);
  }

  void sign(const KeyPair& issuer, const std::string& commonName, long secondsLeft) const {
    X509* own = certificate.get();
    X509_set_version(own, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(own), 1);
    X509_gmtime_adj(X509_getm_notBefore(own), -kDay);
    X509_gmtime_adj(X509_getm_notAfter(own), secondsLeft);
    X509_set_pubkey(own, key.get());
    X509_NAME_add_entry_by_txt(X509_get_subject_name(own), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(commonName.c_str()), -1, -1, 0);
    X509_set_issuer_name(own, X509_get_subject_name(issuer.certificate.get()));
    X509_sign(own, issuer.key.get(), EVP_sha256());
  }
};

}  // namespace draino::test
