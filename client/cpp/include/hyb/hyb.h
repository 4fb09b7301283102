// hyb's C++ client.
//
//   const hyb::Context context = hyb::Connect();
//   const hyb::Kernel square = context.Compile(source)["square"];
//   const hyb::Buffer<float> in = context.Upload(values), out = context.Zeros<float>(values.size());
//   square({.threads = {values.size()}}, values.size(), in, out);
//   const std::vector<float> squares = out.Download();
//
// Contexts, modules, kernels, buffers, queues and events are shared handles: copies name the same thing, which lives
// until the last of them is gone. Any thread may use them.
#pragma once

#include "hyb/argument.h"
#include "hyb/buffer.h"
#include "hyb/connect.h"
#include "hyb/context.h"
#include "hyb/device.h"
#include "hyb/element.h"
#include "hyb/error.h"
#include "hyb/graph.h"
#include "hyb/image.h"
#include "hyb/launch.h"
#include "hyb/module.h"
#include "hyb/queue.h"
#include "hyb/server.h"
#include "hyb/source.h"
