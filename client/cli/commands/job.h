// A kernel with its arguments on the device, ready to launch.
#pragma once

#include <hyb/hyb.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/field.h"
#include "client/cli/data/array.h"
#include "client/cli/data/difference.h"
#include "client/cli/options/command_line.h"

namespace hyb::cli {

class Job {
 public:
  // Compiles, uploads, and finds what is to be saved or printed. Throws before anything has run.
  Job(Context context, const SourceCode& source, const JobOptions& options);

  const Module& module() const { return module_; }
  const Kernel& kernel() const { return kernel_; }

  // Afterwards no launch's time includes generating the code.
  KernelResources Prepare() const { return kernel_.Prepare(launch_); }
  Timing Launch() const { return kernel_.Time(launch_, arguments_); }
  std::vector<Timing> Launch(int times) const;

  // What is to be saved or printed, by the names that the options give.
  Arrays Download() const { return Download(outputs_); }
  // With every other buffer and variable that the kernel could write.
  Arrays DownloadAll() const;

 private:
  // Memory on the device, and how to see it on the host.
  struct View {
    RawBuffer buffer;
    Dtype dtype;
    Dimensions shape;
    std::optional<image::Layout> image;  // Of the one level that it shows.
  };
  using Views = std::map<std::string, View>;
  // A pointer, whichever of its names it goes by.
  using Slot = std::pair<const Parameter*, std::uint64_t>;

  absl::StatusOr<ArgumentField> FindParameter(const std::string& name) const;
  void Assign(const Assignment& assignment, const JobOptions& options);
  void AddSamplers(const JobOptions& options);
  template <typename Option>
  const Option* FindOption(const std::map<std::string, Option>& options, const Parameter& parameter) const;
  Argument ToImage(const Assignment& assignment, const Parameter& parameter, const JobOptions& options);
  Value WithTableRead(const Value& value, const Type& type) const;
  Argument ToArgument(const std::string& name, const Value& given, const ArgumentField& place);
  void Remember(const std::string& name, const ArgumentField& place, const View& view);
  const View& FindModel(const Like& like) const;
  View FindOutput(const std::string& name) const;
  static Arrays Download(const Views& views);

  Context context_;
  Module module_;
  Kernel kernel_;
  LaunchOptions launch_;
  TableOptions table_;
  std::vector<Argument> arguments_;
  std::map<Slot, View> buffers_;
  Views writable_;   // The buffers that the kernel may write, by the names that they were given by.
  Views variables_;  // Those that were given whole.
  Views outputs_;
};

}  // namespace hyb::cli
