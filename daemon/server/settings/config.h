// hybd's settings. docs/server.md describes each.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/session_status.h"

namespace hyb::server {

// 0 is no quota.
struct Quotas {
  std::uint64_t memory_bytes = 0;  // On each device.
  std::uint64_t contexts = 0;
  std::uint64_t queued_commands = 0;
  std::chrono::milliseconds compile_time{0};  // In any minute.

  bool operator==(const Quotas&) const = default;
};

struct TenantConfig {
  std::string name;
  std::vector<std::string> tokens;
  std::string certificate_name;
  bool is_operator = false;
  std::uint64_t weight = 1;
  bool shared_executors = false;
  Quotas quotas;

  bool operator==(const TenantConfig&) const = default;
};

struct Limits {
  std::chrono::milliseconds launch_time = std::chrono::seconds(60);
  std::chrono::milliseconds compile_time = std::chrono::seconds(60);
  std::uint64_t compile_memory_bytes = std::uint64_t{4} << 30;
  std::uint64_t source_bytes = 16 << 20;  // With its headers.
  std::uint64_t spirv_bytes = 16 << 20;
  std::uint64_t batch_commands = 65536;
  std::uint64_t handles = 1 << 20;  // Of each kind, in a context.
  std::chrono::milliseconds linger = std::chrono::seconds(9);

  bool operator==(const Limits&) const = default;
};

// A private daemon has nobody to protect from its client, whose own end stops all.
inline constexpr Limits kPrivateLimits = {.launch_time = std::chrono::years(50),
                                          .compile_time = std::chrono::minutes(30),
                                          .compile_memory_bytes = std::uint64_t{16} << 30};

struct CacheConfig {
  std::uint64_t memory_bytes = 32 << 20;
  std::uint64_t disk_bytes = 1 << 30;
  bool on_disk = true;
  std::string directory;  // By default under the user's own cache folder.

  bool operator==(const CacheConfig&) const = default;
};

struct DrainConfig {
  std::chrono::milliseconds grace = std::chrono::seconds(25);
  std::chrono::milliseconds idle = std::chrono::seconds(2);  // After so long without work, open contexts are given up.
};

// PEM texts.
struct TlsConfig {
  std::string certificate;
  std::string key;
  std::string client_ca;  // If set, a client must show a certificate that it signed.

  bool operator==(const TlsConfig&) const = default;
};

struct Config {
  std::vector<std::string> listen;
  std::string metrics;
  bool json_log = false;
  std::optional<TlsConfig> tls;
  bool allow_open_network = false;
  bool allow_socket_group = false;
  bool allow_weak_sandbox = false;
  bool is_private = false;  // To the client that started it, so it prepares nothing for others.
  proto::Specializing specializing = proto::Specializing::kWhenEarned;
  Limits limits;
  CacheConfig cache;
  DrainConfig drain;
  std::uint64_t spare_executors = 1;  // For each device that has been used.
  // Who every caller is while `tenants` is empty.
  TenantConfig anonymous = {.name = "anonymous", .is_operator = true};
  std::vector<TenantConfig> tenants;
};

}  // namespace hyb::server
