hyb_library(hyb_base ROOMS abi images LINK absl::status absl::statusor fmt::fmt Threads::Threads)
set_property(SOURCE installation.cc APPEND PROPERTY COMPILE_DEFINITIONS HYB_VERSION="${PROJECT_VERSION}")
