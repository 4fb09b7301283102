#include "daemon/server/api/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/installation.h"

namespace hyb::server {
namespace {

using prometheus::Labels;

// The figures of one scrape. What is added under one name and labels is summed.
class Page {
 public:
  void Count(const char* name, const char* help, const Labels& labels, double value) {
    prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add(labels).Increment(value);
  }

  void Gauge(const char* name, const char* help, const Labels& labels, double value) {
    prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Increment(value);
  }

  std::string Text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
};

Labels With(Labels labels, const char* name, const char* value) {
  labels.emplace(name, value);
  return labels;
}

struct Holdings {
  std::uint64_t contexts = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t queued_commands = 0;
};

void AddTenant(Page& page, const Labels& labels, const Usage& usage, const Holdings& now) {
  page.Gauge("hyb_contexts", "Contexts that are open.", labels, now.contexts);
  page.Gauge("hyb_memory_bytes", "Device memory in buffers.", labels, now.memory_bytes);
  page.Gauge("hyb_queued_commands", "Commands that are waiting or running.", labels, now.queued_commands);
  page.Count("hyb_contexts_opened_total", "Contexts that were opened.", labels, usage.contexts_opened);
  page.Count("hyb_launches_total", "Launches that a device was given.", labels, usage.launches);
  page.Count("hyb_specialized_launches_total", "Those of them that ran a specialised variant.", labels,
             usage.specialized_launches);
  page.Count("hyb_specializations_total", "Compile jobs for specialised variants.", labels, usage.specializations);
  page.Count("hyb_ring_commands_total", "Commands that came through a ring.", labels, usage.ring_commands);
  page.Count("hyb_device_seconds_total", "Time for which launches ran.", labels, usage.device_time);
  page.Count("hyb_queue_wait_seconds_total", "Time for which launches waited, in a queue or for their turn.", labels,
             usage.queue_wait);
  const char* const hits = "Compile jobs that a cache answered.";
  page.Count("hyb_cache_hits_total", hits, With(labels, "cache", "memory"), usage.memory_hits);
  page.Count("hyb_cache_hits_total", hits, With(labels, "cache", "disk"), usage.disk_hits);
  page.Count("hyb_cache_misses_total", "Compile jobs that ran.", labels, usage.cache_misses);
  page.Count("hyb_compile_seconds_total", "Time for which compile jobs ran.", labels, usage.compile_time);
  const char* const faults = "Contexts and compile jobs that a fault ended.";
  page.Count("hyb_faults_total", faults, With(labels, "cause", "executor"), usage.failures);
  page.Count("hyb_faults_total", faults, With(labels, "cause", "time_limit"), usage.time_limits);
  page.Count("hyb_faults_total", faults, With(labels, "cause", "compiler"), usage.compiler_crashes);
}

void AddDaemon(Page& page, const DaemonFacts& facts) {
  page.Gauge("hyb_build_info", "Always 1.", {{"version", std::string(Version())}}, 1);
  page.Gauge("hyb_ready", "Whether a new context can be opened.", {}, facts.ready ? 1 : 0);
  page.Gauge("hyb_last_reload_successful", "Whether the config file was taken when it was last read.", {},
             facts.last_reload_succeeded ? 1 : 0);
  for (const auto& [id, problem] : facts.devices) {
    page.Gauge("hyb_device_healthy", "Whether an executor can open the device.", {{"device", id}},
               problem.ok() ? 1 : 0);
  }
  if (!facts.certificate_end) return;
  page.Gauge("hyb_certificate_expiry_timestamp_seconds", "When the server's certificate expires.", {},
             std::chrono::system_clock::to_time_t(*facts.certificate_end));
}

}  // namespace

std::string Scrape(const DaemonFacts& facts, const Authenticator& authenticator, ContextTable& contexts) {
  std::map<const Usage*, Holdings> holdings;
  for (const auto& [id, context] : contexts.Snapshot()) {
    if (!context->end().ok()) continue;
    const SessionLink& session = context->session();
    session.meter().Flush();
    Holdings& sum = holdings[&session.meter().usage()];
    ++sum.contexts;
    sum.memory_bytes += session.account().memory_bytes();
    sum.queued_commands += session.account().queued_commands();
  }

  Page page;
  AddDaemon(page, facts);
  page.Count("hyb_unauthenticated_calls_total", "Calls that named no tenant.", {}, authenticator.refusals());
  for (const auto& [name, tenant] : authenticator.tenants()) {
    tenant->usage().ForEach([&](const std::string& device, const Usage& usage) {
      AddTenant(page, {{"tenant", name}, {"device", device}}, usage, holdings[&usage]);
    });
  }
  return page.Text();
}

}  // namespace hyb::server
